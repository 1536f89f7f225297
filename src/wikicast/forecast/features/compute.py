"""Compute the features of `definition.py`, in its order, from each editor's edits."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wikicast.forecast.features import definition, kernels
from wikicast.forecast.features.definition import HALF_LIVES, LONG_DAYS, NEVER_DAYS, SHORT_DAYS
from wikicast.forecast.timeline.record import DAY, FLAGS, FOR_EVER, Timeline
from wikicast.runtime.kernels import frozen

_BLOCK_EDITORS = 4096  # so that the intermediate arrays stay in the processor's cache
_LOGS = np.log1p(np.arange(1024))


def _positions(timeline: Timeline, moments: ArrayLike, editors: np.ndarray) -> np.ndarray:
    """Find the position of each editor's first edit at or after each moment, as moments x editors."""
    moments = np.array(moments, np.int64)
    positions = np.empty((len(moments), len(editors)), np.int64)
    starts, stops, spans = (
        timeline.starts[editors],
        timeline.starts[editors + 1],
        timeline.spans.take(editors, 0),
    )
    kernels.fill_positions(positions, starts, stops, spans, frozen(timeline.times), moments)
    return positions


def positions_at(timeline: Timeline, moment: int, editors: np.ndarray | None = None) -> np.ndarray:
    """Find the position of the first edit at or after `moment`, for each of `editors` or for everyone."""
    return _positions(timeline, [moment], np.arange(len(timeline.spans)) if editors is None else editors)[0]


def _decay_factors(days: np.ndarray, half_lives: tuple[int, ...]) -> np.ndarray:
    # The floor keeps products clear of subnormal numbers, which are slow.
    return np.exp2(np.maximum(-days[:, None] / np.array(half_lives), -300))


@cache
def _decay_within_a_day() -> tuple[np.ndarray, np.ndarray]:
    """Tabulate the decay over the high bits of a day's seconds, and over the low bits."""
    step = 2**kernels.FINE_BITS
    return _decay_factors(np.arange(0, DAY, step) / DAY, HALF_LIVES), _decay_factors(
        np.arange(step) / DAY, HALF_LIVES
    )


def _blocked_since(timeline: Timeline, end: int) -> np.ndarray:
    """Find when each editor's unbroken run of blocks began, or FOR_EVER if none stood just before `end`."""
    since = np.full(len(timeline.starts) - 1, end)
    # Each pass reaches back through one more block that touches or overlaps the run.
    while True:
        so_far = since[timeline.block_editor]
        joins = (timeline.block_start < so_far) & (timeline.block_end >= so_far)
        if not joins.any():
            return np.where(since < end, since, FOR_EVER)
        np.minimum.at(since, timeline.block_editor[joins], timeline.block_start[joins])


class _Edits(NamedTuple):
    """The edits of some editors before an end date, as ranges of a timeline's arrays."""

    timeline: Timeline
    editors: np.ndarray
    end: int
    starts: np.ndarray
    stops: np.ndarray
    first: np.ndarray  # the time of each editor's first edit

    def positions(self, days_ago: ArrayLike) -> np.ndarray:
        """Find the position of the first edit since each of several days, as days x editors."""
        return _positions(self.timeline, self.end - np.array(days_ago) * DAY, self.editors)

    def count_below(self, starts: np.ndarray, values: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Count each editor's edits from `starts` on whose value is below that editor's limit."""
        counts = np.empty(len(starts), np.int64)
        kernels.count_below(counts, starts, self.stops, frozen(values), limits)
        return counts

    def days_present(self) -> np.ndarray:
        """Return the days since each editor's first edit, and at least one."""
        return np.maximum((self.end - self.first) / DAY, 1)


def _ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(
        numerator, denominator, np.full(len(numerator), float(otherwise)), where=denominator != 0
    )


def _volume_features(edits: _Edits, by_day: np.ndarray) -> Iterator[np.ndarray]:
    """Yield Herring's families 1 to 10: age, rates and recency."""
    timeline, editors, end, starts, stops, first = edits
    age, windows = (end - first) / DAY, np.array(definition.WINDOWS)[:, None]
    counts = stops - edits.positions(definition.WINDOWS)
    yield from (age, np.log1p(age), counts / windows, np.log1p(counts))
    yield counts / np.minimum(edits.days_present(), windows)

    by_coarse, by_fine = _decay_within_a_day()
    decayed, moments = np.zeros((len(editors), len(HALF_LIVES))), np.empty((2, len(editors)))
    kernels.sum_ages(decayed, moments, starts, stops, frozen(timeline.times), end, by_day, by_coarse, by_fine)
    days, seconds = np.divmod(np.maximum(end - first, DAY), DAY)
    coarse, fine = np.divmod(seconds, len(by_fine))
    before_joining = by_day.take(days, 0) * by_coarse.take(coarse, 0) * by_fine.take(fine, 0)
    yield from (decayed.T, (decayed / (1 - before_joining)).T)

    for rank in definition.RANKS:
        days_ago, has_enough = (
            np.full(len(editors), float(NEVER_DAYS)),
            np.flatnonzero(stops - starts >= rank),
        )
        days_ago[has_enough] = (end - timeline.times[stops[has_enough] - rank]) / DAY
        yield days_ago
    lags = np.array(definition.SERIES_LAGS)
    yield edits.positions(lags) - edits.positions(lags + LONG_DAYS)
    mean, spread = moments[0], np.sqrt(moments[1])
    yield from (mean / DAY, spread / DAY, _ratio(mean, spread, NEVER_DAYS))


def _edit_type_features(edits: _Edits) -> Iterator[np.ndarray]:
    """Yield Herring's families 11 to 16: pages, namespaces and flags."""
    timeline, editors, end, starts, stops, first = edits
    window_starts = [starts, *edits.positions([LONG_DAYS, SHORT_DAYS])]
    openings = [first, *(np.full(len(editors), end - days * DAY) for days in (LONG_DAYS, SHORT_DAYS))]
    sums = np.zeros((len(window_starts), len(editors), len(FLAGS) + 1), np.int64)
    pages = np.empty((len(window_starts), len(editors)), np.int64)
    for window, (start, opening) in enumerate(zip(window_starts, openings, strict=True)):
        kernels.sum_flags(sums[window], start, stops, frozen(timeline.flags), frozen(timeline.comment_length))
        pages[window] = edits.count_below(start, timeline.previous_visit, opening)
    *flagged, (characters, _, _) = sums.transpose(2, 0, 1)
    count, present = stops - starts, edits.days_present()
    for kind, (total, long, short) in zip(("pages", *FLAGS), [pages, *flagged], strict=True):
        yield from (total / count, total, total / present, long, short)
        if kind == "comment":
            yield _ratio(characters, total, 0)


def _block_features(edits: _Edits, since: np.ndarray) -> Iterator[np.ndarray]:
    """Yield whether each editor is blocked, for how many days, and their edits since."""
    is_blocked = since < edits.end
    starts = np.where(is_blocked, edits.starts, edits.stops)
    yield from (is_blocked, np.where(is_blocked, (edits.end - since) / DAY, 0))
    yield edits.stops - starts - edits.count_below(starts, edits.timeline.times, since)


def _period_terms(days: np.ndarray) -> np.ndarray:
    """Tabulate what a period that ended so many days ago adds: to each window, to all time, and decayed."""
    in_window = days[:, None] < np.array([*definition.PERIOD_WINDOWS, np.inf])
    return np.hstack([in_window, _decay_factors(days, definition.PERIOD_HALF_LIVES)])


def _regularity_features(edits: _Edits, terms: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the added families: active days, weeks and months, and the gaps between active days."""
    timeline, editors, end, starts, stops, first = edits
    ranks, all_time = list(definition.ACTIVE_DAY_RANKS), len(definition.PERIOD_WINDOWS)
    for length in definition.PERIOD_DAYS:
        sums = np.zeros((len(editors), 2, terms.shape[1]))
        latest = np.full((len(editors), 1 + max(ranks)), NEVER_DAYS)
        latest[:, 0] = 0
        kernels.sum_periods(sums, latest, starts, stops, frozen(timeline.times), end, length, terms, _LOGS)
        yield from (sums[:, 0].T, sums[:, 1, all_time + 1 :].T)
        if length == 1:
            active_days, latest_days = sums[:, 0, all_time], latest.T
    yield from (latest_days[ranks], (timeline.times[stops - 1] - first) / DAY)
    yield ((end - 1 - first) // DAY - latest_days[1]) / np.maximum(active_days - 1, 1)
    yield latest_days[0]


def compute_features(
    timeline: Timeline, editors: np.ndarray, end: int, *, published_only: bool = False
) -> np.ndarray:
    """Compute the features (columns x editors, float32) at `end` of editors who have edited before it."""
    width = definition.PUBLISHED_COUNT if published_only else len(definition.COLUMNS)
    out = np.empty((width, len(editors)), np.float32)
    days = np.arange((end - timeline.spans[editors, 0].min(initial=end)) // DAY + 2)
    by_day, terms, since = (
        _decay_factors(days, HALF_LIVES),
        _period_terms(days),
        _blocked_since(timeline, end),
    )
    for at in range(0, len(editors), _BLOCK_EDITORS):
        block, columns = editors[at : at + _BLOCK_EDITORS], out[:, at : at + _BLOCK_EDITORS]
        starts, stops = timeline.starts[block], positions_at(timeline, end, block)
        edits = _Edits(timeline, block, end, starts, stops, timeline.spans[block, 0])
        for values in chain(
            _volume_features(edits, by_day),
            _edit_type_features(edits),
            _block_features(edits, since[block]),
            () if published_only else _regularity_features(edits, terms),
        ):
            count = len(values) if values.ndim == 2 else 1
            columns[:count], columns = values, columns[count:]
    return out
