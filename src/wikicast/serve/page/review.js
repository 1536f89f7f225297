// Which project, queue and document are shown, and what the buttons and keys do.

import { ask, send, useToken } from "./api.js";
import { clearSearch, startSearch } from "./search.js";
import { $, boxes, element, isEdited, percent, selected, showSheet, tally } from "./sheet.js";

const PASTE = "paste";
const QUEUES = {
  tagged: ["New documents", "The documents that the workflow tagged, least certain first."],
  missing: ["Missing labels", "Training documents that probably lack a label, surest first."],
  doubtful: ["Doubtful labels", "Training documents with a label that looks wrong, surest first."],
};
const state = { project: null, mayReview: false, queues: [], tab: PASTE, position: null, sheet: null, busy: false };
// What was saved from this page, newest last: a decision's number, and where it was made.
const saved = [];
let projects = [];

const own = (path) => `projects/${encodeURIComponent(state.project.project_id)}/${path}`;
const language = () => $("language").value;
const count = (number) => number.toLocaleString("en");
const canSave = () => state.mayReview && state.project.learns;
const queue = () => state.queues.find(({ name }) => name === state.tab);

function say(message, failed = false) {
  Object.assign($("status"), { textContent: message, className: failed ? "failed" : "" });
}

// One step at a time: a key pressed twice must not decide a document that nobody has seen.
const step = (action) => async (event) => {
  event?.preventDefault();
  if (state.busy) return;
  state.busy = document.body.ariaBusy = true;
  try {
    say((await action(event)) ?? "");
  } catch (error) {
    say(error.message, true);
  }
  state.busy = document.body.ariaBusy = false;
};

const leaving = (action) => step((event) => (!isEdited() || confirm("Leave without saving?") ? action(event) : showFrame()));

function tabLink(name, title) {
  const link = element("a", title, { href: `#${new URLSearchParams({ project: state.project.project_id, tab: name })}` });
  return Object.assign(link, { ariaCurrent: name === state.tab, onclick: leaving(() => openTab(name)) });
}

function showFrame() {
  const { project, sheet, position } = state, current = queue();
  $("project").value = project.project_id;
  $("tabs").replaceChildren(
    tabLink(PASTE, "Paste a text"),
    ...state.queues.map(({ name, size, decided }) => tabLink(name, `${QUEUES[name][0]} · ${count(size - decided)}`)),
  );
  history.replaceState(null, "", $("tabs").querySelector("[aria-current=true]")?.href);
  $("paste").hidden = Boolean(current);
  $("progress").hidden = !current?.size;
  $("finished").hidden = !current || Boolean(sheet);
  $("document").hidden = !current || !sheet;
  $("subjects").hidden = !sheet;
  if (current) {
    $("about").textContent = QUEUES[current.name][1];
    $("count").textContent = `${count(current.decided)} of ${count(current.size)} decided`;
    Object.assign($("progress").querySelector("progress"), { max: current.size || 1, value: current.decided });
    $("finished").textContent = current.size
      ? "Every document here is decided. The next run learns from them, if its config names the feedback file."
      : "There is nothing to review here.";
  }
  $("export").hidden = $("withdraw").hidden = !canSave();
  $("save").disabled = !sheet || !canSave();
  $("undo").disabled = !saved.length;
  $("previous").hidden = $("next").hidden = !current;
  $("previous").disabled = !(position ?? current?.size);
  $("next").disabled = !sheet || position + 1 === current?.size;
}

function show(changes) {
  Object.assign(state, changes);
  const { sheet, position } = state;
  if (sheet) showSheet(sheet, queue() ? `${count(position + 1)} of ${count(queue().size)} · id ${sheet.document_id}` : "");
  showFrame();
  clearSearch();
  // The next text must be in view, but who has scrolled past the header need not do so again.
  scrollTo(0, Math.min(scrollY, document.querySelector("main").offsetTop));
  if (sheet) (boxes()[0] ?? $("search")).focus({ preventScroll: state.tab !== PASTE });
  else if (state.tab === PASTE) $("pasted").focus();
}

async function openQueue(tab, position, undecided = false) {
  const place = await ask(own(`queues/${tab}`), { query: { position, undecided, language: language() } });
  show({ ...place, tab: place.queues.length ? tab : PASTE });
}

async function openText(text) {
  let sheet;
  if (state.mayReview) {
    sheet = await ask(own("sheet"), { json: { text }, query: { language: language() } });
  } else {
    const { results } = await ask(own("suggest"), { form: { text, language: language(), explain: true } });
    sheet = { text, choices: results.map((hit) => ({ ...hit, selected: hit.decided, note: hit.accepted && "accepted" })) };
  }
  $("pasted").value = text;
  show({ tab: PASTE, position: null, sheet });
}

const openTab = (tab) => (tab === PASTE ? show({ tab, position: null, sheet: null }) : openQueue(tab, 0, true));
const reopen = ({ tab, position, sheet }) => {
  if (!sheet) return openTab(tab);
  return tab === PASTE ? openText(sheet.text) : openQueue(tab, position);
};

async function openProject(id, tab) {
  const project = (state.project = projects.find((one) => one.project_id === id) ?? projects[0]);
  const { languages } = project.vocab, line = project.acceptance.findLast(({ aim }) => aim >= 0.9);
  saved.length = 0;
  $("language").replaceChildren(...languages.map((code) => element("option", code, { selected: code === project.vocab_language })));
  $("languages").hidden = languages.length < 2;
  $("simulated").hidden = !project.simulated;
  $("read-only").hidden = project.learns;
  $("line").textContent = `The figure is the chance that a subject is right.${
    line ? ` “Sure” ones have ${percent(line.score)} or more: on held-out documents, at least ${percent(line.aim)} of those were right.` : ""
  }`;
  try {
    Object.assign(state, { queues: await ask(own("queues")), mayReview: true });
  } catch (error) {
    if (error.status !== 403) throw error;
    Object.assign(state, { queues: [], mayReview: false });
    $("objection").textContent = error.message;
  }
  $("sign-in").hidden = state.mayReview;
  await openTab(state.queues.some(({ name }) => name === tab) ? tab : PASTE);
}

async function save() {
  const { tab, position, sheet } = state, subjects = selected();
  const { text, document_id, known_by } = sheet;
  const { number } = await ask(own("decisions"), { json: { text, document_id, known_by, subjects } });
  saved.push({ number, tab, position, sheet });
  await (tab === PASTE ? openText(text) : openQueue(tab, position + 1, true));
  if (tab === PASTE) $("pasted").select();
  return `Saved ${document_id ?? "the text"} with ${subjects.length || "no"} subject${subjects.length === 1 ? "" : "s"}.`;
}

async function undo(number, place) {
  await send(own(`decisions/${number}`), { method: "DELETE" });
  saved.splice(0, Infinity, ...saved.filter((one) => one.number !== number));
  await reopen(place);
  return "The decision is undone.";
}

async function download({ target: { dataset: { format } } }) {
  const reply = await send(own("decisions"), { query: { format, language: language() } });
  const href = URL.createObjectURL(await reply.blob());
  element("a", "", { href, download: `${state.project.project_id}-decisions.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function pressed(event) {
  const { key, target } = event;
  if (target === $("pasted") && key === "Enter" && (event.ctrlKey || event.metaKey)) return $("paste").requestSubmit();
  if (target === $("pasted") && key === "Escape") return (boxes()[0] ?? $("undo")).focus();
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || (key === "Enter" && target.matches("a, button"))) return;
  const all = state.sheet ? boxes() : [], at = all.indexOf(target);
  const press = (id) => () => event.repeat || $(id).hidden || $(id).click();
  const move = (by) => () => (at + by === all.length ? $("search") : all[Math.max(at + by, 0)])?.focus();
  const set = (checked) => () => at >= 0 && ((target.checked = checked), tally(), all[at + 1]?.focus());
  const numbered = /^\d$/.test(key) && all[(Number(key) + 9) % 10];
  const scrolls = target === $("text");
  const act = numbered ? () => (numbered.focus(), numbered.click()) : {
    arrowdown: !scrolls && move(1), j: move(1), arrowup: !scrolls && move(-1), k: move(-1),
    a: set(true), r: set(false), "/": () => $("search").focus(),
    enter: press("save"), u: press("undo"), arrowleft: press("previous"), arrowright: press("next"),
  }[key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  act();
}

document.onkeydown = pressed;
window.onbeforeunload = (event) => void (isEdited() && event.preventDefault());
$("choices").onchange = tally;
$("paste").onsubmit = step(() => ($("pasted").value.trim() ? openText($("pasted").value) : "Paste a text first."));
// Suggestions for another text must not be saved with this one.
$("pasted").oninput = () => ((state.sheet = null), showFrame());
$("save").onclick = step(save);
$("undo").onclick = step(() => undo(saved.at(-1).number, saved.at(-1)));
$("withdraw").onclick = step(() => undo(state.sheet.decision.number, state));
$("previous").onclick = leaving(() => openQueue(state.tab, (state.position ?? queue().size) - 1));
$("next").onclick = leaving(() => openQueue(state.tab, state.position + 1));
$("project").onchange = leaving(() => openProject($("project").value, state.tab));
$("language").onchange = leaving(() => reopen(state));
$("sign-in").onsubmit = step(async () => {
  useToken($("token").value);
  await openProject(state.project.project_id, state.tab);
  if (!state.mayReview) throw new Error("The server did not accept that token.");
});
for (const button of $("export").children) button.onclick = step(download);
startSearch((query) => ask(own("subjects"), { query: { query, language: language() } }), (error) => say(error.message, true));

step(async () => {
  const wanted = new URLSearchParams(location.hash.slice(1));
  ({ projects } = await ask("projects"));
  $("project").replaceChildren(...projects.map(({ project_id }) => element("option", project_id)));
  await openProject(wanted.get("project"), wanted.get("tab"));
})();
