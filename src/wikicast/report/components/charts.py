"""Line and bar charts, as SVG. The plot stretches to the screen's width while its text keeps its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from wikicast.report.components.axes import Axis, Scale, Tick, as_numbers
from wikicast.report.components.page import folded
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.components.templating import render

GREY = 6
_MOST_CATEGORY_TICKS = 6
_NUMBERS = Axis()


@dataclass(frozen=True)
class Line:
    """`x` holds numbers or dates. NaN in `y` leaves a gap. `low` and `high` make a band.

    `colour` is 0 to 5 or GREY, and by default follows the order of the lines.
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
    """A value for each category. `low` and `high` draw an interval on each bar."""

    name: str
    values: Any
    low: Any = None
    high: Any = None
    colour: int | None = None


@dataclass(frozen=True)
class Reference:
    """A labelled rule across the plot: upright at `x`, or level at `y`."""

    label: str
    x: Any = None
    y: float | None = None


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


def _path(across: np.ndarray, up: np.ndarray) -> str:
    return "M" + "L".join(f"{1000 * x:.1f} {1000 * (1 - y):.1f}" for x, y in zip(across, up, strict=True))


def _texts(scale: Scale, values: Any, low: Any, high: Any) -> list[str]:
    texts = [scale.text(value) for value in as_numbers(values)]
    if low is None or high is None:
        return texts
    return [
        f"{text} ({scale.text(least)} to {scale.text(most)})" if np.isfinite(least + most) else text
        for text, least, most in zip(texts, as_numbers(low), as_numbers(high), strict=True)
    ]


def _drawn(line: Line, position: int, x: Scale, y: Scale) -> dict[str, Any]:
    across, up = x.places(line.x), y.places(line.y)
    runs = _runs(across, up)
    band = ""
    if line.low is not None and line.high is not None:
        low, high = y.places(line.low), y.places(line.high)
        for run in _runs(across, low, high):
            back = run[::-1]
            band += _path(np.r_[across[run], across[back]], np.r_[high[run], low[back]]) + "Z"
    texts, xs = _texts(y, line.y, line.low, line.high), as_numbers(line.x)
    marked = [at for run in runs if line.markers or len(run) == 1 for at in run]
    return {
        "name": line.name,
        "colour": _colour(line, position),
        "dashed": line.dashed,
        "path": "".join(_path(across[run], up[run]) for run in runs),
        "band": band,
        "markers": [(across[at], up[at], f"{x.text(xs[at])}: {texts[at]}") for at in marked],
        "cells": {xs[at]: Cell(texts[at], float(up[at])) for run in runs for at in run},
    }


def _rules(references: Sequence[Reference], scale: Scale, along: str) -> list[Tick]:
    placed = [(getattr(rule, along), rule.label) for rule in references]
    ticks = [Tick(scale.places([at])[0], label) for at, label in placed if at is not None]
    return [tick for tick in ticks if np.isfinite(tick.place)]


def _numbers(title: str, first: str, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Markup:
    columns = [Column(first), *(Column(name, str) for name in names)]
    return folded("Show the numbers", table(title, columns, rows, first=12))


def line_chart(
    title: str,
    lines: Sequence[Line],
    *,
    x: Axis = _NUMBERS,
    y: Axis = _NUMBERS,
    references: Sequence[Reference] = (),
    note: str = "",
) -> Markup:
    """A figure with its numbers folded beneath it, or nothing if no point can be drawn."""
    xs = [*(line.x for line in lines), *([rule.x] for rule in references if rule.x is not None)]
    ys = [values for line in lines for values in (line.y, line.low, line.high)]
    across, up = Scale(x, xs, tight=True), Scale(y, [*ys, [rule.y for rule in references]])
    drawn = [_drawn(line, position, across, up) for position, line in enumerate(lines)]
    drawn = [line for line in drawn if line["path"]]
    if not drawn:
        return Markup()
    rows = [
        [Cell(across.text(at), float(at)), *(line["cells"].get(at) for line in drawn)]
        for at in sorted({at for line in drawn for at in line["cells"]})
    ]
    return render(
        "lines",
        title=title,
        note=note,
        legend=drawn,
        x_label=x.label,
        y_label=y.label,
        x_ticks=across.ticks,
        y_ticks=up.ticks,
        upright=_rules(references, across, "x"),
        level=_rules(references, up, "y"),
        numbers=_numbers(
            title, x.label or ("Date" if across.is_dates else "At"), [line["name"] for line in drawn], rows
        ),
    )


def _bars(series: Bars, position: int, scale: Scale) -> list[_Bar]:
    def span(one: float, other: float) -> tuple[float, float] | None:
        return (min(one, other), max(one, other)) if np.isfinite(one + other) else None

    ends = scale.places(series.values)
    base = 0 if scale.axis.log else scale.places([0])[0]
    low, high = (
        scale.places([None] * len(ends) if end is None else end) for end in (series.low, series.high)
    )
    return [
        _Bar(series.name, _colour(series, position), span(base, ends[at]), span(low[at], high[at]), text)
        for at, text in enumerate(_texts(scale, series.values, series.low, series.high))
    ]


def bar_chart(
    title: str,
    categories: Sequence[str],
    series: Sequence[Bars],
    *,
    axis: Axis = _NUMBERS,
    horizontal: bool = False,
    category_label: str = "",
    highlight: str | None = None,
    references: Sequence[Reference] = (),
    note: str = "",
) -> Markup:
    """Bars from zero, grouped by category. Long names need `horizontal`.

    With `highlight`, the other categories are grey. A reference's `y` is a value, whichever way the bars run.
    """
    values = [numbers for bars in series for numbers in (bars.values, bars.low, bars.high)]
    scale = Scale(axis, [*values, [0], [rule.y for rule in references]], tight=horizontal)
    columns = [_bars(bars, position, scale) for position, bars in enumerate(series)]
    groups = [
        (name, [bar if highlight in (None, name) else bar._replace(colour=GREY) for bar in bars])
        for name, *bars in zip(categories, *columns, strict=True)
    ]
    if not any(bar.extent for _, bars in groups for bar in bars):
        return Markup()
    common = {
        "title": title,
        "note": note,
        "groups": groups,
        "legend": [bars[0] for bars in columns],
        "level": _rules(references, scale, "y"),
    }
    if horizontal:
        return render("rows_of_bars", value_label=axis.label, **common)
    ticks = [Tick((at + 0.5) / len(groups), name) for at, name in enumerate(categories)]
    is_short = sum(len(name) + 1 for name in categories) <= 36
    rows = [
        [Cell(name, at), *(Cell(bar.text, bar.extent and sum(bar.extent)) for bar in bars)]
        for at, (name, bars) in enumerate(groups)
    ]
    return render(
        "bars",
        x_label=category_label,
        y_label=axis.label,
        x_ticks=ticks if is_short else ticks[:: -(-len(ticks) // _MOST_CATEGORY_TICKS)],
        y_ticks=scale.ticks,
        upright=[],
        numbers=_numbers(title, category_label or "Group", [bars.name for bars in series], rows),
        **common,
    )
