"""What the outlook knows at a cutoff, and what it would have known a month, two months ... before it."""

from dataclasses import dataclass
from typing import NamedTuple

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
HABIT_MONTHS = 6
SEASON_YEARS = 6
_LEVEL_MONTHS = 3  # a half-life
_MOST_STRAYS = 0.05  # of all edits
_CALM = 0.25
_MOST_RATIO = 4
# Fractions are added as whole numbers of parts, so that no order of adding, and no sharding, changes a sum.
_PARTS, _LOG_PARTS = 2.0**24, 2.0**32


@dataclass(frozen=True)
class Signals:
    """A row for each origin: the same point of each month, oldest first. No row knows of a later one."""

    origin: np.ndarray  # Unix seconds
    elapsed: np.ndarray  # the share of the origin's month that lies before it
    age: np.ndarray  # months since the first edit
    series: np.ndarray  # log1p of `_series`, in the month that ends at the origin
    known: np.ndarray  # the MEASURES in the origin's calendar month, up to the origin
    previous: np.ndarray  # the MEASURES in the calendar month before it; NaN before the first

    def outcomes(self) -> np.ndarray:
        """Origins x MONTHS x MEASURES: what followed, and NaN where the last origin does not know it."""
        later = np.pad(self.previous[1:], ((0, MONTHS), (0, 0)), constant_values=np.nan)
        return sliding_window_view(later, MONTHS, axis=0).transpose(0, 2, 1)

    def past(self, months: int) -> np.ndarray:
        """Origins x MEASURES x `months`: the last whole calendar months, and NaN before the first."""
        earlier = np.pad(self.previous, ((months - 1, 0), (0, 0)), constant_values=np.nan)
        return sliding_window_view(earlier, months, axis=0)


def _habits(months: PeriodCounts) -> np.ndarray:
    """What totals hide: who does the work, and whether it is their habit or a burst. In `_PARTS`."""
    key = months.editor * (months.periods + HABIT_MONTHS) + months.period
    since, until = np.searchsorted(key, key - HABIT_MONTHS, side="right"), np.arange(1, len(key) + 1)
    summed = np.r_[0, np.cumsum(np.rint(np.log1p(months.edits) * _LOG_PARTS), dtype=np.int64)]
    window = np.minimum(months.period + 1, HABIT_MONTHS)
    usual_edits = np.expm1((summed[until] - summed[since]) / _LOG_PARTS / window)
    of_each_editor = (
        ~months.is_first,
        months.days,
        (until - since) / window,
        usual_edits,
        usual_edits**2 / (usual_edits**2 + ACTIVE_EDITS**2),
    )
    return np.column_stack([months.total(np.rint(values * _PARTS)) for values in of_each_editor])


def _series(timeline: AnyTimeline, ends: np.ndarray) -> np.ndarray:
    """Periods x the MEASURES, the `_habits`, and the edits of all but the busiest editor."""
    measures, habits, busiest = [], [], np.zeros(len(ends), np.int64)
    for shard in timeline.shards():
        months = tally(shard, ends)
        measures.append(months.measures())
        habits.append(_habits(months))
        np.maximum.at(busiest, months.period, months.edits)
    totals = np.sum(measures, axis=0)
    others = totals[:, MEASURES.index("edits")] - busiest
    return np.column_stack([totals, np.sum(habits, axis=0) / _PARTS, others])


def _measures(timeline: AnyTimeline, ends: np.ndarray) -> np.ndarray:
    return np.sum([tally(shard, ends).measures() for shard in timeline.shards()], axis=0)


def _beginning(timeline: AnyTimeline, cutoff: int) -> int:
    """The first edit, but for a few strays over a year before the rest: wrong clocks, or imported pages."""
    first = timeline.first
    counts = np.zeros((cutoff - first) // DAY + 1, np.int64)
    for shard in timeline.shards():
        counts += np.bincount((shard.times[shard.times < cutoff] - first) // DAY, minlength=len(counts))
    days = np.flatnonzero(counts)
    follows_strays = (np.diff(days) > 365) & (np.cumsum(counts[days])[:-1] <= _MOST_STRAYS * counts.sum())
    since = first + days[1:][follows_strays].max(initial=0) * DAY
    return min(
        int(shard.times.min(where=shard.times >= since, initial=cutoff)) for shard in timeline.shards()
    )


def read_signals(timeline: AnyTimeline, cutoff: int) -> Signals:
    """The last origin is `cutoff`, which may be earlier than the timeline's."""
    first = _beginning(timeline, cutoff)
    calendar = months_between(first, cutoff)
    starts = month_start(calendar)
    lengths = month_start(calendar + 1) - starts
    origins = starts + (cutoff - starts[-1]) * lengths // lengths[-1]
    begun = origins > first
    previous = np.where((starts > first)[:, None], _measures(timeline, starts), np.nan)
    return Signals(
        origin=origins[begun],
        elapsed=((origins - starts) / lengths)[begun],
        age=(origins[begun] - first) / (365.25 / 12 * DAY),
        series=np.log1p(_series(timeline, origins[begun])),
        known=_measures(timeline, np.column_stack([starts, origins]).ravel())[1::2][begun],
        previous=previous[begun],
    )


def smoothed(values: np.ndarray, half_life: float) -> np.ndarray:
    """The mean of each row and those before it, with weights that halve every `half_life` rows."""
    means, decay = np.empty(values.shape), 0.5 ** (1 / half_life)
    total = weight = 0.0
    for row, value in enumerate(values):
        total, weight = decay * total + value, decay * weight + 1
        means[row] = total / weight
    return means


class Seasons(NamedTuple):
    lift: (
        np.ndarray
    )  # origins x MEASURES x MONTHS: how far each coming month used to lie above those around it
    agreement: np.ndarray  # origins x MEASURES: the correlation of that pattern between years, from 0 to 1


def seasons(signals: Signals) -> Seasons:
    past = np.log1p(signals.past(SEASON_YEARS * MONTHS))
    present, months = ~np.isnan(past), np.arange(past.shape[2])
    around = 1.0 * (np.abs(months[:, None] - months) <= MONTHS // 2)
    above = np.nan_to_num(past - np.nan_to_num(past) @ around / np.maximum(present @ around, 1)).clip(-1, 1)
    by_year = (*past.shape[:2], SEASON_YEARS, MONTHS)
    above, weight = (
        above.reshape(by_year),
        present.reshape(by_year) * 0.8 ** np.arange(SEASON_YEARS)[::-1, None],
    )

    def products_of_pairs(values: np.ndarray) -> np.ndarray:
        return (values.sum(axis=2) ** 2 - (values**2).sum(axis=2)).sum(axis=2)

    # The constants give some weight to "no season", so that one odd month does not come back every year.
    covariance = products_of_pairs(weight * above) / (products_of_pairs(weight) + MONTHS)
    variance = (weight * above**2).sum(axis=(2, 3)) / np.maximum(weight.sum(axis=(2, 3)), 1)
    return Seasons(
        (weight * above).sum(axis=2) / (weight.sum(axis=2) + 2), (covariance / (variance + 1e-4)).clip(0, 1)
    )


@dataclass(frozen=True)
class Inputs:
    """What one measure is forecast from. Each array has a row for each origin, of one history or several."""

    position: np.ndarray  # of the origin within its history
    elapsed: np.ndarray
    known: np.ndarray
    previous: np.ndarray
    is_alive: np.ndarray  # there was an edit in the last HABIT_MONTHS
    level: np.ndarray  # like all that follow, on the scale of log1p
    unrest: np.ndarray  # the usual step from one month to the next
    youth: np.ndarray  # x columns, each fading with age
    moves: np.ndarray  # x columns: the measure's short and long levels, against `level`
    state: np.ndarray  # x columns
    season: np.ndarray  # x MONTHS x columns


def measure_inputs(signals: Signals) -> list[Inputs]:
    """For each of the MEASURES. Size enters only through columns that fade, so any size is safe.

    A column that is multiplied by 3 is held back less by the ridge penalty.
    """
    series, position = signals.series, np.arange(len(signals.origin))
    is_alive = position - np.maximum.accumulate(position * (series[:, 0] > 0)) < HABIT_MONTHS
    levels = smoothed(series, _LEVEL_MONTHS)
    moves = np.stack([series, smoothed(series, 1.2), smoothed(series, 9)], axis=2) - levels[:, :, None]
    # Until a history shows its own steps, it is given a large one.
    unrest = smoothed(np.abs(np.diff(series, axis=0, prepend=series[:1] - 0.6)), 8)
    youth = np.exp(-signals.age[:, None] / [1, 6, 36])
    smallness = np.exp(-levels[:, : len(MEASURES)])
    makeup = (levels[:, 1:] - levels[:, :1]).clip(-_MOST_RATIO, _MOST_RATIO)
    # What the pool says of communities like this one was learnt from restless ones; a calm one gets less.
    restless = np.minimum(unrest[:, :1] / _CALM, 1)
    kind = restless * np.c_[3 * np.c_[np.ones(len(series)), youth, smallness], makeup]
    month_of_year = np.eye(MONTHS)[(month_of(signals.origin)[:, None] + np.arange(MONTHS)) % MONTHS]
    lift, agreement = seasons(signals)
    # The level holds the season of the last months, which are the same months of the year as the furthest.
    lift -= smoothed(lift.T, _LEVEL_MONTHS)[-1].T[:, :, None]
    proven = 3 * lift * agreement[:, :, None]

    def inputs(at: int) -> Inputs:
        own = np.c_[moves[:, at], moves[:, 0, 2]]
        crossed = [own * (2 * factor - 1) for factor in (youth[:, 2:], unrest[:, at, None].clip(max=1.5))]
        seasonal = 3 * np.dstack([lift[:, at], lift[:, 0], proven[:, at], proven[:, 0]])
        return Inputs(
            position=position,
            elapsed=signals.elapsed,
            known=signals.known[:, at],
            previous=signals.previous[:, at],
            is_alive=is_alive,
            level=levels[:, at],
            unrest=unrest[:, at],
            youth=youth,
            moves=moves[:, at],
            state=np.column_stack([kind, moves.reshape(len(series), -1), np.abs(own), *crossed]),
            season=np.dstack([restless[:, :, None] * month_of_year, seasonal]),
        )

    return [inputs(at) for at in range(len(MEASURES))]
