// The box that adds a subject by its name.

import { $, accept, boxes, element } from "./sheet.js";

const box = $("search"), list = $("found");
let found = [], active = 0, latest = Promise.resolve();

function mark(at) {
  active = (at + found.length) % found.length;
  [...list.children].forEach((option, place) => (option.ariaSelected = place === active));
  box.setAttribute("aria-activedescendant", `found-${active}`);
  list.children[active]?.scrollIntoView({ block: "nearest" });
}

function show(subjects) {
  found = subjects;
  list.replaceChildren(...subjects.map((subject, at) => {
    const option = element("li", "", { id: `found-${at}`, role: "option", title: subject.uri, onclick: () => choose(at) });
    const details = new Set([subject.notation, subject.matched].filter((own) => own && own !== subject.label));
    option.append(element("bdi", subject.label), " ", element("small", [...details].join(" · ")));
    return option;
  }));
  if (!subjects.length) list.append(element("li", "No subject has that name."));
  list.hidden = !box.value.trim();
  box.ariaExpanded = !list.hidden;
  list.scrollIntoView({ block: "nearest" });
  mark(0);
}

export function clearSearch() {
  box.value = "";
  show([]);
}

function choose(at) {
  const subject = found[at];
  if (!subject) return;
  clearSearch();
  accept(subject);
}

export function startSearch(search, fail) {
  box.oninput = () => {
    const query = box.value;
    // Answers may arrive out of order.
    latest = search(query).then((subjects) => query === box.value && show(subjects), fail);
  };
  box.onkeydown = (event) => {
    const act = {
      ArrowDown: () => mark(active + 1),
      ArrowUp: () => (box.value ? mark(active - 1) : boxes().at(-1)?.focus()),
      Enter: () => latest.then(() => choose(active)),
      Escape: () => (clearSearch(), (boxes()[0] ?? $("save")).focus()),
    }[event.key];
    if (!act || event.isComposing) return;
    event.preventDefault();
    act();
  };
}
