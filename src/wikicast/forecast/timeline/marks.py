"""Recognising a history by when it was edited, whatever its names, format, time zone or extent.

A mark holds a few edit times from each period of a history, and nothing else about it.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import cache

import numpy as np

from wikicast.forecast.timeline.record import DAY, Timeline

PERIOD = 30 * DAY
PER_PERIOD = 8
_FIRST_EDITS = 8  # so that a history is known from its first days
# For each precision that times are kept to: how many ticks around a time show how busy it was.
_REACH = {DAY: 15, 60: 360, 1: 3600}
_ZONES = np.arange(-14 * 3600, 14 * 3600 + 1, 1800)
_SHARES_KEPT = np.array([[0.03], [0.2], [0.6], [0.95]])
_LEAST_LOG_ODDS = 17


def _distinct(ascending: np.ndarray) -> np.ndarray:
    return ascending[np.append(True, ascending[1:] != ascending[:-1])[: len(ascending)]]


def tick_of(times: np.ndarray) -> int:
    """The precision of most of the times, in seconds. Midnight may be that of any zone."""
    some = times[:: len(times) // 1000 + 1]
    if np.mean(some % 60 == 0) <= 0.5:
        return 1
    return DAY if np.sort(np.bincount(some % DAY))[-2:].sum() > 0.9 * len(some) else 60


def mark_of(timeline: Timeline, per_period: int = PER_PERIOD) -> str:
    """Text of about five characters for each time kept."""
    times = _distinct(np.sort(timeline.times.astype("<u4")))
    firsts = _distinct(np.searchsorted(times, np.arange(0, times[-1] + 1, PERIOD, dtype="<u4")))
    counts = np.diff(firsts, append=len(times))
    spread = firsts + ((np.arange(per_period)[:, None] + 0.5) / per_period * counts).astype(int)
    return b64encode(np.union1d(times[:_FIRST_EDITS], times[spread]).astype("<u4").tobytes()).decode()


def marked_times(mark: str) -> np.ndarray:
    """Raises ValueError for what is no mark."""
    return np.frombuffer(b64decode(mark, validate=True), "<u4").astype(np.int64)


def _log_odds(ticks: np.ndarray, marked: np.ndarray, reach: int) -> float:
    """The evidence that `ticks` holds a share of the `marked` ones, against its meeting them by chance."""

    def edits_within(distance: int) -> np.ndarray:
        return np.searchsorted(ticks, marked + distance, "right") - np.searchsorted(ticks, marked - distance)

    if not (found := edits_within(0)).any():
        return 0
    near = edits_within(reach)
    # A time with no edit near it says nothing: that part of the history may have been left out.
    surprise = found[near > 0] * (2 * reach + 1) / near[near > 0]
    return np.log(1 - _SHARES_KEPT + _SHARES_KEPT * surprise).sum(axis=1).max()


def recognise(timeline: Timeline, marks: Mapping[str, str]) -> set[str]:
    """The names of the marked histories that share edits with the timeline."""
    if not marks:
        return set()
    times = np.sort(timeline.times)
    ticks, own_tick, known = cache(lambda tick: times // tick if tick > 1 else times), tick_of(times), set()
    for name, mark in marks.items():
        marked = marked_times(mark)
        tick = max(own_tick, tick_of(marked))
        # Scheduled jobs and imports meet at round times without being the same edits.
        marked = marked[marked % {1: 60, 60: 1800}[tick] > 0] if tick < DAY else marked
        shifted = (_distinct((marked + zone) // tick) for zone in _ZONES)
        if any(_log_odds(ticks(tick), own, _REACH[tick]) > _LEAST_LOG_ODDS for own in shifted):
            known.add(name)
    return known
