"""The editors active in the year before a date, what they had done, and what they did next."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from wikicast.forecast.features.kernels import describe, positions_at
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.io import storage
from wikicast.io.files import StrPath
from wikicast.io.packed import Packed

ACTIVE_DAYS = 365
_BLOCK_EDITORS = 100_000


@storage.storable("forecast.Samples")
class Samples:
    end: int
    horizon_days: int
    days_observed: float  # from the community's first edit to `end`; negative before it
    editors: np.ndarray  # positions in the timeline, ascending
    features: np.ndarray  # columns x editors
    previous: np.ndarray  # edits in [end - horizon, end)
    future: np.ndarray  # edits in [end, end + horizon), as far as the timeline reaches

    def take(self, rows: np.ndarray) -> Self:
        fields = ("editors", "features", "previous", "future")
        return replace(self, **{name: getattr(self, name).take(rows, -1) for name in fields})

    def save(self, path: StrPath) -> None:
        """For `stored_population`."""
        packed: Any = Packed.of(self.features)
        storage.save(path, replace(self, features=packed))


class Population(NamedTuple):
    """The samples of one date, of which only those that are asked for are described."""

    future: np.ndarray
    describe: Callable[[np.ndarray], Samples]  # those at some rows


def edits_in(timeline: Timeline, start: int, stop: int, editors: np.ndarray | None = None) -> np.ndarray:
    """The edits in [start, stop) of `editors`, or of everyone."""
    return positions_at(timeline, stop, editors) - positions_at(timeline, start, editors)


def active_editors(timeline: Timeline, end: int) -> np.ndarray:
    """Everyone with an edit in [end - 365 days, end)."""
    start, (first, last) = end - ACTIVE_DAYS * DAY, timeline.spans.T
    editors = np.flatnonzero((first < end) & (last >= start))
    return editors[edits_in(timeline, start, end, editors) > 0]


def describe_editors(timeline: Timeline, editors: np.ndarray, end: int, horizon_days: int) -> Samples:
    return Samples(
        end=end,
        horizon_days=horizon_days,
        days_observed=(end - timeline.first) / DAY,
        editors=editors,
        features=describe(timeline, editors, end),
        previous=edits_in(timeline, end - horizon_days * DAY, end, editors),
        future=edits_in(timeline, end, end + horizon_days * DAY, editors),
    )


def draw_samples(timeline: Timeline, lag_days: int, horizon_days: int) -> Samples:
    """Describe all who were active, for an end `lag_days` before the cutoff."""
    end = timeline.cutoff - lag_days * DAY
    return describe_editors(timeline, active_editors(timeline, end), end, horizon_days)


def draw_blocks(timeline: Timeline, end: int, horizon_days: int) -> Iterator[Samples]:
    """The same, a block of editors at a time. There is at least one block."""
    editors = active_editors(timeline, end)
    for block in np.array_split(editors, len(editors) // _BLOCK_EDITORS + 1):
        yield describe_editors(timeline, block, end, horizon_days)


def draw_population(timeline: Timeline, lag_days: int, *, horizon_days: int) -> Population:
    end = timeline.cutoff - lag_days * DAY
    editors = active_editors(timeline, end)
    return Population(
        edits_in(timeline, end, end + horizon_days * DAY, editors),
        lambda rows: describe_editors(timeline, editors[rows], end, horizon_days),
    )


def stored_population(path: StrPath) -> Population:
    samples = storage.load(path, mapped=True)
    return Population(
        samples.future, lambda rows: replace(samples, features=samples.features.unpacked()).take(rows)
    )
