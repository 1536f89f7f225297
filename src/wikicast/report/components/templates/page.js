"use strict";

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

function enhance(figure) {
  const table = figure.querySelector("table");
  const headers = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  const first = Number(figure.dataset.first);
  const isLong = rows.length > first + 2;
  const search = element("input", { type: "search", placeholder: "Search" });
  const more = element("button", { type: "button" });
  const status = element("span", { role: "status" });
  let expanded = !isLong;

  function show() {
    const sought = search.value.trim().toLowerCase();
    let matches = 0;
    for (const row of table.tBodies[0].rows) {
      const isMatch = [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(sought));
      row.hidden = !isMatch || (++matches > first && !expanded);
    }
    const visible = expanded ? matches : Math.min(matches, first);
    status.textContent = `${visible.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    more.textContent = expanded ? "Show fewer" : "Show all";
    more.hidden = matches <= first;
  }

  for (const [column, header] of rows.length > 1 ? headers.entries() : []) {
    const numeric = rows.some((row) => "order" in row.cells[column].dataset);
    const button = element("button", { type: "button", textContent: header.textContent });
    header.replaceChildren(button);
    button.addEventListener("click", () => {
      const ascending = header.ariaSort ? header.ariaSort === "descending" : !numeric;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      table.tBodies[0].append(...[...rows].sort(comparer(column, numeric, ascending ? 1 : -1)));
      show();
    });
  }

  if (isLong) {
    search.setAttribute("aria-label", `Search ${table.getAttribute("aria-label")}`);
    search.addEventListener("input", show);
    more.addEventListener("click", () => {
      expanded = !expanded;
      show();
    });
    figure.appendChild(element("div", { className: "controls" })).append(search, status, more);
    show();
  }
}

document.querySelectorAll("figure.sortable").forEach(enhance);

// On paper nothing can be unfolded, so folded text is printed open. A chart's numbers stay folded.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open]):not(.chart details)");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
