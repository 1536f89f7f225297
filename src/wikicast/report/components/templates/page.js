"use strict";

const MAX_EXPLAINED = 5;
const collator = new Intl.Collator(undefined, { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Cells without a number come last in a column of numbers, whichever way it is sorted.
function comparer(column, numeric, sign) {
  return (one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    if (!numeric) return sign * collator.compare(a.textContent, b.textContent);
    const gaps = ("order" in b.dataset) - ("order" in a.dataset);
    return gaps || sign * (a.dataset.order - b.dataset.order) || 0;
  };
}

// Case, accents and underscores are how two people spell one name.
function plain(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[\s_]+/g, " ").trim().toLowerCase();
}

// A page that shrank would slide under the reader's finger.
function keepingPlace(change) {
  return () => {
    const top = scrollY;
    document.body.style.minHeight = `${top + innerHeight}px`;
    change();
    scrollTo(scrollX, top);
  };
}

// A table too wide for the screen becomes a card for each row.
function fit(figure) {
  const frame = figure.querySelector(".scroll");
  figure.classList.remove("cards");
  figure.classList.toggle("cards", frame.scrollWidth > frame.clientWidth);
}

function enhance(figure) {
  const table = figure.querySelector("table");
  const headers = [...table.tHead.rows[0].cells];
  const titles = headers.map((header) => header.textContent);
  const rows = [...table.tBodies[0].rows];
  const first = Number(figure.dataset.first);
  const isLong = rows.length > first + 2;
  const absent = JSON.parse(figure.dataset.absent ?? "[]").map(([name, why]) => ({ name, why, key: plain(name) }));
  const explanation = element("div", { className: "absent", role: "status" });
  const search = element("input", { type: "search", placeholder: figure.dataset.search });
  const more = element("button", { type: "button" });
  const status = element("span", { role: "status" });
  const written = (row) => [...row.cells].filter((cell) => !cell.querySelector("svg"));
  const texts = new Map(rows.map((row) => [row, written(row).map((cell) => plain(cell.textContent))]));
  let ordered = rows;
  let expanded = !isLong;

  // Say why a name is not in the table: for the names that are known, and otherwise in general.
  function explain(sought, isFound) {
    const known = sought ? absent.filter(({ key }) => key.includes(sought)) : [];
    known.sort((a, b) => (b.key === sought) - (a.key === sought));
    const lines = known.slice(0, MAX_EXPLAINED).map(({ name, why }) => {
      const line = element("p");
      line.append(element("bdi", { textContent: name }), `: ${why}`);
      return line;
    });
    if (!isFound && !lines.length)
      lines.push(element("p", { textContent: figure.dataset.noMatch ?? "Nothing in this table matches." }));
    explanation.replaceChildren(...lines);
  }

  function show(limit = expanded ? rows.length : first) {
    const sought = plain(search.value);
    const rank = (row) => (texts.get(row)[0] === sought) + texts.get(row)[0].includes(sought);
    const matches = ordered.filter((row) => texts.get(row).some((text) => text.includes(sought)));
    const visible = matches.sort((a, b) => rank(b) - rank(a)).slice(0, limit);
    for (const row of rows) row.hidden = true;
    for (const row of visible) {
      row.hidden = false;
      for (const cell of row.cells) cell.dataset.label = titles[cell.cellIndex];
    }
    table.tBodies[0].prepend(...visible);
    figure.classList.add("ready");
    status.textContent = `${visible.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    more.textContent = expanded ? "Show fewer" : "Show all";
    more.hidden = !isLong || matches.length <= first;
    figure.classList.toggle("complete", visible.length === rows.length);
    explain(sought, matches.length > 0);
    fit(figure);
  }

  for (const [column, header] of rows.length > 1 ? headers.entries() : []) {
    const numeric = rows.some((row) => "order" in row.cells[column].dataset);
    const button = element("button", { type: "button", textContent: header.textContent });
    // Browsers do not repeat a heading row on each printed page if it holds buttons.
    header.replaceChildren(button, element("span", { className: "printed" }));
    header.lastChild.dataset.text = titles[column];
    button.onclick = keepingPlace(() => {
      const ascending = header.ariaSort ? header.ariaSort === "descending" : !numeric;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      ordered = [...rows].sort(comparer(column, numeric, ascending ? 1 : -1));
      show();
    });
  }

  if (isLong || absent.length || "alwaysSearch" in figure.dataset) {
    const controls = element("div", { className: "controls" });
    search.setAttribute("aria-label", `Search ${table.getAttribute("aria-label")}`);
    search.oninput = keepingPlace(show);
    more.onclick = keepingPlace(() => {
      expanded = !expanded;
      show();
    });
    controls.append(...(figure.dataset.search ? [search] : []), status, more);
    figure.querySelector(".scroll").before(controls);
    figure.append(explanation);
  }
  addEventListener("beforeprint", () => show(Number(figure.dataset.printed)));
  addEventListener("afterprint", () => show());
  show();
}

const tables = document.querySelectorAll("figure.sortable");
tables.forEach(enhance);
for (const event of ["resize", "toggle"]) addEventListener(event, () => tables.forEach(fit), true);

// On paper nothing can be unfolded, so folded text is printed open. A chart's numbers stay folded.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open]):not(.chart details)");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
