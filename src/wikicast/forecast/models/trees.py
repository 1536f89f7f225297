"""Regression trees, each with its own random hyperparameters and bag, as in Herring (2011)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import TrainingResult
from wikicast.forecast.models.forest import BinnedForest
from wikicast.forecast.models.tree_kernels import draw_bag, grow_tree

# The probability of each strength of tree, and the most features that it may try at a node.
STRENGTHS = {"weak": (0.65, 10), "medium": (0.25, 50), "strong": (0.10, None)}
_RESIDUAL_SHIFT = np.float32(16)  # the kernel needs a target in [0, 32)


class TreeParameters(NamedTuple):
    """The random hyperparameters of one tree."""

    strength: str
    features_per_node: int
    bag_size: int
    node_size: int  # a node with no more rows than this is not split
    seed: int


def draw_parameters(rows: int, columns: int, rng: np.random.Generator) -> TreeParameters:
    """Draw a tree's hyperparameters from the published distributions."""
    strength = str(rng.choice(list(STRENGTHS), p=[probability for probability, _ in STRENGTHS.values()]))
    max_features = min(STRENGTHS[strength][1] or columns, columns)
    bag_size = max(1, round(rows * rng.uniform(0.01, 0.5)))
    return TreeParameters(
        strength=strength,
        features_per_node=int(rng.integers(1, max(max_features, 1) + 1)),
        bag_size=bag_size,
        node_size=max(1, min(round(rng.uniform(bag_size / 500_000, bag_size / 50)), bag_size - 1)),
        seed=int(rng.integers(2**63)),
    )


def grow(bins: np.ndarray, target: np.ndarray, bag: np.ndarray, parameters: TreeParameters) -> BinnedForest:
    """Grow one tree on the rows `bag` of `bins` (features x rows)."""
    nodes = grow_tree(
        bins, target, bag, parameters.features_per_node, parameters.node_size, parameters.seed // 2
    )
    return BinnedForest(np.zeros(1, np.int64), *nodes)


def _training_editors(matrix: TrainingMatrix, rng: np.random.Generator) -> np.ndarray:
    """Draw a mask of about half of the editors, and at least one."""
    is_chosen = rng.random(matrix.editors) < 0.5
    is_chosen[matrix.editor[0]] |= not is_chosen.any()
    return is_chosen


def train(matrix: TrainingMatrix, rng: np.random.Generator) -> TrainingResult:
    """Grow one tree: on the prior's residuals for half of the editors or, as published, on any rows."""
    parameters, data = draw_parameters(matrix.samples, len(matrix.bins), rng), matrix.all_rows or matrix
    if matrix.method.trees_hold_out_editors:
        rows = np.flatnonzero(_training_editors(matrix, rng)[data.editor]).astype(np.uint32)
        bag = rows[draw_bag(len(rows), min(parameters.bag_size, len(rows)), int(rng.integers(2**63)))]
        shifted_residual = np.clip(data.target - data.prior_forecast + _RESIDUAL_SHIFT, 0, 31)
        tree = grow(matrix.all_bins, shifted_residual, bag, parameters)
        tree.value[:] -= _RESIDUAL_SHIFT
    else:
        bag = draw_bag(len(matrix), parameters.bag_size, parameters.seed)
        tree = grow(matrix.all_bins, matrix.target, bag, parameters)
    return TrainingResult(tree, None, parameters._asdict())


def predict_held_out(tree: BinnedForest, matrix: TrainingMatrix, rng: np.random.Generator) -> np.ndarray:
    """Predict the rows that a tree did not see, as float16 with NaN for the others.

    `rng` must be in the state that `train` got it in. Stored, these would fill a disk for thousands of trees.
    """
    parameters = draw_parameters(matrix.samples, len(matrix.bins), rng)
    if matrix.has_prior:
        held_out = tree.predict(matrix).astype(np.float16)
    else:
        # Each prediction is a leaf's value, so the slow cast is made on the leaves, which then hold its bits.
        bits = tree.value.astype(np.float16).view(np.uint16).astype(np.float32)
        held_out = replace(tree, value=bits).predict(matrix).astype(np.uint16).view(np.float16)
    if matrix.method.trees_hold_out_editors:
        held_out[_training_editors(matrix, rng)[matrix.editor]] = np.nan
    else:
        held_out[draw_bag(len(matrix), parameters.bag_size, parameters.seed)] = np.nan
    return held_out
