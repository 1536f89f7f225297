"""Small LightGBM boosters with random hyperparameters."""

from typing import Any

import lightgbm
import numpy as np

from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members import Trained, cross_fit, fitting_rows
from wikicast.forecast.members.predictors import Forest
from wikicast.forecast.members.tree_kernels import LEAF

_FIXED = {
    "objective": "l2",
    "max_bin": 63,
    "extra_trees": True,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "feature_pre_filter": False,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_FEWEST_ROWS = 10  # LightGBM fails on an empty bag


def as_forest(trees: list[dict[str, Any]], bin_rows: np.ndarray) -> Forest:
    """Convert the `tree_structure`s of a booster that was trained on those rows of the bins."""
    roots: list[int] = []
    nodes: list[tuple[int, int, int, float]] = []
    for tree in trees:
        roots.append(len(nodes))
        queue = [tree]
        for node in queue:
            if "split_feature" in node:
                nodes.append((bin_rows[node["split_feature"]], int(node["threshold"]), len(queue), 0))
                queue += [node["left_child"], node["right_child"]]
            else:
                nodes.append((LEAF, 0, 0, node["leaf_value"]))
    columns = zip(zip(*nodes, strict=True), (np.int16, np.uint8, np.uint32, np.float32), strict=True)
    return Forest(np.array(roots, np.int64), *(np.array(values, kind) for values, kind in columns))


def boost(
    bins: np.ndarray, bin_rows: np.ndarray, target: np.ndarray, weight: np.ndarray, parameters: dict[str, Any]
) -> Forest:
    """Fit to `bins`, which are the rows `bin_rows` of the whole."""
    if len(target) < _FEWEST_ROWS or not len(bins):
        start = np.average(target, weights=weight) if parameters.get("boost_from_average", True) else 0
        return as_forest([{"leaf_value": start}], bin_rows)
    data = lightgbm.Dataset(bins.T.astype(np.float32), target, weight=weight)
    trees = lightgbm.train(_FIXED | parameters, data).dump_model()["tree_info"]
    return as_forest([tree["tree_structure"] for tree in trees], bin_rows)


def train(matrix: Matrix, rng: np.random.Generator) -> Trained:
    rows = fitting_rows(matrix, rng)
    # More data bears larger trees and longer steps.
    room = max(1, len(rows) / 30_000) ** 0.5
    drawn: dict[str, Any] = {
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
