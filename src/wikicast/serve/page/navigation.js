// Opening projects, queues and documents. A function that returns a string returns the message to show.

import { request, requestJson } from "./api.js";
import { $, element } from "./dom.js";
import { render } from "./render.js";
import { clearSearch } from "./search.js";
import { reviewerName } from "./session.js";
import { checkboxes, isEdited, showLegend, showSheet } from "./sheet.js";
import { PASTE, currentQueue, documentOf, getDraft, restoreDraft, state } from "./state.js";

// The server marks tags by the auto-accept threshold with the lowest target precision from this one up.
const ACCEPTANCE_AIM = 0.9;

export const projectPath = (path) => `projects/${encodeURIComponent(state.project.project_id)}/${path}`;
export const language = () => $("language").value;

/** Show another document, with its draft if it has one. */
export function show(changes) {
  if (changes.tab && changes.tab !== state.tab) state.visited = [];
  Object.assign(state, { conflict: null, openBy: null }, changes);
  showSheet(state.sheet);
  if (state.sheet) restoreDraft();
  render();
  clearSearch();
  // The next text must be in view, but a reviewer who has scrolled past the header need not do so again.
  scrollTo(0, Math.min(scrollY, document.querySelector("main").offsetTop));
  if (state.sheet) (checkboxes()[0] ?? $("search")).focus({ preventScroll: state.tab !== PASTE });
  else if (state.tab === PASTE) $("pasted").focus();
}

/** Fetch the document at a position, or with `undecided` the next from there that is free. It is leased to us. */
export async function fetchFromQueue(tab, position, undecided = false) {
  const query = { position, undecided, language: language(), reviewer: reviewerName() };
  const { open_by: openBy, ...found } = await requestJson(projectPath(`queues/${tab}`), { query });
  return { ...found, openBy, tab: found.queues.length ? tab : PASTE };
}

/** Fetch the sheet for a document that is not taken from a queue. */
export async function fetchSheet(wanted) {
  if (state.isSignedIn) return requestJson(projectPath("sheet"), { json: wanted, query: { language: language() } });
  const { text } = wanted;
  const { results } = await requestJson(projectPath("suggest"), { form: { text, language: language(), explain: true } });
  return { text, choices: results.map((hit) => ({ ...hit, selected: hit.decided, note: hit.accepted && "accepted" })) };
}

/** Suggest subjects for the text in the paste box. */
export async function suggest() {
  const text = $("pasted").value;
  if (!text.trim()) return "Paste a text first.";
  show({ tab: PASTE, position: null, sheet: await fetchSheet({ text }), suggestedText: text });
  return isEdited() ? "Your changes to the ticks were kept." : "";
}

/** Fetch the open document again, to show its present decision. */
export async function reload() {
  if (!state.sheet) return openTab(state.tab);
  const found = state.tab !== PASTE && (await sameInQueue(state));
  show(found || { sheet: await fetchSheet(documentOf(state.sheet)) });
}

/** Fetch a document from its place in a queue. Return null if a new workflow run has put another one there. */
export async function sameInQueue({ tab, position, sheet }) {
  const found = await fetchFromQueue(tab, position);
  return found.sheet?.text === sheet.text && found.sheet.document_id === sheet.document_id ? found : null;
}

/** Go to the next document that is undecided, and that no other reviewer has open. */
export async function advance() {
  const from = state.position;
  show(await fetchFromQueue(state.tab, from + 1, true));
  if (state.position !== from) state.visited.push(from);
}

export async function skip() {
  const from = state.position;
  const wasEdited = isEdited();
  await advance();
  if (state.position === from) return "This is the only undecided document that is free.";
  return wasEdited ? "Skipped without saving. Go back to find your ticks." : "";
}

export async function goBack() {
  const position = state.visited.at(-1) ?? (state.position ?? currentQueue().size) - 1;
  show(await fetchFromQueue(state.tab, position));
  state.visited.pop();
}

export async function openTab(tab) {
  if (tab !== PASTE) return show(await fetchFromQueue(tab, 0, true));
  if (state.isSignedIn) await request(projectPath("lease"), { method: "DELETE" });
  if (getDraft(PASTE) && $("pasted").value.trim()) return suggest();
  show({ tab, position: null, sheet: null });
}

async function fetchQueues() {
  try {
    return { queues: await requestJson(projectPath("queues")), isSignedIn: true };
  } catch (error) {
    if (error.status !== 403) throw error;
    return { queues: [], isSignedIn: false };
  }
}

export async function openProject(project, tab) {
  // Nothing of the previous project may stay on the screen, even if the requests below fail.
  if (project !== state.project) {
    Object.assign(state, { project, queues: [], undoStack: [], setAside: [] });
    show({ tab: PASTE, position: null, sheet: null });
  }
  const { languages } = project.vocab;
  $("language").replaceChildren(...languages.map((code) => element("option", code, { selected: code === project.vocab_language })));
  $("languages").hidden = languages.length < 2;
  $("simulated").hidden = !project.simulated;
  $("read-only").hidden = project.learns;
  showLegend(project.acceptance.filter(({ aim }) => aim >= ACCEPTANCE_AIM).sort((a, b) => a.aim - b.aim)[0]);
  Object.assign(state, await fetchQueues());
  $("sign-in").hidden = state.isSignedIn;
  return openTab(state.queues.some(({ name }) => name === tab) ? tab : PASTE);
}
