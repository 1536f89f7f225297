// The review sheet: one document's text, and the list of subjects to tick.

import { $, element, formatTime } from "./dom.js";

const NOTES = { accepted: "confident", assigned: "has it", missing: "missing?", doubtful: "wrong?", added: "added" };
const MAX_SHOWN_CHARACTERS = 200_000;
// Letters of the scripts that put spaces between words. Other scripts have no word boundary to look for.
const SPACED_LETTER = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";

let shownText = "";
let threshold = null;
// The subjects in the list, in its order: { choice, box }.
let rows = [];

export const checkboxes = () => rows.map(({ box }) => box);

/** Return every listed subject, with `checked` for whether it is ticked now. */
export const currentTicks = () => rows.map(({ choice, box }) => ({ ...choice, checked: box.checked }));

export const isEdited = () => rows.some(({ choice, box }) => box.checked !== choice.selected);

// Scores have four decimals, so two decimals of a percentage are exact. A threshold is rounded up to them.
const exactPercent = (share) => `${Math.ceil(share * 10_000 - 1e-6) / 100}%`;
const wholePercent = (share) => Math.floor(share * 100 + 1e-9);

/** Round down, so that nothing reads as certain. Keep the decimals where they decide about the threshold. */
function formatScore(score) {
  if (score === null) return "";
  if (score < 0.01) return "<1%";
  if (threshold && wholePercent(score) === wholePercent(threshold.score)) return exactPercent(score);
  return `${Math.min(wholePercent(score), 99)}%`;
}

/** Explain the scores. `acceptance` is the project's auto-accept threshold { aim, score }, if it has one. */
export function showLegend(acceptance) {
  threshold = acceptance;
  const sentences = ["Each percentage is the probability that the subject is right."];
  if (threshold) {
    sentences.push(
      `“Confident” tags have ${exactPercent(threshold.score)} or more: on held-out documents,`,
      `at least ${wholePercent(threshold.aim)}% of such tags were right.`,
    );
  }
  $("legend").textContent = sentences.join(" ");
}

function showText(highlightedWords = []) {
  const escaped = highlightedWords.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const anyWord = new RegExp(`(?<!${SPACED_LETTER})(${escaped.join("|")})(?!${SPACED_LETTER})`, "iu");
  // Splitting on a group puts the matches at the odd indices.
  const parts = escaped.length ? shownText.split(anyWord) : [shownText];
  const nodes = document.createDocumentFragment();
  parts.forEach((part, index) => nodes.append(index % 2 ? element("mark", part) : part));
  $("text").replaceChildren(nodes);
}

function addRow(choice) {
  const row = $("choice-row").content.firstElementChild.cloneNode(true);
  const part = (selector) => row.querySelector(selector);
  const box = part("input");
  const number = rows.push({ choice, box });
  row.classList.toggle("proposed", choice.selected);
  Object.assign(part("kbd"), { textContent: number <= 10 ? number % 10 : "", ariaHidden: "true" });
  Object.assign(box, { value: choice.uri, checked: choice.selected, onfocus: () => showText(choice.words) });
  Object.assign(part(".name"), { textContent: choice.label, title: choice.uri });
  Object.assign(part(".note"), { textContent: NOTES[choice.note], className: `note ${choice.note}` });
  part(".notation").textContent = choice.notation;
  part(".words").textContent = choice.words.join(", ");
  part(".score").textContent = formatScore(choice.score);
  $("choices").append(row);
  return box;
}

function checkboxFor({ uri, label, notation }) {
  const listed = rows.find(({ choice }) => choice.uri === uri);
  return listed?.box ?? addRow({ uri, label, notation, score: null, words: [], selected: false, note: "added" });
}

/** Tick a subject, adding it to the list if need be. */
export function addSubject(subject) {
  const box = checkboxFor(subject);
  box.focus();
  if (!box.checked) box.click();
}

/** Bring back what `currentTicks` returned. With `changesOnly`, the other subjects stay as now proposed. */
export function restoreTicks(ticks, changesOnly) {
  if (!changesOnly) rows.forEach(({ box }) => (box.checked = false));
  for (const tick of ticks) {
    if (changesOnly && tick.checked === tick.selected) continue;
    if (tick.checked || rows.some(({ choice }) => choice.uri === tick.uri)) checkboxFor(tick).checked = tick.checked;
  }
}

/** Say who made a decision and when, as in "by Kim, 3 May 2024, 14:05". */
export function attribution({ reviewer, time }) {
  return reviewer ? `by ${reviewer}, ${formatTime(time)}` : `on ${formatTime(time)}`;
}

/** Show a sheet from the server, or empty the list if it is null. */
export function showSheet(sheet) {
  rows = [];
  $("choices").replaceChildren();
  if (!sheet) return;
  const isTooLong = sheet.text.length > MAX_SHOWN_CHARACTERS;
  shownText = isTooLong ? `${sheet.text.slice(0, MAX_SHOWN_CHARACTERS)} […]` : sheet.text;
  // The first subject gets the focus, but a window that is not in front fires no event for that.
  showText(sheet.choices[0]?.words);
  $("text").scrollTop = 0;
  sheet.choices.forEach(addRow);
}
