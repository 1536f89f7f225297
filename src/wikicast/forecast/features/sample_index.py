"""Number the samples of a fit, so that they can be subsampled without holding them all in memory.

Sample ids count through the quitters (no edit in the horizon) and then the stayers; within each class,
through the offsets; and within an offset, through the editors. So no id depends on the number of shards.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from wikicast.forecast.features.samples import Samples, SampleSource
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.storage import storable

IDS_PER_BLOCK = 1_000_000
STATISTICS_ROWS = 200_000  # enough samples to estimate the features' distributions


def random_subset(count: int, max_size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most `max_size` of range(count) without replacement, ascending, one block at a time."""
    if count <= max_size:
        return np.arange(count)
    firsts = np.arange(0, count, IDS_PER_BLOCK)
    sizes = np.diff(firsts, append=count)
    blocks = zip(firsts, sizes, rng.multivariate_hypergeometric(sizes, max_size), strict=True)
    return np.concatenate([first + np.sort(rng.choice(size, taken, False)) for first, size, taken in blocks])


def subsample(values: np.ndarray, max_size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most `max_size` of the values without replacement, keeping their order."""
    return values[random_subset(len(values), max_size, rng)]


@storable("forecast.Census")
class SampleIndex:
    """The number of samples in each class, offset and shard, from which any sample id can be located."""

    lags: list[int]  # days from each offset's end date to the timeline's cutoff
    counts: np.ndarray  # (quitters, stayers) x offsets x shards

    @classmethod
    def count(cls, shards: Iterable[Timeline], lags: Sequence[int], source: SampleSource) -> Self:
        """Count the samples of every shard. No feature is computed."""
        counts = [
            [np.bincount(source(shard, lag).future > 0, minlength=2) for lag in lags] for shard in shards
        ]
        return cls(list(lags), np.transpose(counts))

    @property
    def quitters(self) -> int:
        """The number of samples with no edit in the horizon."""
        return int(self.counts[0].sum())

    @property
    def stayers(self) -> int:
        """The number of samples with an edit in the horizon."""
        return int(self.counts[1].sum())

    def rows(self, ids: np.ndarray, shard: int, offset: int, future: np.ndarray) -> np.ndarray:
        """Find which rows of one shard's samples at one offset are among the ascending `ids`.

        `future` holds the targets of all those samples.
        """
        stops = np.cumsum(self.counts).reshape(self.counts.shape)[:, offset, shard]
        is_selected = np.zeros(len(future), bool)
        for stop, is_in_class in zip(stops, (future == 0, future > 0), strict=True):
            rows = np.flatnonzero(is_in_class)
            start = stop - len(rows)
            own_ids = ids[slice(*np.searchsorted(ids, [start, stop]))]
            is_selected[rows[own_ids - start]] = True
        return np.flatnonzero(is_selected)

    def samples(self, ids: np.ndarray, shards: Iterable[Timeline], source: SampleSource) -> Iterator[Samples]:
        """Yield the samples with these ids, shard by shard and offset by offset."""
        for number, shard in enumerate(shards):
            for offset, lag in enumerate(self.lags):
                lazy = source(shard, lag)
                yield lazy.take(self.rows(ids, number, offset, lazy.future))
