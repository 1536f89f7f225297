// The search box that adds a subject by its name.

import { $, element, setStatus } from "./dom.js";
import { addSubject, checkboxes } from "./sheet.js";

const box = $("search");
const list = $("found");
let matches = [];
let activeIndex = 0;
let pendingSearch = Promise.resolve();

function activate(index) {
  activeIndex = (index + matches.length) % matches.length;
  [...list.children].forEach((option, place) => (option.ariaSelected = place === activeIndex));
  box.setAttribute("aria-activedescendant", `found-${activeIndex}`);
  list.children[activeIndex]?.scrollIntoView({ block: "nearest" });
}

function optionFor(subject, index) {
  const option = element("li", "", { id: `found-${index}`, role: "option", title: subject.uri, onclick: () => choose(index) });
  const details = new Set([subject.notation, subject.matched].filter((detail) => detail && detail !== subject.label));
  option.append(element("bdi", subject.label), " ", element("small", [...details].join(" · ")));
  return option;
}

function showMatches(subjects) {
  matches = subjects;
  list.replaceChildren(...subjects.map(optionFor));
  if (!subjects.length) list.append(element("li", "No subject has that name."));
  list.hidden = !box.value.trim();
  box.ariaExpanded = !list.hidden;
  list.scrollIntoView({ block: "nearest" });
  activate(0);
}

export function clearSearch() {
  box.value = "";
  showMatches([]);
}

function choose(index) {
  const subject = matches[index];
  if (!subject) return;
  clearSearch();
  addSubject(subject);
}

function leave() {
  clearSearch();
  (checkboxes()[0] ?? $("save")).focus();
}

/** Connect the box. `search(query)` returns a promise of the matching subjects. */
export function startSearch(search) {
  box.oninput = () => {
    const query = box.value;
    // Answers may arrive out of order.
    const showIfCurrent = (subjects) => query === box.value && showMatches(subjects);
    pendingSearch = search(query).then(showIfCurrent, (error) => setStatus(error.message, true));
  };
  box.onkeydown = (event) => {
    const action = {
      ArrowDown: () => activate(activeIndex + 1),
      ArrowUp: () => (box.value ? activate(activeIndex - 1) : checkboxes().at(-1)?.focus()),
      Enter: () => pendingSearch.then(() => choose(activeIndex)),
      Escape: leave,
    }[event.key];
    if (!action || event.isComposing) return;
    event.preventDefault();
    action();
  };
}
