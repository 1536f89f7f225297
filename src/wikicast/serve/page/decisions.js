// Saving, undoing and exporting decisions. A function that returns a string returns the message to show.

import { request, requestJson } from "./api.js";
import { $, element, setStatus } from "./dom.js";
import { advance, fetchSheet, language, projectPath, reload, sameInQueue, show, suggest } from "./navigation.js";
import { render } from "./render.js";
import { reviewerName } from "./session.js";
import { attribution } from "./sheet.js";
import { PASTE, currentDraft, documentOf, getDraft, setDraft, state } from "./state.js";

// Longer than the half second that systems allow between the clicks of a double click.
const PAUSE_AFTER_SAVE_MS = 700;
let pauseTimer;

/** Keep the second click of a double click, or a second Enter, from saving a document that nobody has read. */
function pauseSaving() {
  state.isJustSaved = true;
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(() => {
    state.isJustSaved = false;
    render();
  }, PAUSE_AFTER_SAVE_MS);
}

async function moveOn() {
  if (state.tab !== PASTE) return advance();
  const waiting = state.setAside.pop();
  if (!waiting) return reload();
  $("pasted").value = waiting.text;
  setDraft(PASTE, null, waiting.draft);
  await suggest();
}

export async function save() {
  const { tab, position, sheet, basedOn } = state;
  const draft = currentDraft();
  const subjects = draft.ticks.filter(({ checked }) => checked).map(({ uri }) => uri);
  const decision = { ...documentOf(sheet), subjects, reviewer: reviewerName(), based_on: basedOn };
  setStatus("Saving…");
  let number;
  try {
    ({ number } = await requestJson(projectPath("decisions"), { json: decision, query: { language: language() } }));
  } catch (error) {
    if (error.status !== 409) throw error;
    state.conflict = error.problem;
    render();
    $("conflict").scrollIntoView({ block: "nearest" });
    throw new Error(`Not saved. ${error.message}.`);
  }
  // Saving the same ticks twice gives the same number, and is one step to undo.
  state.undoStack = [...state.undoStack.filter((one) => one.number !== number), { number, tab, position, sheet, draft }];
  setDraft(tab, sheet, undefined);
  const saved = `Saved ${sheet.document_id ?? "the text"} with ${subjects.length || "no"} subject${subjects.length === 1 ? "" : "s"}.`;
  try {
    await moveOn();
  } catch (error) {
    const choices = draft.ticks.map((tick) => ({ ...tick, selected: tick.checked }));
    show({ sheet: { ...sheet, choices, based_on: number, decision: { number, reviewer: decision.reviewer, time: Date.now() } } });
    throw new Error(`${saved} What comes next could not be loaded. ${error.message}`);
  }
  pauseSaving();
  return saved;
}

/** Resolve a conflict by replacing the other decision, which the reviewer has now seen. */
export function saveOverConflict() {
  state.basedOn = state.conflict.decision?.number ?? null;
  return save();
}

export async function discardTicks() {
  setDraft(state.tab, state.sheet, undefined);
  await reload();
}

/** Withdraw a decision. Return false if the feedback file does not have it, as after a restore from a backup. */
async function withdraw(number) {
  try {
    await request(projectPath(`decisions/${number}`), { method: "DELETE", query: { reviewer: reviewerName() } });
    return true;
  } catch (error) {
    if (error.status !== 404) throw error;
    return false;
  }
}

function undoMessage(number, wasFound) {
  const { decision } = state.sheet;
  const outcome = wasFound ? "The decision was withdrawn" : "That decision is no longer in the feedback file";
  if (!decision) return `${outcome}, so the document is undecided.`;
  return `${outcome}, but ${decision.number > number ? "a later" : "an earlier"} one counts: ${attribution(decision)}.`;
}

/** Fetch a saved document again. One that has left its queue opens in the paste tab. */
async function fetchSaved(saved) {
  const found = saved.tab !== PASTE && (await sameInQueue(saved));
  if (found) return found;
  const sheet = await fetchSheet(documentOf(saved.sheet));
  const typed = $("pasted").value;
  const isTypedTextDone = state.sheet?.decision && typed === state.suggestedText && !getDraft(PASTE);
  if (typed.trim() && typed.trim() !== sheet.text && !isTypedTextDone) state.setAside.push({ text: typed, draft: getDraft(PASTE) });
  $("pasted").value = sheet.text;
  return { tab: PASTE, position: null, sheet, suggestedText: $("pasted").value };
}

/** Undo the last save, and go back to its document with the ticks that were saved. */
export async function undoLastSave() {
  const saved = state.undoStack.at(-1);
  const waitingBefore = state.setAside.length;
  const wasFound = await withdraw(saved.number);
  const found = await fetchSaved(saved);
  state.undoStack.pop();
  setDraft(found.tab, found.sheet, { ...saved.draft, basedOn: found.sheet.based_on });
  if (state.visited.at(-1) === found.position) state.visited.pop();
  show(found);
  const waiting = state.setAside.length > waitingBefore ? " Your other text comes back when you save this one." : "";
  return `${undoMessage(saved.number, wasFound)} Your ticks are back.${waiting}`;
}

/** Withdraw the open document's decision, whoever made it. Its subjects stay ticked, to be corrected. */
export async function undoShownDecision() {
  const { number } = state.sheet.decision;
  const wasFound = await withdraw(number);
  state.undoStack = state.undoStack.filter((one) => one.number !== number);
  setDraft(state.tab, state.sheet, { ...currentDraft(), basedOn: undefined });
  await reload();
  return undoMessage(number, wasFound);
}

export async function download(format) {
  const response = await request(projectPath("decisions"), { query: { format, language: language() } });
  const href = URL.createObjectURL(await response.blob());
  element("a", "", { href, download: `${state.project.project_id}-decisions.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
