"""What was to be expected of people whose first edit came after a cohort's date.

They had no record then. So each is matched with the people outside the cohort who arrived nearest in time,
whose edits are counted for equally long after their own first. Outcomes are drawn from the matches by a
smoothed Bayesian bootstrap (Rubin 1981), which allows for there being few of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wikicast.community.cohorts.hurdle import BLOCK_PEOPLE, DRAWS
from wikicast.community.cohorts.scores import evenly_spaced
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard

MIN_MATCHES = 10
_MATCHES, _MATCHES_PER_MEMBER, _ENOUGH_MATCHES, _MAX_POOL = 50, 3, 300, 2000
# The standard deviation of a lognormal factor. The busiest newcomer can outdo all the matches.
_SMOOTHING_SD = 0.7
_KEY_SPAN = 2**40  # seconds; longer than any history


class EarlyEdits:
    """Counts some people's edits in any period from their own first edit."""

    def __init__(self, timeline: AnyTimeline, editors: np.ndarray, longest: int) -> None:
        """Index the ascending `editors`' edits, up to `longest` seconds after their first."""
        keys = [np.empty(0, np.int64)]
        for shard, rows, own in by_shard(timeline, editors):
            for row, editor in zip(rows.tolist(), own.tolist(), strict=True):
                times = shard.times[shard.starts[editor] : shard.starts[editor + 1]]
                keys.append(row * _KEY_SPAN + times[times < times[0] + longest] - times[0])
        self._keys = np.concatenate(keys)

    def count(self, rows: np.ndarray, seconds: np.ndarray | int) -> np.ndarray:
        """Count the edits of the people at positions `rows` in their first `seconds`. Both broadcast."""
        origins = rows * _KEY_SPAN
        return np.searchsorted(self._keys, origins + seconds) - np.searchsorted(self._keys, origins)

    def came_back(self, rows: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Tell who edited again a day or more after their first edit, within their first `seconds`."""
        return self.count(rows, seconds) > self.count(rows, DAY)


class ArrivalMatches(NamedTuple):
    """The matches of each new member: positions `first` to `stop` in `pool`, which is in order of arrival."""

    pool: np.ndarray  # editors
    first: np.ndarray
    stop: np.ndarray
    seconds: np.ndarray  # from each member's first edit to the end of the period


def match_arrivals(
    first_edits: np.ndarray, members: np.ndarray, others: np.ndarray, stop: int, cutoff: int
) -> ArrivalMatches | None:
    """Match new `members` with `others`, who are followed up to `cutoff`. Returns None if those are too few.

    `first_edits` holds every editor's, and the members are followed up to `stop`. Times are Unix seconds.
    """
    arrived = first_edits[members]
    earliest, latest = np.searchsorted(first_edits[others], arrived[[0, -1]])
    wanted = max(_MATCHES, _MATCHES_PER_MEMBER * len(members))
    # A large cohort's matches must not reach far beyond its own period, since newcomers change over time.
    wanted = min(wanted, max(_ENOUGH_MATCHES, int(latest - earliest)), _MAX_POOL)
    pool = evenly_spaced(others[max(earliest - wanted, 0) : latest + wanted], 3 * _MAX_POOL)
    # Whoever arrived too late to be followed for as long as the member is no match.
    usable = np.searchsorted(first_edits[pool], arrived + cutoff - stop, side="right")
    if usable[0] < MIN_MATCHES:
        return None
    nearest = np.searchsorted(first_edits[pool], arrived)
    ends = np.minimum(np.maximum(nearest + wanted // 2, wanted), usable)
    return ArrivalMatches(pool, np.maximum(ends - wanted, 0), ends, stop - arrived)


def draw_arrivals(
    timeline: AnyTimeline, matches: ArrivalMatches, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the new members' possible edits, and whether they came back, as blocks of DRAWS x members."""
    early = EarlyEdits(timeline, matches.pool, int(matches.seconds.max()))
    # One running sum over all draws lets a single search pick every match.
    running = np.r_[0, np.cumsum(rng.standard_exponential(DRAWS * len(matches.pool)))]
    origins = len(matches.pool) * np.arange(DRAWS)[:, None]
    for at in range(0, len(matches.first), BLOCK_PEOPLE):
        first, stop, seconds = (values[at : at + BLOCK_PEOPLE] for values in matches[1:])
        picked = np.searchsorted(running, rng.uniform(running[origins + first], running[origins + stop]))
        rows = np.clip(picked - 1 - origins, first, stop - 1)
        factor = rng.lognormal(-(_SMOOTHING_SD**2) / 2, _SMOOTHING_SD, rows.shape)
        yield 1 + (early.count(rows, seconds) - 1) * factor, early.came_back(rows, seconds)
