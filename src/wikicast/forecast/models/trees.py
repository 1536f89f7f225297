"""Herring's trees, each with its own random parameters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import Trained
from wikicast.forecast.models.forest import BinnedForest
from wikicast.forecast.models.tree_kernels import draw_bag, grow_tree
from wikicast.runtime.kernels import frozen

STRENGTHS = {"weak": (0.65, 10), "medium": (0.25, 50), "strong": (0.10, None)}  # chance, most features a node
_LIFT = np.float32(16)  # the kernel needs a target that is not negative


class Recipe(NamedTuple):
    strength: str
    features_per_node: int
    bag_size: int
    node_size: int
    seed: int


def draw_recipe(rows: int, columns: int, rng: np.random.Generator) -> Recipe:
    """As published."""
    strength = str(rng.choice(list(STRENGTHS), p=[chance for chance, _ in STRENGTHS.values()]))
    most_features = min(STRENGTHS[strength][1] or columns, columns)
    bag_size = max(1, round(rows * rng.uniform(0.01, 0.5)))
    return Recipe(
        strength=strength,
        features_per_node=int(rng.integers(1, max(most_features, 1) + 1)),
        bag_size=bag_size,
        node_size=max(1, min(round(rng.uniform(bag_size / 500_000, bag_size / 50)), bag_size - 1)),
        seed=int(rng.integers(2**63)),
    )


def grow(bins: np.ndarray, target: np.ndarray, bag: np.ndarray, drawn: Recipe) -> BinnedForest:
    features = np.arange(len(bins), dtype=np.uint16)
    options = (drawn.features_per_node, drawn.node_size, drawn.seed // 2)
    return BinnedForest(
        np.zeros(1, np.int64),
        *grow_tree(frozen(bins), frozen(target), frozen(bag), frozen(features), *options),
    )


def _half_of_the_editors(matrix: TrainingMatrix, rng: np.random.Generator) -> np.ndarray:
    chosen = rng.random(matrix.editors) < 0.5
    chosen[matrix.editor[0]] |= not chosen.any()
    return chosen


def train(matrix: TrainingMatrix, rng: np.random.Generator) -> Trained:
    drawn, known = draw_recipe(matrix.samples, len(matrix.bins), rng), matrix.all_rows or matrix
    if matrix.method.trees_hold_out_editors:
        rows = np.flatnonzero(_half_of_the_editors(matrix, rng)[known.editor]).astype(np.uint32)
        bag = rows[draw_bag(len(rows), min(drawn.bag_size, len(rows)), int(rng.integers(2**63)))]
        tree = grow(matrix.all_bins, np.clip(known.target - known.level + _LIFT, 0, 31), bag, drawn)
        tree.value[:] -= _LIFT
    else:
        tree = grow(matrix.all_bins, matrix.target, draw_bag(len(matrix), drawn.bag_size, drawn.seed), drawn)
    return Trained(tree, None, drawn._asdict())


def hold_out(tree: BinnedForest, matrix: TrainingMatrix, rng: np.random.Generator) -> np.ndarray:
    """From the stream that the tree was trained with. Stored, thousands of these would fill a disk."""
    drawn = draw_recipe(matrix.samples, len(matrix.bins), rng)
    if matrix.has_prior:
        held_out = tree.predict(matrix).astype(np.float16)
    else:  # a forecast is a leaf's value, so the slow cast is made on the leaves, which then hold its bits
        bits = tree.value.astype(np.float16).view(np.uint16).astype(np.float32)
        held_out = replace(tree, value=bits).predict(matrix).astype(np.uint16).view(np.float16)
    if matrix.method.trees_hold_out_editors:
        held_out[_half_of_the_editors(matrix, rng)[matrix.editor]] = np.nan
    else:
        held_out[draw_bag(len(matrix), drawn.bag_size, drawn.seed)] = np.nan
    return held_out
