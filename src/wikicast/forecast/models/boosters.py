"""Small gradient-boosted models (LightGBM) with random hyperparameters."""

from typing import Any

import lightgbm
import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import Hyperparameters, TrainingResult, cross_fit, fitting_rows
from wikicast.forecast.models.forest import LEAF, BinnedForest
from wikicast.stats.trees import LIGHTGBM_OPTIONS, TreeArrays, lightgbm_trees

_FIXED = LIGHTGBM_OPTIONS | {
    "objective": "l2",
    "extra_trees": True,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
}
_MIN_ROWS = 10  # LightGBM fails on an empty bag


def as_forest(trees: list[TreeArrays], used_features: np.ndarray) -> BinnedForest:
    """Convert the trees of a booster that was trained on the binned features at `used_features`."""
    feature, threshold, left, right, value = np.hstack([tree[1:] for tree in trees])
    is_leaf = left == right
    return BinnedForest(
        roots=np.cumsum([0, *(len(tree.value) for tree in trees[:-1])]),
        feature=np.append(used_features, LEAF)[np.where(is_leaf, -1, feature).astype(int)].astype(np.int16),
        cut=threshold.astype(np.uint8),
        child=np.where(is_leaf, 0, left).astype(np.uint32),
        value=value.astype(np.float32),
    )


def fit_booster(
    bins: np.ndarray,
    used_features: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    parameters: dict[str, Any],
) -> BinnedForest:
    """Fit LightGBM to `bins` (features x rows), which holds the binned features at `used_features`."""
    if len(target) < _MIN_ROWS or not len(bins):
        constant = np.average(target, weights=weight) if parameters.get("boost_from_average", True) else 0
        return as_forest([TreeArrays(0, *np.array([[0], [0], [0], [0], [constant]]))], used_features)
    data = lightgbm.Dataset(bins.T.astype(np.float32), target, weight=weight)
    return as_forest(lightgbm_trees(lightgbm.train(_FIXED | parameters, data)), used_features)


def train(matrix: TrainingMatrix, rng: np.random.Generator) -> TrainingResult:
    """Cross-fit one booster to the prior's residuals, on a random half of the features."""
    rows = fitting_rows(matrix, rng)
    # More data supports larger trees and a higher learning rate.
    capacity = max(1, len(rows) / 30_000) ** 0.5
    learning_rate = rng.uniform(0.01, 0.03) * capacity if matrix.has_prior else rng.uniform(0.04, 0.08)
    hyperparameters: Hyperparameters = {
        "num_iterations": 80,
        "learning_rate": round(learning_rate, 4),
        "num_leaves": round(rng.uniform(4, 12) * capacity),
        "min_data_in_leaf": int(rng.integers(20, 80)),
        "feature_fraction": round(rng.uniform(0.4, 0.8), 2),
        "seed": int(rng.integers(2**31)),
    }
    half_life = round(6 * 4 ** rng.random(), 1)
    used = np.sort(rng.permutation(len(matrix.bins))[: (len(matrix.bins) + 1) // 2])
    bins, weight = matrix.bins[np.ix_(used, rows)], matrix.recency_weights(half_life)[rows]
    residual = (matrix.target - matrix.prior_forecast)[rows]
    parameters = hyperparameters | {"boost_from_average": not matrix.has_prior}
    forest, held_out = cross_fit(
        matrix, rows, lambda part: fit_booster(bins[:, part], used, residual[part], weight[part], parameters)
    )
    return TrainingResult(forest, held_out, hyperparameters | {"half_life": half_life})
