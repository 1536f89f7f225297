"""Decision trees as plain arrays, whichever library grew them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import starts_of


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
    def _of(cls, trees: Sequence[tuple[int, np.ndarray]]) -> "Forest":
        """Each tree is its depth, and rows of feature, threshold, left, right and value."""
        starts = starts_of([len(nodes) for _, nodes in trees])
        nodes = np.vstack([np.zeros((0, 5)), *(nodes for _, nodes in trees)])
        children = nodes[:, 2:4] + np.repeat(starts[:-1], np.diff(starts))[:, None]
        return cls(
            starts[:-1].astype(np.uint32),
            np.array([depth for depth, _ in trees], np.int64),
            nodes[:, 0].astype(np.uint32),
            nodes[:, 1].copy(),
            children.astype(np.uint32),
            nodes[:, 4].copy(),
        )

    @classmethod
    def from_scikit_learn(cls, estimators: Sequence[Any]) -> "Forest":
        """The mean of regression trees."""
        trees = []
        for tree in (estimator.tree_ for estimator in estimators):
            leaf, own = tree.children_left < 0, np.arange(tree.node_count)
            children = np.where(leaf, own, [tree.children_left, tree.children_right])
            columns = np.where(leaf, 0, tree.feature), tree.threshold, *children
            trees.append((tree.max_depth, np.column_stack([*columns, tree.value[:, 0, 0] / len(estimators)])))
        return cls._of(trees)

    @classmethod
    def from_lightgbm(cls, boosters: Sequence[Any]) -> "Forest":
        """The mean of boosters that have numeric splits and saw no missing value."""

        def add(node: dict[str, Any], nodes: list[list[float]]) -> int:
            own = len(nodes)
            nodes.append([0, 0, own, own, node.get("leaf_value", 0) / len(boosters)])
            if "threshold" not in node:
                return 0
            nodes[own][:3] = node["split_feature"], node["threshold"], own + 1
            depth = add(node["left_child"], nodes)
            nodes[own][3] = len(nodes)
            return 1 + max(depth, add(node["right_child"], nodes))

        trees = []
        for tree in (tree for booster in boosters for tree in booster.dump_model()["tree_info"]):
            nodes: list[list[float]] = []
            trees.append((add(tree["tree_structure"], nodes), np.array(nodes)))
        return cls._of(trees)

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
