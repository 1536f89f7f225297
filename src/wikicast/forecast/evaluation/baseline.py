"""One tuned LightGBM model, which a forecast has to beat."""

import numpy as np

from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import Inputs
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.forest import BinnedForest
from wikicast.io.packed import stacked
from wikicast.io.storage import Mapped, storable

# Settings that did best over many communities, on Herring's features.
TUNED_LIGHTGBM = {
    "num_iterations": 150,
    "learning_rate": 0.03,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.3,
}
_MOST_ROWS = 1_000_000


@storable("forecast.Baseline")
class Baseline(Mapped):
    cutoff: int
    forest: BinnedForest | None  # None with nothing to train on

    def edits(self, inputs: Inputs) -> np.ndarray:
        if not self.forest:
            return np.full(len(inputs), np.nan)
        without_prior = Inputs(inputs.bins, inputs.smooth, *np.zeros((2, len(inputs)), np.float32))
        return np.expm1(np.maximum(self.forest.predict(without_prior), 0))


def train_baseline(matrix: TrainingMatrix, seed: int) -> Baseline:
    from wikicast.forecast.models.boosters import boost

    if not len(matrix):
        return Baseline(matrix.cutoff, None)
    bin_rows = np.flatnonzero(np.isin(matrix.encoder.columns, COLUMNS[:PUBLISHED_COUNT]))
    known, rows = matrix.all_rows or matrix, slice(None, None, matrix.samples // _MOST_ROWS + 1)
    target = known.target[rows]
    bins = stacked((known.bins[at][rows] for at in bin_rows.tolist()), (len(bin_rows), len(target)), "uint8")
    forest = boost(bins, bin_rows, target, np.ones(len(target)), TUNED_LIGHTGBM | {"seed": seed})
    return Baseline(matrix.cutoff, forest)
