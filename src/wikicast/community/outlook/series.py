"""The monthly series that the outlook reads, at its cutoff and at the same point of every earlier month.

Each such point is a forecast origin, as in rolling-origin evaluation. Training and the backtests use all the
origins, and the outlook itself uses the last.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wikicast.community.periods import (
    ACTIVE_EDITS,
    MEASURES,
    PeriodCounts,
    month_of,
    month_start,
    months_between,
    tally,
)
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline

MONTHS = 12
SERIES = (*MEASURES, "known_editors", "active_days", "usual_edits", "edits_without_busiest")
# Month-long windows that end this many days before the origin are averaged with these weights. With one
# window, the forecast would jump whenever a busy day entered it.
_WINDOW_WEIGHTS = {0: 4 / 6, 10: 1 / 6, 20: 1 / 6}
_USUAL_MONTHS = 6
_MAX_STRAY_SHARE = 0.05
# Fractions are summed in fixed point, so that neither the order of a sum nor the sharding changes it.
_FIXED_POINT = 2.0**24


@dataclass(frozen=True)
class OriginSeries:
    """A community's counts, with a row for each origin, oldest first. No row depends on a later edit."""

    origin: np.ndarray  # Unix seconds
    elapsed: np.ndarray  # the share of the origin's calendar month that lies before it
    age: np.ndarray  # months since the first edit
    recent: np.ndarray  # (origins, SERIES): log1p of the counts in the month up to the origin
    is_complete: np.ndarray  # the windows behind `recent` all began after the first edit
    is_silent: np.ndarray  # nobody edited in the month up to the origin
    month_to_date: np.ndarray  # (origins, MEASURES): the origin's calendar month, up to the origin
    previous_month: np.ndarray  # (origins, MEASURES): the calendar month before it, or NaN if there is none

    def outcomes(self) -> np.ndarray:
        """Return the counts that followed each origin, as (origins, MONTHS, MEASURES), or NaN if unknown."""
        later = np.pad(self.previous_month[1:], ((0, MONTHS), (0, 0)), constant_values=np.nan)
        return sliding_window_view(later, MONTHS, axis=0).transpose(0, 2, 1)


def lagged(values: np.ndarray, length: int) -> np.ndarray:
    """Give each row its last `length` values as a new last axis, oldest first and padded with NaN."""
    padded = np.pad(values, ((length - 1, 0), (0, 0)), constant_values=np.nan)
    return sliding_window_view(padded, length, axis=0)


def _usual_edits(counts: PeriodCounts) -> np.ndarray:
    """Find each row's geometric mean of its editor's edits in the last six periods, in fixed point."""
    key = counts.editor * (counts.periods + _USUAL_MONTHS) + counts.period
    first_row = np.searchsorted(key, key - _USUAL_MONTHS, side="right")
    running_sum = np.r_[0, np.cumsum(np.rint(np.log1p(counts.edits) * _FIXED_POINT), dtype=np.int64)]
    window = np.minimum(counts.period + 1, _USUAL_MONTHS)
    mean_log = (running_sum[1:] - running_sum[first_row]) / _FIXED_POINT / window
    return np.rint(np.expm1(mean_log) * _FIXED_POINT)


def _count_series(timeline: AnyTimeline, ends: np.ndarray, active_edits: int) -> np.ndarray:
    """Count the SERIES in the periods that stop at `ends`, as (periods, SERIES)."""
    totals = np.zeros((len(ends), len(SERIES)), np.int64)
    busiest = np.zeros(len(ends), np.int64)
    for shard in timeline.shards():
        counts = tally(shard, ends)
        extra = (~counts.is_first, counts.days, _usual_edits(counts), counts.edits)
        totals += np.column_stack([counts.measures(active_edits), *map(counts.total, extra)])
        np.maximum.at(busiest, counts.period, counts.edits)
    totals[:, SERIES.index("edits_without_busiest")] -= busiest
    return totals / [_FIXED_POINT if name == "usual_edits" else 1 for name in SERIES]


def _count_measures(timeline: AnyTimeline, ends: np.ndarray, active_edits: int) -> np.ndarray:
    return np.sum([tally(shard, ends).measures(active_edits) for shard in timeline.shards()], axis=0)


def _first_regular_edit(timeline: AnyTimeline, cutoff: int) -> int:
    """Find the first edit, skipping a few that lie over a year before the rest: wrong clocks, or imports."""
    first = timeline.first
    counts = np.zeros((cutoff - first) // DAY + 1, np.int64)
    for shard in timeline.shards():
        counts += np.bincount((shard.times[shard.times < cutoff] - first) // DAY, minlength=len(counts))
    days = np.flatnonzero(counts)
    few_are_earlier = np.cumsum(counts[days])[:-1] <= _MAX_STRAY_SHARE * counts.sum()
    follows_strays = (np.diff(days) > 365) & few_are_earlier
    since = first + days[1:][follows_strays].max(initial=0) * DAY
    return min(
        int(shard.times.min(where=shard.times >= since, initial=cutoff)) for shard in timeline.shards()
    )


def read_series(timeline: AnyTimeline, cutoff: int, active_edits: int = ACTIVE_EDITS) -> OriginSeries:
    """Count a timeline at monthly origins up to `cutoff`, which may be earlier than its own."""
    first = _first_regular_edit(timeline, cutoff)
    calendar = months_between(first, cutoff)
    starts = month_start(calendar)
    lengths = month_start(calendar + 1) - starts
    origins = starts + (cutoff - starts[-1]) * lengths // lengths[-1]
    kept = origins > first
    previous_month = _count_measures(timeline, starts, active_edits)
    split_months = _count_measures(timeline, np.column_stack([starts, origins]).ravel(), active_edits)
    windows = [
        np.log1p(_count_series(timeline, origins[kept] - days * DAY, active_edits))
        for days in _WINDOW_WEIGHTS
    ]
    return OriginSeries(
        origin=origins[kept],
        elapsed=((origins - starts) / lengths)[kept],
        age=(origins[kept] - first) / (365.25 / MONTHS * DAY),
        recent=np.average(windows, axis=0, weights=list(_WINDOW_WEIGHTS.values())),
        is_complete=origins[kept] - first >= (31 + max(_WINDOW_WEIGHTS)) * DAY,
        is_silent=windows[0][:, 0] == 0,
        month_to_date=split_months[1::2][kept],
        previous_month=np.where((starts > first)[:, None], previous_month, np.nan)[kept],
    )


def months_ahead(series: OriginSeries) -> np.ndarray:
    """Return the month numbers that each origin forecasts, as (origins, MONTHS)."""
    return month_of(series.origin)[:, None] + np.arange(MONTHS)
