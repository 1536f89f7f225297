"""Decision trees on real-valued features, whichever library grew them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.stats.trees import Tree, lightgbm_trees


@storable("Forest")
class Forest:
    """A row goes to children[node, 1] where its feature is above the threshold. A leaf leads to itself."""

    roots: np.ndarray
    depths: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    values: np.ndarray

    @classmethod
    def _of(cls, trees: Sequence[Tree], models: int) -> "Forest":
        """The mean of that many models, each the sum of its trees."""
        sizes = np.array([len(tree.value) for tree in trees], np.int64)
        roots = np.cumsum(sizes) - sizes
        nodes = np.hstack([np.zeros((5, 0)), *(tree[1:] for tree in trees)])
        return cls(
            roots.astype(np.uint32),
            np.array([tree.depth for tree in trees], np.int64),
            nodes[0].astype(np.uint32),
            nodes[1].copy(),
            np.ascontiguousarray((nodes[2:4] + np.repeat(roots, sizes)).T, np.uint32),
            nodes[4] / models,
        )

    @classmethod
    def from_scikit_learn(cls, estimators: Sequence[Any]) -> "Forest":
        """The mean of regression trees."""
        trees = []
        for tree in (estimator.tree_ for estimator in estimators):
            leaf, own = tree.children_left < 0, np.arange(tree.node_count)
            left, right = np.where(leaf, own, [tree.children_left, tree.children_right])
            feature = np.where(leaf, 0, tree.feature)
            trees.append(Tree(tree.max_depth, feature, tree.threshold, left, right, tree.value[:, 0, 0]))
        return cls._of(trees, len(trees))

    @classmethod
    def from_lightgbm(cls, boosters: Sequence[Any]) -> "Forest":
        """The mean of boosters."""
        return cls._of([tree for booster in boosters for tree in lightgbm_trees(booster)], len(boosters))

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self._walk(rows, self.values)

    def leaves(self, rows: np.ndarray) -> np.ndarray:
        """The node in which each row ends, for a forest of one tree."""
        return self._walk(rows, np.arange(len(self.values), dtype=np.float64)).astype(np.int64)

    def _walk(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(rows))
        splits = self.features, self.thresholds, self.children
        _add_leaves(np.ascontiguousarray(rows, np.float32), self.roots, self.depths, splits, values, totals)
        return totals


@kernel
def _add_leaves(
    rows: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    splits: tuple[np.ndarray, np.ndarray, np.ndarray],
    values: np.ndarray,
    totals: np.ndarray,
) -> None:
    # A block of rows descends in step, with no branch to mispredict.
    features, thresholds, children = splits
    nodes = np.empty(64, np.uint32)
    for first in range(0, len(rows), len(nodes)):
        block = rows[first : first + len(nodes)]
        for tree in range(len(roots)):
            for row in range(len(block)):
                nodes[row] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = children[node, np.uint32(block[row, features[node]] > thresholds[node])]
            for row in range(len(block)):
                totals[first + row] += values[nodes[row]]
