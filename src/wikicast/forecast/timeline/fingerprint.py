"""Recognising a history by the timing of its edits, whatever its names, row order, time zone or extent.

This keeps a pretrained model from being scored on a community that it was trained on. The method is
shingling, as in near-duplicate detection: a *shingle* is a few successive sessions, or active days, of one
editor, hashed by the intervals between them. A *fingerprint* is a sample of these hashes, each with the
number of the 30-day period that it began in, as base64. It holds no edit's time.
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
_FIRST_SHINGLES = 4  # so that a history is known from its first weeks
_MIN_MATCHES = 2
_MIN_SHARE = 0.03  # of the shingles that could match; a huge history meets a few by chance
_DIGEST_BITS = 48  # of a key. Above them is a bit for shingles of minutes, and then the period
_BLOCK_EDITS = 2_000_000


class _Shingles(NamedTuple):
    """Shingles, as parallel arrays."""

    keys: np.ndarray
    seconds: np.ndarray  # from the first visit to the last
    ends: np.ndarray


def _shingles_in(times: np.ndarray, editors: np.ndarray, by_minute: bool) -> _Shingles:
    """Hash each run of four sessions (`by_minute`), or of eight active days, which bare dates have too."""
    tick, pause, length = (60, 60, 4) if by_minute else (DAY, 0, 8)
    ticks = times // tick
    is_visit = np.append(True, (np.diff(ticks) > pause) | (np.diff(editors) != 0))
    ticks, editors = ticks[is_visit], editors[is_visit]
    firsts = np.flatnonzero(editors[: 1 - length] == editors[length - 1 :])
    visits = ticks[firsts + np.arange(length)[:, None]]
    gaps = np.diff(visits, axis=0)
    # Scheduled jobs, and people who come daily, keep the same rhythm in any community.
    is_distinctive = ((gaps + 2) % 60 > 4).all(axis=0) if by_minute else np.log2(gaps).sum(axis=0) >= 12
    visits, gaps = visits[:, is_distinctive], gaps[:, is_distinctive]
    # Time zones differ by half hours.
    digests = (visits[0] % 30 if by_minute else visits[0]).astype(np.uint64)
    for gap in gaps.astype(np.uint64):
        digests = (digests ^ (digests >> 29) ^ (gap << 20)) * np.uint64(0x9E3779B97F4A7C15)
    places = (2 * (visits[0] * tick // PERIOD) + by_minute).astype(np.uint64)
    keys = (places << _DIGEST_BITS) | (digests >> (64 - _DIGEST_BITS))
    return _Shingles(keys, (visits[-1] - visits[0]) * tick, visits[-1] * tick)


def _shingles(timeline: AnyTimeline, by_minute: bool) -> Iterator[_Shingles]:
    """Yield a timeline's shingles, a block of editors at a time."""
    for shard in timeline.shards():
        starts = shard.starts
        bounds = np.searchsorted(starts, np.arange(0, starts[-1], _BLOCK_EDITS))
        for first, stop in pairwise(np.union1d(bounds, [len(starts) - 1])):
            editors = np.repeat(np.arange(first, stop), np.diff(starts[first : stop + 1]))
            yield _shingles_in(shard.times[starts[first] : starts[stop]], editors, by_minute)


def _periods(keys: np.ndarray) -> np.ndarray:
    return (keys >> (_DIGEST_BITS + 1)).astype(np.int64)


def _sample(shingles: _Shingles, count: int, periods: int) -> _Shingles:
    """Keep the earliest shingles, and the `count` shortest in each group of `periods` periods."""
    keys, seconds, ends = shingles
    order = np.lexsort((keys, seconds, _periods(keys) // periods))
    groups = _periods(keys[order]) // periods
    ranks = np.arange(len(order)) - np.searchsorted(groups, groups)
    rows = np.union1d(order[ranks < count], np.lexsort((keys, ends))[:_FIRST_SHINGLES])
    return _Shingles(keys[rows], seconds[rows], ends[rows])


def fingerprint_of(timeline: AnyTimeline, count: int = PER_PERIOD, periods: int = 1) -> str:
    """Compute a timeline's fingerprint, from `count` shingles of each kind in every `periods` periods."""
    kept = []
    for by_minute in (False, True):
        # Whatever is sampled in the whole is sampled in its block too.
        blocks = [_sample(shingles, count, periods) for shingles in _shingles(timeline, by_minute)]
        kept.append(_sample(_Shingles(*map(np.concatenate, zip(*blocks, strict=True))), count, periods).keys)
    return b64encode(np.unique(np.concatenate(kept)).astype("<u8").tobytes()).decode()


def fingerprint_keys(fingerprint: str) -> np.ndarray:
    """Decode a fingerprint to its 64-bit keys. Raise ValueError for any other text."""
    return np.frombuffer(b64decode(fingerprint, validate=True), "<u8")


def fingerprint_periods(fingerprint: str, *, by_minute_only: bool = False) -> np.ndarray:
    """Return the number of the 30-day period that each of a fingerprint's shingles began in."""
    keys = fingerprint_keys(fingerprint)
    return _periods(keys[(keys >> _DIGEST_BITS) & 1 >= by_minute_only])


def recognise(timeline: AnyTimeline, fingerprints: Mapping[str, str]) -> set[str]:
    """Return the names of the fingerprinted histories that share edits with the timeline."""
    sampled = {name: fingerprint_keys(fingerprint) for name, fingerprint in fingerprints.items()}
    wanted = np.unique(np.concatenate([np.empty(0, np.uint64), *sampled.values()]))
    if not len(wanted):
        return set()
    is_found, covered = np.zeros(len(wanted), bool), set()
    for keys, _, _ in chain(_shingles(timeline, False), _shingles(timeline, True)):
        places = np.searchsorted(wanted, keys) % len(wanted)
        is_found[places[wanted[places] == keys]] = True
        covered.update(np.unique(_periods(keys)).tolist())
    return {
        name
        for name, keys in sampled.items()
        if is_found[np.searchsorted(wanted, keys)].sum()
        >= max(_MIN_MATCHES, _MIN_SHARE * np.isin(_periods(keys), list(covered)).sum())
    }
