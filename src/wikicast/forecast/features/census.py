"""Numbering the samples of a fit, and drawing from them, without holding a list of them all.

A sample's number counts through the quitters and then the stayers; within each, through the offsets, and
within an offset through the editors. So no number depends on how the editors are sharded.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from wikicast.forecast.features.samples import Population, Samples
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.storage import storable

_BLOCK = 1_000_000

PopulationAt = Callable[[Timeline, int], Population]  # of a shard, at a lag


def some_of(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` of range(count), at random and ascending."""
    if count <= most:
        return np.arange(count)
    firsts = np.arange(0, count, _BLOCK)
    sizes = np.diff(firsts, append=count)
    blocks = zip(firsts, sizes, rng.multivariate_hypergeometric(sizes, most), strict=True)
    return np.concatenate([first + np.sort(rng.choice(size, taken, False)) for first, size, taken in blocks])


def thinned(numbers: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return numbers[some_of(len(numbers), most, rng)]


@storable("forecast.Census")
class SampleIndex:
    lags: list[int]
    counts: np.ndarray  # (quitters, stayers) x offsets x shards

    @classmethod
    def of(cls, shards: Iterable[Timeline], lags: Sequence[int], population_at: PopulationAt) -> Self:
        counts = [
            [np.bincount(population_at(shard, lag).future > 0, minlength=2) for lag in lags]
            for shard in shards
        ]
        return cls(list(lags), np.transpose(counts))

    @property
    def quitters(self) -> int:
        return int(self.counts[0].sum())

    @property
    def stayers(self) -> int:
        return int(self.counts[1].sum())

    def rows(self, numbers: np.ndarray, shard: int, offset: int, future: np.ndarray) -> np.ndarray:
        """Where those of the ascending `numbers` that are in one population lie in it."""
        stops = np.cumsum(self.counts).reshape(self.counts.shape)[:, offset, shard]
        is_drawn = np.zeros(len(future), bool)
        for stop, is_of_kind in zip(stops, (future == 0, future > 0), strict=True):
            rows = np.flatnonzero(is_of_kind)
            start = stop - len(rows)
            is_drawn[rows[numbers[slice(*np.searchsorted(numbers, [start, stop]))] - start]] = True
        return np.flatnonzero(is_drawn)

    def samples(
        self, numbers: np.ndarray, shards: Iterable[Timeline], population_at: PopulationAt
    ) -> Iterator[Samples]:
        for number, shard in enumerate(shards):
            for offset, lag in enumerate(self.lags):
                population = population_at(shard, lag)
                yield population.describe(self.rows(numbers, number, offset, population.future))
