"""The baseline that a forecast is compared with: one tuned LightGBM model on Herring's features."""

import numpy as np

from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import EncodedSamples, with_prior
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.forest import BinnedForest
from wikicast.io.packed import stacked
from wikicast.io.storage import Mapped, storable

# The hyperparameters that did best over many communities.
TUNED_LIGHTGBM = {
    "num_iterations": 150,
    "learning_rate": 0.03,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.3,
}
_MAX_ROWS = 1_000_000


@storable("forecast.Baseline")
class LightGBMBaseline(Mapped):
    """The baseline model of one cutoff."""

    cutoff: int
    forest: BinnedForest | None  # None if there was nothing to train on

    def edits(self, inputs: EncodedSamples) -> np.ndarray:
        """Predict each row's edits without the prior, or NaN if there is no model."""
        if not self.forest:
            return np.full(len(inputs), np.nan)
        log_edits = self.forest.predict(with_prior(inputs.bins, inputs.log_features, prior=None))
        return np.expm1(np.maximum(log_edits, 0))


def train_baseline(matrix: TrainingMatrix, seed: int) -> LightGBMBaseline:
    """Train the baseline on the same samples as the forecast, or on a million of them."""
    from wikicast.forecast.models.boosters import fit_booster

    if not len(matrix):
        return LightGBMBaseline(matrix.cutoff, None)
    used = np.flatnonzero(np.isin(matrix.encoder.columns, COLUMNS[:PUBLISHED_COUNT]))
    data, rows = matrix.all_rows or matrix, slice(None, None, matrix.samples // _MAX_ROWS + 1)
    target = data.target[rows]
    bins = stacked((data.bins[at][rows] for at in used.tolist()), (len(used), len(target)), "uint8")
    forest = fit_booster(bins, used, target, np.ones(len(target)), TUNED_LIGHTGBM | {"seed": seed})
    return LightGBMBaseline(matrix.cutoff, forest)
