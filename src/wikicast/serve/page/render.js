// Updates everything around the list of subjects to match the state: tabs, progress, notices and buttons.

import { $, element, formatCount } from "./dom.js";
import { attribution, currentTicks, isEdited } from "./sheet.js";
import { PASTE, canSave, currentQueue, isTextChanged, state } from "./state.js";

const QUEUES = {
  tagged: { title: "New documents", about: "Documents with no tags or unlike the training set come first, then the least certain." },
  missing: { title: "Missing labels", about: "Training documents that probably lack a label, likeliest first." },
  doubtful: { title: "Doubtful labels", about: "Training documents with a label that is probably wrong, likeliest first." },
};
const CAUTIONS = {
  unfamiliar: "This text is unlike the documents that the model learnt from, so do not rely on its suggestions.",
  no_tags: "No subject is likely enough to be ticked. Choose some yourself, or save it with none.",
};

function renderTabs() {
  const queueTabs = state.queues.map(({ name, size, decided }) => [name, `${QUEUES[name].title} · ${formatCount(size - decided)}`]);
  const tabs = [[PASTE, "Paste a text"], ...queueTabs];
  // Links are reused, so that one keeps its focus, and a click on it is not lost between press and release.
  if ($("tabs").children.length !== tabs.length) $("tabs").replaceChildren(...tabs.map(() => element("a", "")));
  tabs.forEach(([tab, title], index) => {
    const link = $("tabs").children[index];
    link.dataset.tab = tab;
    link.href = `#${new URLSearchParams({ project: state.project.project_id, tab })}`;
    link.ariaCurrent = tab === state.tab;
    if (link.textContent !== title) link.textContent = title;
    if (tab === state.tab && location.href !== link.href) history.replaceState(null, "", link.href);
  });
}

function finishedMessage({ size, decided }) {
  if (!size) return "There is nothing to review here.";
  if (decided < size) return "Other reviewers have all the undecided documents open. Choose this tab again to check for more.";
  return "Every document here is decided. The next run learns from them, if its config names the feedback file.";
}

function renderQueue(queue) {
  const { sheet, position } = state;
  $("paste").hidden = Boolean(queue);
  $("progress").hidden = !queue?.size;
  $("finished").hidden = !queue || Boolean(sheet);
  $("document").hidden = !queue || !sheet;
  if (!queue) return;
  $("about").textContent = QUEUES[queue.name].about;
  $("count").textContent = `${formatCount(queue.decided)} of ${formatCount(queue.size)} decided`;
  Object.assign($("progress").querySelector("progress"), { max: queue.size || 1, value: queue.decided });
  $("finished").textContent = finishedMessage(queue);
  if (sheet) $("name").textContent = `${formatCount(position + 1)} of ${formatCount(queue.size)} · id ${sheet.document_id}`;
}

function renderConflict({ decision }) {
  $("conflict-text").textContent = decision
    ? `After you opened this document, it was decided ${attribution(decision)}, with ${decision.names.length ? "these subjects:" : "no subjects."}`
    : "After you opened this document, the decision on it was undone.";
  $("conflict-subjects").replaceChildren(...(decision?.names ?? []).map((name) => element("li", name, { dir: "auto" })));
  $("keep-theirs").textContent = decision ? "Keep that decision" : "Leave it undecided";
}

function renderSubjects() {
  const { sheet, conflict, openBy } = state;
  $("subjects").hidden = !sheet;
  if (!sheet) return;
  const tickedCount = currentTicks().filter(({ checked }) => checked).length;
  $("tally").textContent = `· ${tickedCount} ticked${isEdited() ? ", not saved" : ""}`;
  $("discard").hidden = !isEdited() || Boolean(conflict);
  $("text-changed").hidden = !isTextChanged();
  $("open-by").hidden = !openBy || Boolean(conflict);
  $("open-by").textContent = `${openBy} has this document open too.`;
  $("decided").hidden = !sheet.decision || Boolean(conflict);
  if (sheet.decision) $("decided").firstElementChild.textContent = `Decided ${attribution(sheet.decision)}.`;
  $("broader").hidden = !sheet.broader.length || Boolean(sheet.decision);
  $("broader").textContent = `Very likely within ${sheet.broader.map((one) => one.label).join("; ")}.`;
  $("caution").hidden = !sheet.caution || Boolean(sheet.decision);
  $("caution").textContent = CAUTIONS[sheet.caution] ?? "";
  $("conflict").hidden = !conflict;
  if (conflict) renderConflict(conflict);
}

function renderButtons(queue) {
  const { sheet, position, isBusy } = state;
  const isSaveBlocked = !sheet || !canSave() || isBusy || isTextChanged();
  $("identity").hidden = $("export").hidden = $("withdraw").hidden = !canSave();
  $("save").disabled = isSaveBlocked || state.isJustSaved || Boolean(state.conflict);
  $("save-mine").disabled = isSaveBlocked;
  $("undo").disabled = !state.undoStack.length;
  $("previous").hidden = $("next").hidden = !queue;
  $("previous").disabled = !state.visited.length && !(position ?? queue?.size);
  $("next").disabled = !sheet;
}

export function render() {
  document.body.ariaBusy = state.isBusy;
  if (!state.project) return;
  $("project").value = state.project.project_id;
  renderTabs();
  renderQueue(currentQueue());
  renderSubjects();
  renderButtons(currentQueue());
}
