"""Tables: sortable ones, with sparklines and meters, and heatmaps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from wikicast.report.components import formats
from wikicast.report.components.downloads import save_links
from wikicast.report.components.formats import Format, is_missing, shown
from wikicast.report.components.templating import render


@dataclass(frozen=True)
class Column:
    """A table column of text, or of numbers if it has a `format`. A `wide` one holds sentences."""

    title: str
    format: Format | None = None
    wide: bool = False


Record = TypeVar("Record")
# Maps each column to the function that gets its value from a record.
Cells = dict[Column, Callable[[Record], Any]]


class Cell(NamedTuple):
    """A table cell whose `content` is sorted by a separate number, `order`."""

    content: str
    order: float | None


def _cell(value: Any, column: Column) -> Cell:
    if isinstance(value, Cell):
        return value
    if isinstance(value, str):
        return Cell(value, None)
    order = float(value) if isinstance(value, Real) and not is_missing(value) else None
    return Cell(shown(value, column.format or str), order)


def table(
    title: str,
    columns: Sequence[Column],
    rows: Iterable[Sequence[Any]],
    *,
    note: str = "",
    first: int = 10,
    printed: int = 100,
    search: str = "Search",
    absent: Sequence[tuple[str, str]] = (),
    no_match: str = "",
    always_search: bool = False,
) -> Markup:
    """Render a sortable table, or nothing if there are no rows. The first cell of a row names it.

    On screen, a long table shows its `first` rows, a button for the rest, and a search box with the prompt
    `search` unless that is empty. On paper it shows up to `printed` rows. `absent` holds names that have no
    row, each with the reason, which a search for the name shows. A search that finds nothing says `no_match`.
    With `always_search`, a short table has the search box too.
    """
    cells = [[_cell(value, column) for value, column in zip(row, columns, strict=True)] for row in rows]
    if not cells:
        return Markup()
    return render(
        "table",
        title=title,
        columns=columns,
        rows=cells,
        note=note,
        first=first,
        printed=printed,
        search=search,
        absent=absent,
        no_match=no_match,
        always_search=always_search,
    )


def sparkline(values: ArrayLike, description: str = "Recent activity") -> Cell:
    """Render non-negative amounts as small bars, scaled to their maximum. The cell sorts by their sum."""
    amounts = np.nan_to_num(np.asarray(values, np.float64))
    heights = np.ceil(20 * amounts / (amounts.max(initial=0) or 1)).astype(int)
    bars = "".join(f"M{4 * at} 20h3v-{height}h-3z" for at, height in enumerate(heights) if height > 0)
    drawing = Markup(
        '<svg class="sparkline" viewBox="0 0 {0} 21" preserveAspectRatio="none" role="img">'
        '<title>{1}: {2}</title><path class="base" d="M0 20h{0}v1H0z"/><path d="{3}"/></svg>'
    ).format(max(4 * len(amounts) - 1, 1), description, ", ".join(map(formats.number, amounts)), bars)
    return Cell(drawing, float(amounts.sum()))


def table_of(title: str, records: Iterable[Record], cells: Cells[Record], **options: Any) -> Markup:
    """Render a table with a row for each record. `options` go to `table`."""
    return table(title, list(cells), ([cell(row) for cell in cells.values()] for row in records), **options)


def meter(share: float | None, format: Format = formats.percent) -> Cell:
    """Render a share from 0 to 1 as a number beside a bar."""
    if share is None or is_missing(share):
        return Cell(formats.MISSING, None)
    drawing = Markup('{}<span class="meter"><span style="width:{:.0%}"></span></span>')
    return Cell(drawing.format(format(share), min(max(float(share), 0), 1)), float(share))


def heatmap(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: ArrayLike,
    *,
    format: Format = formats.percent,
    corner: str = "",
    note: str = "",
) -> Markup:
    """Render `values` of shape (rows, columns), shaded from 0 to the largest. NaN leaves a cell blank."""
    grid = np.asarray(values, np.float64).reshape(len(rows), len(columns))
    known = np.isfinite(grid)
    if not known.any():
        return Markup()
    top = max(grid[known].max(), 0) or 1
    cells = [
        [None if is_missing(value) else (format(value), max(value, 0) / top) for value in row] for row in grid
    ]
    named = list(zip(rows, cells, strict=True))
    drawing: dict[str, Any] = {
        "title": title,
        "rows": named,
        "columns": columns,
        "corner": corner,
        "note": note,
    }
    numbers = [[corner, *columns], *([name, *row] for name, row in zip(rows, grid, strict=True))]
    return render("heatmap", **drawing, save=save_links("heatmap", numbers, **drawing))
