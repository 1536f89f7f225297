"""Samples: the editors active in the year before an end date, their features, and their later edits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from wikicast.forecast.features.compute import compute_features, positions_at
from wikicast.forecast.features.definition import COLUMNS
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.io import storage
from wikicast.io.files import StrPath, atomic
from wikicast.io.packed import Packed

ACTIVE_DAYS = 365
EDITORS_PER_BLOCK = 100_000


@storage.storable("forecast.Samples")
class Samples:
    """The features and targets of some editors at one end date."""

    end: int  # Unix seconds
    horizon_days: int
    days_observed: float  # from the community's first edit to `end`; negative before it
    editors: np.ndarray  # positions in the timeline, ascending
    features: np.ndarray  # columns x editors
    previous: np.ndarray  # edits in [end - horizon, end)
    future: np.ndarray  # edits in [end, end + horizon), as far as the timeline reaches

    def take(self, rows: np.ndarray) -> Self:
        """Select some of the editors by position."""
        fields = ("editors", "features", "previous", "future")
        return replace(self, **{name: getattr(self, name).take(rows, -1) for name in fields})


class LazySamples(NamedTuple):
    """The samples of one end date. Their targets are known, and features are produced only on request."""

    future: np.ndarray
    take: Callable[[np.ndarray], Samples]  # from row positions


# Gives a shard's samples at an end date so many days before its cutoff.
SampleSource = Callable[[Timeline, int], LazySamples]


def edits_in(timeline: Timeline, start: int, stop: int, editors: np.ndarray | None = None) -> np.ndarray:
    """Count the edits in [start, stop) of each of `editors`, or of every editor."""
    return positions_at(timeline, stop, editors) - positions_at(timeline, start, editors)


def active_editors(timeline: Timeline, end: int) -> np.ndarray:
    """Find the editors with an edit in [end - 365 days, end)."""
    start, (first, last) = end - ACTIVE_DAYS * DAY, timeline.spans.T
    editors = np.flatnonzero((first < end) & (last >= start))
    return editors[edits_in(timeline, start, end, editors) > 0]


def samples_of(timeline: Timeline, editors: np.ndarray, end: int, horizon_days: int) -> Samples:
    """Compute the features and targets of some editors at an end date."""
    return Samples(
        end=end,
        horizon_days=horizon_days,
        days_observed=(end - timeline.first) / DAY,
        editors=editors,
        features=compute_features(timeline, editors, end),
        previous=edits_in(timeline, end - horizon_days * DAY, end, editors),
        future=edits_in(timeline, end, end + horizon_days * DAY, editors),
    )


def draw_samples(timeline: Timeline, lag_days: int, horizon_days: int) -> Samples:
    """Compute the samples of all active editors, at an end date `lag_days` before the cutoff."""
    end = timeline.cutoff - lag_days * DAY
    return samples_of(timeline, active_editors(timeline, end), end, horizon_days)


def draw_blocks(timeline: Timeline, end: int, horizon_days: int) -> Iterator[Samples]:
    """Yield the samples of all active editors at `end`, in one or more blocks of bounded size."""
    editors = active_editors(timeline, end)
    for block in np.array_split(editors, len(editors) // EDITORS_PER_BLOCK + 1):
        yield samples_of(timeline, block, end, horizon_days)


def save_samples(folder: StrPath, timeline: Timeline, lags: Sequence[int], horizon_days: int) -> None:
    """Cache the samples at several lags, one compressed file each, for `sample_source`."""
    with atomic(folder) as draft:
        for lag in lags:
            samples = draw_samples(timeline, lag, horizon_days)
            packed: Any = Packed.of([samples.features.ravel()])  # as one row, since it is read whole
            storage.save(draft / f"{lag}.npz", replace(samples, features=packed))


def sample_source(horizon_days: int, cache_folders: Sequence[StrPath] = ()) -> SampleSource:
    """Make a source that reads samples from the folders of `save_samples`, and computes any others.

    The cache is keyed by lag alone, so it is only for a timeline of one shard.
    """
    cached = {int(path.stem): path for folder in cache_folders for path in Path(folder).glob("*.npz")}

    def source(shard: Timeline, lag_days: int) -> LazySamples:
        if lag_days in cached:
            saved = storage.load(cached[lag_days], mapped=True)
            shape = (len(COLUMNS), len(saved.editors))
            return LazySamples(
                saved.future,
                lambda rows: replace(saved, features=saved.features[0].reshape(shape)).take(rows),
            )
        end = shard.cutoff - lag_days * DAY
        editors = active_editors(shard, end)
        return LazySamples(
            edits_in(shard, end, end + horizon_days * DAY, editors),
            lambda rows: samples_of(shard, editors[rows], end, horizon_days),
        )

    return source
