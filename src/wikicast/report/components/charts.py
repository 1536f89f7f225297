"""Line and bar charts, as SVG. The plot stretches to the screen's width while its text keeps its size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from wikicast.report.components.axes import Axis, Scale, Tick, as_numbers
from wikicast.report.components.downloads import save_links
from wikicast.report.components.page import folded
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.components.templating import render

GREY = 6
_DEFAULT_AXIS = Axis()
_MIN_LABEL_GAP = 0.12  # between the numbers of two marks, as a share of the plot's width


@dataclass(frozen=True)
class Line:
    """One series of a line chart.

    `x` holds numbers or dates. NaN in `y` leaves a gap, and `low` and `high` draw a band. `colour` is 0 to 5
    or GREY, and by default follows the order of the lines.
    """

    name: str
    x: Any
    y: Any
    low: Any = None
    high: Any = None
    dashed: bool = False
    markers: bool = False
    colour: int | None = None


@dataclass(frozen=True)
class Bars:
    """One series of a bar chart, with a value for each category. `low` and `high` draw intervals."""

    name: str
    values: Any
    low: Any = None
    high: Any = None
    colour: int | None = None


class _Trace(NamedTuple):
    """A line's places on the plot, and its `cells` in the table of numbers, by their x."""

    name: str
    colour: int
    dashed: bool
    is_point: bool
    path: list[np.ndarray]  # each unbroken stretch, as (points, 2)
    band: list[np.ndarray]  # the outline of each
    markers: list[tuple[float, float, str]]
    cells: dict[float, Cell]


class _Mark(NamedTuple):
    """A marked date: its number on the chart, its place along the axis, and its text in the key."""

    number: int
    place: float
    text: str


class _Bar(NamedTuple):
    """Places along the value axis, each None where there is nothing to draw."""

    name: str
    colour: int
    extent: tuple[float, float] | None
    interval: tuple[float, float] | None
    text: str


def _colour(series: Line | Bars, position: int) -> int:
    return position % GREY if series.colour is None else series.colour


def _runs(*places: np.ndarray) -> list[np.ndarray]:
    """The positions of each unbroken stretch of drawable points."""
    drawable = np.flatnonzero(np.isfinite(places).all(axis=0))
    return [run for run in np.split(drawable, np.flatnonzero(np.diff(drawable) > 1) + 1) if len(run)]


def _figures(values: Any, low: Any, high: Any) -> np.ndarray:
    """Stack a series' values and the ends of their intervals as (points, 3), with NaN for no interval."""
    numbers = as_numbers(values)
    ends = (np.full(len(numbers), np.nan) if end is None else as_numbers(end) for end in (low, high))
    return np.column_stack([numbers, *ends])


def _texts(scale: Scale, values: Any, low: Any, high: Any) -> list[str]:
    texts = [scale.text(value) for value in as_numbers(values)]
    if low is None or high is None:
        return texts
    return [
        f"{text} ({scale.text(least)} to {scale.text(most)})" if np.isfinite(least + most) else text
        for text, least, most in zip(texts, as_numbers(low), as_numbers(high), strict=True)
    ]


def _trace(line: Line, position: int, x: Scale, y: Scale) -> _Trace:
    across, up = x.places(line.x), y.places(line.y)
    runs = _runs(across, up)
    band = []
    if line.low is not None and line.high is not None:
        low, high = y.places(line.low), y.places(line.high)
        for run in _runs(across, low, high):
            back = run[::-1]
            band.append(np.c_[np.r_[across[run], across[back]], np.r_[high[run], low[back]]])
    texts, xs = _texts(y, line.y, line.low, line.high), as_numbers(line.x)
    marked = [at for run in runs if line.markers or len(run) == 1 for at in run]
    return _Trace(
        name=line.name,
        colour=_colour(line, position),
        dashed=line.dashed,
        is_point=len(xs) == 1,
        path=[np.c_[across[run], up[run]] for run in runs],
        band=band,
        markers=[(across[at], up[at], f"{x.text(xs[at])}: {texts[at]}") for at in marked],
        cells={xs[at]: Cell(texts[at], float(up[at])) for run in runs for at in run},
    )


def _marks(marks: Mapping[date, str], x: Scale) -> list[_Mark]:
    """Number the marks by date, and keep those within the axis. A mark has one number on every chart."""
    placed = (
        _Mark(number, float(x.places([day])[0]), f"{text} ({day})")
        for number, (day, text) in enumerate(sorted(marks.items()), start=1)
    )
    return [mark for mark in placed if x.is_dates and 0 <= mark.place <= 1]


def _mark_labels(marks: Sequence[_Mark]) -> list[Tick]:
    """Label the marks with their numbers. Marks too close together share a label, such as "2-4"."""
    clusters: list[list[_Mark]] = []
    for mark in marks:
        if clusters and mark.place - clusters[-1][0].place < _MIN_LABEL_GAP:
            clusters[-1].append(mark)
        else:
            clusters.append([mark])
    return [
        Tick(first.place, f"{first.number}\N{EN DASH}{rest[-1].number}" if rest else str(first.number))
        for first, *rest in clusters
    ]


def _numbers_table(title: str, traces: Sequence[_Trace], x: Scale) -> Markup:
    """Tabulate the points of all lines. Dates are listed newest first."""
    columns = [Column(x.axis.label or ("Date" if x.is_dates else "At"))]
    columns += [Column(trace.name, str) for trace in traces]
    rows = [
        [Cell(x.text(at), float(at)), *(trace.cells.get(at) for trace in traces)]
        for at in sorted({at for trace in traces for at in trace.cells}, reverse=x.is_dates)
    ]
    return table(title, columns, rows, first=12, search="")


def _line_rows(lines: Sequence[Line], x: Scale) -> Iterator[list[Any]]:
    """List the rows of a line chart's CSV file: one for each point."""
    yield ["series", x.axis.label.lower() or ("date" if x.is_dates else "at"), "value", "low", "high"]
    for line in lines:
        for at, figures in zip(as_numbers(line.x), _figures(line.y, line.low, line.high), strict=True):
            if np.isfinite(at + figures[0]):
                yield [line.name, x.text(at) if x.is_dates else at, *figures]


def line_chart(
    title: str,
    lines: Sequence[Line],
    *,
    x: Axis = _DEFAULT_AXIS,
    y: Axis = _DEFAULT_AXIS,
    note: str = "",
    numbers: Markup | None = None,
    marks: Mapping[date, str] | None = None,
) -> Markup:
    """Render a line chart, or nothing if no point can be drawn.

    "Show the numbers", beneath it, opens the table `numbers`, or by default a table of all points.
    `marks` maps dates to texts. Each that falls within an axis of dates is drawn as a numbered vertical line.
    """
    across = Scale(x, [line.x for line in lines], tight=True)
    up = Scale(y, [values for line in lines for values in (line.y, line.low, line.high)])
    traces = [_trace(line, position, across, up) for position, line in enumerate(lines)]
    traces = [trace for trace in traces if trace.path]
    if not traces:
        return Markup()
    shown_marks = _marks(marks or {}, across)
    drawing: dict[str, Any] = {
        "title": title,
        "note": note,
        "legend": traces,
        "x_label": "" if across.is_dates else x.label,  # dates speak for themselves
        "y_label": y.label,
        "x_ticks": across.ticks,
        "y_ticks": up.ticks,
        "marks": shown_marks,
        "mark_labels": _mark_labels(shown_marks),
    }
    return render(
        "lines",
        **drawing,
        save=save_links("lines", _line_rows(lines, across), **drawing),
        numbers=folded("Show the numbers", numbers or _numbers_table(title, traces, across)),
    )


def _bars(series: Bars, position: int, scale: Scale) -> list[_Bar]:
    def span(one: float, other: float) -> tuple[float, float] | None:
        return (min(one, other), max(one, other)) if np.isfinite(one + other) else None

    ends = scale.places(series.values)
    base = scale.places([0])[0]
    low, high = (
        scale.places([None] * len(ends) if end is None else end) for end in (series.low, series.high)
    )
    return [
        _Bar(series.name, _colour(series, position), span(base, ends[at]), span(low[at], high[at]), text)
        for at, text in enumerate(_texts(scale, series.values, series.low, series.high))
    ]


def _bar_rows(categories: Sequence[str], series: Sequence[Bars]) -> Iterator[list[Any]]:
    """List the rows of a bar chart's CSV file: one for each bar."""
    yield ["series", "category", "value", "low", "high"]
    for bars in series:
        for category, figures in zip(categories, _figures(bars.values, bars.low, bars.high), strict=True):
            yield [bars.name, category, *figures]


def bar_chart(
    title: str,
    categories: Sequence[str],
    series: Sequence[Bars],
    *,
    axis: Axis = _DEFAULT_AXIS,
    note: str = "",
) -> Markup:
    """Render horizontal bars from zero, grouped by category, or nothing if no bar can be drawn."""
    values = [numbers for bars in series for numbers in (bars.values, bars.low, bars.high)]
    scale = Scale(axis, [*values, [0]], tight=True)
    columns = [_bars(bars, position, scale) for position, bars in enumerate(series)]
    if not any(bar.extent for bars in columns for bar in bars):
        return Markup()
    drawing: dict[str, Any] = {
        "title": title,
        "note": note,
        "groups": [(name, bars) for name, *bars in zip(categories, *columns, strict=True)],
        "legend": [bars[0] for bars in columns],
        "value_label": axis.label,
    }
    save = save_links("rows_of_bars", _bar_rows(categories, series), **drawing)
    return render("rows_of_bars", **drawing, save=save)
