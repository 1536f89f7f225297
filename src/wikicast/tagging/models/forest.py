"""Decision trees as plain arrays, so that a saved tagger does not depend on the library that grew them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel
from wikicast.stats.trees import TreeArrays, lightgbm_trees

_BLOCK_ROWS = 64


@storable("Forest")
class Forest:
    """An additive ensemble of regression trees, whose nodes are numbered in one sequence.

    A sample goes to `children[node, 1]` if its feature is above the threshold. A leaf's children are itself.
    """

    # For each tree.
    roots: np.ndarray
    depths: np.ndarray
    # For each node.
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    values: np.ndarray

    @classmethod
    def _of(cls, trees: Sequence[TreeArrays], n_models: int) -> "Forest":
        """Average `n_models` models, each of which is the sum of its trees."""
        sizes = np.array([len(tree.value) for tree in trees], np.int64)
        roots = np.cumsum(sizes) - sizes
        nodes = np.hstack([np.zeros((5, 0)), *(tree[1:] for tree in trees)])
        features, thresholds, children, values = nodes[0], nodes[1], nodes[2:4], nodes[4]
        return cls(
            roots=roots.astype(np.uint32),
            depths=np.array([tree.depth for tree in trees], np.int64),
            features=features.astype(np.uint32),
            thresholds=thresholds.copy(),
            children=np.ascontiguousarray((children + np.repeat(roots, sizes)).T, np.uint32),
            values=values / n_models,
        )

    @classmethod
    def from_scikit_learn(cls, estimators: Sequence[Any]) -> "Forest":
        """Convert scikit-learn regression trees to a forest that predicts their mean."""
        trees = []
        for tree in (estimator.tree_ for estimator in estimators):
            leaf, nodes = tree.children_left < 0, np.arange(tree.node_count)
            left, right = np.where(leaf, nodes, [tree.children_left, tree.children_right])
            feature = np.where(leaf, 0, tree.feature)
            trees.append(
                TreeArrays(tree.max_depth, feature, tree.threshold, left, right, tree.value[:, 0, 0])
            )
        return cls._of(trees, len(trees))

    @classmethod
    def from_lightgbm(cls, boosters: Sequence[Any]) -> "Forest":
        """Convert LightGBM boosters to a forest that predicts the mean of their raw scores."""
        return cls._of([tree for booster in boosters for tree in lightgbm_trees(booster)], len(boosters))

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Predict for an array of shape (n_samples, n_features)."""
        return self._sum_over_trees(rows, self.values)

    def leaves(self, rows: np.ndarray) -> np.ndarray:
        """Return the leaf in which each sample ends, for a forest of one tree."""
        return self._sum_over_trees(rows, np.arange(len(self.values), dtype=np.float64)).astype(np.int64)

    def _sum_over_trees(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(rows))
        trees = frozen(self.roots), frozen(self.depths)
        nodes = tuple(map(frozen, (self.features, self.thresholds, self.children, values)))
        rows, positions = np.ascontiguousarray(rows, np.float32), np.empty(_BLOCK_ROWS, np.uint32)
        for first in range(0, len(rows), _BLOCK_ROWS):
            block = slice(first, first + _BLOCK_ROWS)
            _add_leaves(rows[block], trees, nodes, positions, totals[block])
        return totals


@inplace_kernel
def _add_leaves(
    rows: np.ndarray,
    trees: tuple[np.ndarray, np.ndarray],
    nodes: tuple[np.ndarray, ...],
    positions: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Let a block of rows descend each tree in step, with no branch to mispredict."""
    roots, depths = trees
    features, thresholds, children, values = nodes
    for tree in range(len(roots)):
        for row in range(len(rows)):
            positions[row] = roots[tree]
        for _ in range(depths[tree]):
            for row in range(len(rows)):
                node = positions[row]
                positions[row] = children[node, np.uint32(rows[row, features[node]] > thresholds[node])]
        for row in range(len(rows)):
            totals[row] += values[positions[row]]
