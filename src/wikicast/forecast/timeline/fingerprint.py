"""Recognising a history by the rhythm of its edits, whatever its names, order, time zone or extent.

A run is a few successive visits by one editor. A mark holds one-way digests of some runs, each with the
number of the period that it began in. It holds no edit's time.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline

PERIOD = 30 * DAY
PER_PERIOD = 4
_FIRST_RUNS = 4  # so that a history is known from its first weeks
_FEWEST_MATCHES = 2
_LEAST_SHARE = 0.03  # of the runs that could match; a huge history meets a few by chance
_DIGEST_BITS = 48  # of a key. Above them is a bit for runs of minutes, and then the period
_BLOCK_EDITS = 2_000_000


class _Runs(NamedTuple):
    keys: np.ndarray
    seconds: np.ndarray  # from the first visit to the last
    ends: np.ndarray


def _runs_in(times: np.ndarray, editors: np.ndarray, by_minute: bool) -> _Runs:
    """Visits are sessions, to the minute; or days, which an export without a clock still has."""
    tick, pause, length = (60, 60, 4) if by_minute else (DAY, 0, 8)
    ticks = times // tick
    is_visit = np.append(True, (np.diff(ticks) > pause) | (np.diff(editors) != 0))
    ticks, editors = ticks[is_visit], editors[is_visit]
    firsts = np.flatnonzero(editors[: 1 - length] == editors[length - 1 :])
    visits = ticks[firsts + np.arange(length)[:, None]]
    gaps = np.diff(visits, axis=0)
    # Scheduled jobs, and people who come daily, keep the same rhythm in any community.
    is_telling = ((gaps + 2) % 60 > 4).all(axis=0) if by_minute else np.log2(gaps).sum(axis=0) >= 12
    visits, gaps = visits[:, is_telling], gaps[:, is_telling]
    # Time zones differ by half hours.
    digests = (visits[0] % 30 if by_minute else visits[0]).astype(np.uint64)
    for gap in gaps.astype(np.uint64):
        digests = (digests ^ (digests >> 29) ^ (gap << 20)) * np.uint64(0x9E3779B97F4A7C15)
    places = (2 * (visits[0] * tick // PERIOD) + by_minute).astype(np.uint64)
    keys = (places << _DIGEST_BITS) | (digests >> (64 - _DIGEST_BITS))
    return _Runs(keys, (visits[-1] - visits[0]) * tick, visits[-1] * tick)


def _runs(timeline: AnyTimeline, by_minute: bool) -> Iterator[_Runs]:
    for shard in timeline.shards():
        starts = shard.starts
        bounds = np.searchsorted(starts, np.arange(0, starts[-1], _BLOCK_EDITS))
        for first, stop in pairwise(np.union1d(bounds, [len(starts) - 1])):
            editors = np.repeat(np.arange(first, stop), np.diff(starts[first : stop + 1]))
            yield _runs_in(shard.times[starts[first] : starts[stop]], editors, by_minute)


def _periods(keys: np.ndarray) -> np.ndarray:
    return (keys >> (_DIGEST_BITS + 1)).astype(np.int64)


def _marked(runs: _Runs, count: int, periods: int) -> _Runs:
    keys, seconds, ends = runs
    order = np.lexsort((keys, seconds, _periods(keys) // periods))
    groups = _periods(keys[order]) // periods
    ranks = np.arange(len(order)) - np.searchsorted(groups, groups)
    rows = np.union1d(order[ranks < count], np.lexsort((keys, ends))[:_FIRST_RUNS])
    return _Runs(keys[rows], seconds[rows], ends[rows])


def fingerprint_of(timeline: AnyTimeline, count: int = PER_PERIOD, periods: int = 1) -> str:
    """Of each kind of run: the first few, and the `count` quickest in every so many `periods`."""
    kept = []
    for by_minute in (False, True):
        # Whatever is marked in the whole is marked in its block too.
        blocks = [_marked(runs, count, periods) for runs in _runs(timeline, by_minute)]
        kept.append(_marked(_Runs(*map(np.concatenate, zip(*blocks, strict=True))), count, periods).keys)
    return b64encode(np.unique(np.concatenate(kept)).astype("<u8").tobytes()).decode()


def marked_keys(mark: str) -> np.ndarray:
    """Raises ValueError for what is no mark."""
    return np.frombuffer(b64decode(mark, validate=True), "<u8")


def marked_periods(mark: str, *, by_minute_only: bool = False) -> np.ndarray:
    """The period that each marked run began in."""
    keys = marked_keys(mark)
    return _periods(keys[(keys >> _DIGEST_BITS) & 1 >= by_minute_only])


def recognise(timeline: AnyTimeline, marks: Mapping[str, str]) -> set[str]:
    """The names of the marked histories that share edits with the timeline."""
    marked = {name: marked_keys(mark) for name, mark in marks.items()}
    wanted = np.unique(np.concatenate([np.empty(0, np.uint64), *marked.values()]))
    if not len(wanted):
        return set()
    is_found, covered = np.zeros(len(wanted), bool), set()
    for keys, _, _ in chain(_runs(timeline, False), _runs(timeline, True)):
        places = np.searchsorted(wanted, keys) % len(wanted)
        is_found[places[wanted[places] == keys]] = True
        covered.update(np.unique(_periods(keys)).tolist())
    return {
        name
        for name, keys in marked.items()
        if is_found[np.searchsorted(wanted, keys)].sum()
        >= max(_FEWEST_MATCHES, _LEAST_SHARE * np.isin(_periods(keys), list(covered)).sum())
    }
