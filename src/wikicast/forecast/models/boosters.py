"""Small LightGBM boosters with random hyperparameters."""

from typing import Any

import lightgbm
import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import Trained, cross_fit, fitting_rows
from wikicast.forecast.models.forest import LEAF, BinnedForest
from wikicast.stats.trees import LIGHTGBM_OPTIONS, Tree, lightgbm_trees

_FIXED = LIGHTGBM_OPTIONS | {
    "objective": "l2",
    "extra_trees": True,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
}
_FEWEST_ROWS = 10  # LightGBM fails on an empty bag


def as_forest(trees: list[Tree], bin_rows: np.ndarray) -> BinnedForest:
    """Convert the trees of a booster that was trained on those rows of the bins."""
    feature, threshold, left, right, value = np.hstack([tree[1:] for tree in trees])
    is_leaf = left == right
    return BinnedForest(
        np.cumsum([0, *(len(tree.value) for tree in trees[:-1])]),
        np.append(bin_rows, LEAF)[np.where(is_leaf, -1, feature).astype(int)].astype(np.int16),
        threshold.astype(np.uint8),
        np.where(is_leaf, 0, left).astype(np.uint32),
        value.astype(np.float32),
    )


def boost(
    bins: np.ndarray, bin_rows: np.ndarray, target: np.ndarray, weight: np.ndarray, parameters: dict[str, Any]
) -> BinnedForest:
    """Fit to `bins`, which are the rows `bin_rows` of the whole."""
    if len(target) < _FEWEST_ROWS or not len(bins):
        start = np.average(target, weights=weight) if parameters.get("boost_from_average", True) else 0
        return as_forest([Tree(0, *np.array([[0], [0], [0], [0], [start]]))], bin_rows)
    data = lightgbm.Dataset(bins.T.astype(np.float32), target, weight=weight)
    return as_forest(lightgbm_trees(lightgbm.train(_FIXED | parameters, data)), bin_rows)


def train(matrix: TrainingMatrix, rng: np.random.Generator) -> Trained:
    rows = fitting_rows(matrix, rng)
    # More data bears larger trees and longer steps.
    room = max(1, len(rows) / 30_000) ** 0.5
    drawn: dict[str, float | str] = {
        "num_iterations": 80,
        "learning_rate": round(
            rng.uniform(0.01, 0.03) * room if matrix.has_prior else rng.uniform(0.04, 0.08), 4
        ),
        "num_leaves": round(rng.uniform(4, 12) * room),
        "min_data_in_leaf": int(rng.integers(20, 80)),
        "feature_fraction": round(rng.uniform(0.4, 0.8), 2),
        "seed": int(rng.integers(2**31)),
    }
    half_life = round(6 * 4 ** rng.random(), 1)
    bin_rows = np.sort(rng.permutation(len(matrix.bins))[: (len(matrix.bins) + 1) // 2])
    bins, weight = matrix.bins[np.ix_(bin_rows, rows)], matrix.recency(half_life)[rows]
    missed = (matrix.target - matrix.level)[rows]
    parameters = drawn | {"boost_from_average": not matrix.has_prior}
    forest, held_out = cross_fit(
        matrix, rows, lambda part: boost(bins[:, part], bin_rows, missed[part], weight[part], parameters)
    )
    return Trained(forest, held_out, drawn | {"half_life": half_life})
