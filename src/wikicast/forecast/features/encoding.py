"""Encode samples for the models: features binned to bytes, log-scale features, and the prior's forecast."""

from dataclasses import dataclass

import numpy as np

from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.log_features import log_scale
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.prior.network import Prior
from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel
from wikicast.stats.links import softplus

EDGES = 255


@dataclass(frozen=True)
class EncodedSamples:
    """The input of every base model. The models learn the residual of the prior, which is 0 without one."""

    bins: np.ndarray  # the encoder's columns x rows, uint8
    log_features: np.ndarray  # LOG_FEATURES x rows
    prior_logit: np.ndarray  # the prior's output before the softplus
    prior_forecast: np.ndarray  # of log1p(edits)

    def __len__(self) -> int:
        return len(self.prior_forecast)

    def take(self, rows: np.ndarray) -> "EncodedSamples":
        """Select rows by position."""
        return EncodedSamples(
            bins=self.bins.take(rows, 1),
            log_features=self.log_features.take(rows, 1),
            prior_logit=self.prior_logit[rows],
            prior_forecast=self.prior_forecast[rows],
        )


def with_prior(bins: np.ndarray, log_features: np.ndarray, prior: Prior | None) -> EncodedSamples:
    """Complete the encoded features with the prior's forecast."""
    if not prior:
        zeros = np.zeros(log_features.shape[1], np.float32)
        return EncodedSamples(bins, log_features, zeros, zeros)
    logit = prior.network.logit(log_features)
    return EncodedSamples(bins, log_features, logit, softplus(logit.astype(float)).astype(np.float32))


def find_edges(values: np.ndarray) -> np.ndarray:
    """Find a feature's EDGES ascending bin edges, padded with infinity.

    A value's bin is the number of edges under it.
    """
    distinct, counts = np.unique(values, return_counts=True)
    after = np.arange(len(distinct) - 1)
    if len(after) > EDGES:
        # Half are quantiles of the rows and half of the distinct values, or busy editors would share a bin.
        by_rows = np.searchsorted(np.cumsum(counts), np.linspace(0, len(values), EDGES // 2 + 2)[1:-1])
        by_rows = np.unique(np.minimum(by_rows, after[-1]))
        after = np.union1d(by_rows, np.linspace(0, after[-1], EDGES - len(by_rows)).astype(int))
    edges = np.full(EDGES, np.inf)
    edges[: len(after)] = (distinct[after].astype(float) + distinct[after + 1]) / 2
    return edges


@inplace_kernel
def _fill_bins(
    bins: np.ndarray,
    features: np.ndarray,
    keys: np.ndarray,
    positions: np.ndarray,
    cuts: np.ndarray,
    table_ends: np.ndarray,
    table: np.ndarray,
) -> None:
    """Look up a bin at or just under a value's own by its leading 16 bits, and step up from there."""
    for column in range(len(positions)):
        first, row = np.uint64(0), positions[column]
        for code in range(cuts.shape[1]):
            for key in range(first, table_ends[column, code]):
                table[key] = code
            first = table_ends[column, code]
        for at in range(np.uint64(bins.shape[1])):
            value, found = features[row, at], np.uint64(table[keys[row, at] >> np.uint32(16)])
            found += np.uint64(cuts[column, found] < value)  # the usual step, with no branch to mispredict
            while cuts[column, found] < value:
                found += np.uint64(1)
            bins[column, at] = found


def bin_features(features: np.ndarray, positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Bin the rows of `features` at `positions`, each with its row of `edges`, as np.searchsorted would."""
    features, bins = frozen(features), np.empty((len(positions), features.shape[1]), np.uint8)
    cuts = np.column_stack([edges, np.full(len(edges), np.inf)])
    # Each bin's part of the table ends at its edge's leading bits. Negative values start from bin 0.
    table_ends = np.maximum((cuts.astype(np.float32).view(np.int32) >> 16) + 1, 0).astype(np.uint64)
    table = np.zeros(2**16, np.uint8)
    _fill_bins(bins, features, features.view(np.uint32), frozen(positions), cuts, table_ends, table)
    return bins


@storable("forecast.Encoder")
class FeatureEncoder:
    """The fitted transformation from samples to the models' input."""

    columns: list[str]  # the features that varied in training
    edges: np.ndarray  # columns x EDGES
    prior: Prior | None

    def encode(self, samples: Samples) -> EncodedSamples:
        """Bin the features, take their logs, and apply the prior."""
        positions = np.array([POSITION[column] for column in self.columns], np.int64)
        bins = bin_features(samples.features, positions, self.edges)
        return with_prior(bins, log_scale(samples), self.prior)
