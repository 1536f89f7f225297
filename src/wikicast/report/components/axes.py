"""Axes of numbers or dates: where a value falls, and which values get a tick."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from wikicast.report.components import formats
from wikicast.report.components.formats import Format

_MAX_TICKS = 6
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Axis:
    """The label, number format and limits of a chart's axis.

    `low` and `high` widen the axis to include them; `low=None` lets it start near the least value.
    """

    label: str = ""
    format: Format | None = None
    low: float | None = 0
    high: float | None = None


class Tick(NamedTuple):
    """A tick's position along its axis, from 0 to 1, and its label."""

    place: float
    text: str


def are_dates(values: Any) -> bool:
    """Return whether a sequence holds dates rather than numbers."""
    return isinstance(next(iter(np.ravel(values)), None), date | np.datetime64)


def as_numbers(values: Any) -> np.ndarray:
    """Convert values to floats: None to NaN, and dates to days since 1970."""
    if not are_dates(values):
        return np.asarray(values, np.float64).ravel()
    naive = [item.replace(tzinfo=None) if isinstance(item, datetime) else item for item in np.ravel(values)]
    return np.array(naive, "datetime64[s]").astype(np.float64) / _SECONDS_A_DAY


def _round_ticks(low: float, high: float, whole: bool) -> np.ndarray:
    power = 10.0 ** math.floor(math.log10((high - low) / _MAX_TICKS))
    for factor in (1, 2, 5, 10, 20, 50):
        step = max(power * factor, whole)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= _MAX_TICKS:
            break
    return np.arange(first, last + 1) * step


def _date_ticks(low: float, high: float) -> list[tuple[float, str]]:
    days = np.arange(math.ceil(low), math.floor(high) + 1).astype("datetime64[D]")
    months = np.unique(days.astype("datetime64[M]"))
    months = months[months.astype("datetime64[D]").astype(int) >= low]
    candidates = [(days[::step], "%d %b") for step in (1, 2, 7, 14)]
    for step in (1, 2, 3, 6, 12, 24, 60, 120, 600, 6000):
        candidates.append((months[months.astype(int) % step == 0], "%b %Y" if step < 12 else "%Y"))
    chosen, pattern = next(candidate for candidate in candidates if len(candidate[0]) < _MAX_TICKS + 1)
    starts = chosen.astype("datetime64[D]")
    return [(float(day.astype(int)), day.item().strftime(pattern).lstrip("0")) for day in starts]


class Scale:
    """An axis fitted to its values, which maps them to positions from 0 to 1."""

    def __init__(self, axis: Axis, groups: Iterable[Any], *, tight: bool = False) -> None:
        """Fit to all `groups` of values. A `tight` scale ends at them, and any other at the next tick."""
        given = [group for group in groups if group is not None]
        self.axis = axis
        self.is_dates = any(map(are_dates, given))
        ends = [] if self.is_dates else [axis.low, axis.high]
        values = np.concatenate([as_numbers(group) for group in [*given, ends]])
        values = values[np.isfinite(values)]
        self.low, self.high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        if self.high - self.low <= 1e-9 * abs(self.high):
            self.low, self.high = self.low - (self.low != 0), self.high + 1
        if self.is_dates:
            marks = _date_ticks(self.low, self.high)
        else:
            steps = _round_ticks(self.low, self.high, whole=axis.format is formats.count)
            if not tight:
                self.low, self.high = steps[0], steps[-1]
            style = axis.format if axis.format not in (None, formats.count) else None
            marks = [(step, (style or formats.compact)(step)) for step in steps]
        ticks = (Tick((at - self.low) / (self.high - self.low), text) for at, text in marks)
        self.ticks = [tick for tick in ticks if -1e-6 <= tick.place <= 1 + 1e-6]

    def places(self, values: Any) -> np.ndarray:
        """Map values to positions from 0 to 1, with NaN where one cannot be drawn."""
        places = (as_numbers(values) - self.low) / (self.high - self.low)
        return np.where(np.isfinite(places), places, np.nan)

    def text(self, number: float) -> str:
        """Format one result of `as_numbers` in full, for a table or a tooltip."""
        if self.is_dates:
            return (self.axis.format or str)(np.datetime64(math.floor(number), "D"))
        return formats.shown(number, self.axis.format or formats.number)
