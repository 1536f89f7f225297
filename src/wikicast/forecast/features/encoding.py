"""Features as members read them: binned to bytes, on a log scale, and through the prior."""

from dataclasses import dataclass

import numpy as np

from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.features.smooth_inputs import smooth_inputs
from wikicast.forecast.prior.network import Prior
from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, kernel
from wikicast.stats.links import softplus

EDGES = 255


@dataclass(frozen=True)
class Inputs:
    bins: np.ndarray  # the encoder's columns x rows
    smooth: np.ndarray  # smooth inputs x rows
    logit: np.ndarray  # the prior's, or zero
    level: np.ndarray  # the prior's forecast of log1p(edits), or zero; members learn what it misses

    def __len__(self) -> int:
        return len(self.level)

    def take(self, rows: np.ndarray) -> "Inputs":
        return Inputs(self.bins.take(rows, 1), self.smooth.take(rows, 1), self.logit[rows], self.level[rows])


def with_prior(bins: np.ndarray, smooth: np.ndarray, prior: Prior | None) -> Inputs:
    logit = prior.network.logit(smooth) if prior else np.zeros(smooth.shape[1], np.float32)
    return Inputs(bins, smooth, logit, softplus(logit.astype(float)).astype(np.float32) if prior else logit)


def find_edges(values: np.ndarray) -> np.ndarray:
    """EDGES ascending cuts, padded with infinity. A value's bin is the number of cuts under it."""
    distinct, counts = np.unique(values, return_counts=True)
    after = np.arange(len(distinct) - 1)
    if len(after) > EDGES:
        # Half the cuts follow the rows and half the distinct values, or the busy few would share one bin.
        by_rows = np.searchsorted(np.cumsum(counts), np.linspace(0, len(values), EDGES // 2 + 2)[1:-1])
        by_rows = np.unique(np.minimum(by_rows, after[-1]))
        after = np.union1d(by_rows, np.linspace(0, after[-1], EDGES - len(by_rows)).astype(int))
    edges = np.full(EDGES, np.inf)
    edges[: len(after)] = (distinct[after].astype(float) + distinct[after + 1]) / 2
    return edges


@kernel
def _bin(features: np.ndarray, positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A value's leading bits look up a bin at or just under its own, and it steps up from there."""
    bins = np.empty((len(positions), features.shape[1]), np.uint8)
    table, cuts = np.zeros(2**16, np.uint8), np.full(EDGES + 1, np.inf)  # negative values start from bin 0
    for column in range(len(positions)):
        cuts[:EDGES], first = edges[column], 0
        for code, key in enumerate(cuts.astype(np.float32).view(np.int32) >> 16):
            table[first : max(key + 1, 0)], first = code, max(key + 1, 0)
        values, out = features[positions[column]], bins[column]
        keys = values.view(np.uint32)
        for at in range(np.uint64(len(values))):
            value, found = values[at], np.uint64(table[keys[at] >> np.uint32(16)])
            found += np.uint64(cuts[found] < value)  # the usual step, with no branch to mispredict
            while cuts[found] < value:
                found += np.uint64(1)
            out[at] = found
    return bins


def bin_features(features: np.ndarray, positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The bins of the features at `positions`, each of which has a row of `edges`."""
    return _bin(*map(frozen, (features, positions, edges)))


@storable("forecast.Encoder")
class Encoder:
    columns: list[str]  # the features that varied in training
    edges: np.ndarray  # columns x EDGES
    prior: Prior | None

    def encode(self, samples: Samples) -> Inputs:
        positions = np.array([POSITION[column] for column in self.columns], np.int64)
        bins = bin_features(samples.features, positions, self.edges)
        return with_prior(bins, smooth_inputs(samples), self.prior)
