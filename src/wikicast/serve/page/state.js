// What the page shows, and the ticks that have not been saved yet.

import { $ } from "./dom.js";
import { currentTicks, isEdited, restoreTicks } from "./sheet.js";

export const PASTE = "paste";

export const state = {
  project: null,
  isSignedIn: false,
  queues: [],
  tab: PASTE, // or the name of a queue
  position: null, // in that queue, from 0
  sheet: null, // the open document, as the server gave it
  basedOn: null, // the number of the decision that the reviewer saw when the ticking began
  suggestedText: "", // what the paste box held when the sheet was made
  openBy: null, // another reviewer who has the same document open
  conflict: null, // the server's answer to a save that it refused as outdated
  isBusy: false, // a request is under way
  isJustSaved: false, // the next document has been on the screen for too short a time to be saved
  visited: [], // the positions in this queue that Back returns to, latest last
  undoStack: [], // the saves made on this page, latest last
  setAside: [], // pasted texts that an Undo displaced, with their drafts
};

export const currentQueue = () => state.queues.find(({ name }) => name === state.tab);
export const canSave = () => state.isSignedIn && state.project.learns;
export const isTextChanged = () => state.tab === PASTE && Boolean(state.sheet) && $("pasted").value !== state.suggestedText;

/** Return the fields by which the server identifies a sheet's document. */
export const documentOf = ({ text, document_id, known_by }) => ({ text, document_id, known_by });

// A draft holds a document's unsaved ticks. It lasts until it is saved or discarded, wherever the reviewer goes.
const drafts = new Map();

// The paste tab has one draft, which follows its text through edits.
function draftKey(tab, sheet) {
  return JSON.stringify([state.project.project_id, tab === PASTE ? null : documentOf(sheet)]);
}

export const hasDrafts = () => drafts.size > 0;
export const getDraft = (tab, sheet) => drafts.get(draftKey(tab, sheet));
export const currentDraft = () => ({ text: state.sheet.text, basedOn: state.basedOn, ticks: currentTicks() });

/** Keep a draft for a document, or forget its draft if `draft` is undefined. */
export function setDraft(tab, sheet, draft) {
  if (draft) drafts.set(draftKey(tab, sheet), draft);
  else drafts.delete(draftKey(tab, sheet));
}

/** Record the open document's ticks. Call it after every change to them. */
export function updateDraft() {
  setDraft(state.tab, state.sheet, isEdited() ? currentDraft() : undefined);
  // Without changes, the list shows the sheet's own decision.
  if (!isEdited() && !state.conflict) state.basedOn = state.sheet.based_on ?? null;
}

/** Bring back the draft of the document that has just been opened, if it has one. */
export function restoreDraft() {
  const { tab, sheet } = state;
  const draft = getDraft(tab, sheet);
  const isSameText = draft?.text === sheet.text;
  if (draft) restoreTicks(draft.ticks, !isSameText);
  // An old draft must not silently replace a decision that someone has made since.
  state.basedOn = isSameText && draft.basedOn !== undefined ? draft.basedOn : (sheet.based_on ?? null);
  updateDraft();
}
