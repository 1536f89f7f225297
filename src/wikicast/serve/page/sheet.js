// One document and its subjects. Whatever comes from users or vocabularies is set as text, never as markup.

export const $ = (id) => document.getElementById(id);
export const element = (tag, text, properties = {}) =>
  Object.assign(document.createElement(tag), { textContent: text, ...properties });

const NOTES = { accepted: "sure", assigned: "has it", missing: "missing?", doubtful: "wrong?", added: "added" };
const MOST_SHOWN_CHARACTERS = 200_000;
let text = "";

export const boxes = () => [...$("choices").querySelectorAll("input")];
export const selected = () => boxes().filter((box) => box.checked).map((box) => box.value);
export const isEdited = () => !$("subjects").hidden && boxes().some((box) => box.checked !== box.defaultChecked);

// Rounded down, so that no chance reads as certain, or as above a line that it is under.
export const percent = (score) => (score < 0.01 ? "<1%" : `${Math.min(Math.floor(score * 100 + 1e-9), 99)}%`);

function showText(words = []) {
  const patterns = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  // Scripts without spaces have no edge of a word to look for.
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";
  const parts = words.length ? text.split(new RegExp(`(?<!${letter})(${patterns.join("|")})(?!${letter})`, "iu")) : [text];
  const nodes = document.createDocumentFragment();
  parts.forEach((part, at) => nodes.append(at % 2 ? element("mark", part) : part));
  $("text").replaceChildren(nodes);
}

export function tally() {
  $("tally").textContent = `· ${selected().length} accepted`;
}

function addRow(choice) {
  const row = $("choice").content.firstElementChild.cloneNode(true);
  const part = (selector) => row.querySelector(selector);
  const place = boxes().length + 1;
  row.classList.toggle("proposed", choice.selected);
  part("kbd").textContent = place <= 10 ? place % 10 : "";
  part("kbd").ariaHidden = "true";
  Object.assign(part("input"), { value: choice.uri, defaultChecked: choice.selected, onfocus: () => showText(choice.words) });
  Object.assign(part(".name"), { textContent: choice.label, title: choice.uri });
  part(".notation").textContent = choice.notation;
  Object.assign(part(".note"), { textContent: NOTES[choice.note], className: `note ${choice.note}` });
  part(".words").textContent = choice.words.join(", ");
  part(".chance").textContent = choice.score === null ? "" : percent(choice.score);
  $("choices").append(row);
  return part("input");
}

export function accept(subject) {
  const added = { ...subject, score: null, words: [], selected: false, note: "added" };
  const box = boxes().find((one) => one.value === subject.uri) ?? addRow(added);
  box.checked = true;
  box.focus();
  tally();
}

export function showSheet(sheet, name) {
  const isCut = sheet.text.length > MOST_SHOWN_CHARACTERS;
  text = isCut ? `${sheet.text.slice(0, MOST_SHOWN_CHARACTERS)} […]` : sheet.text;
  $("name").textContent = name;
  showText();
  $("text").scrollTop = 0;
  $("choices").replaceChildren();
  sheet.choices.forEach(addRow);
  $("decided").hidden = !sheet.decision;
  if (sheet.decision) {
    const time = new Date(sheet.decision.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    $("decided").firstElementChild.textContent = `Decided ${time}.`;
  }
  tally();
}
