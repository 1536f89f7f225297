"""A decision tree, whose leaves hold the shares of the classes."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.forest import Forest
from wikicast.tagging.matrices import (
    Matrix,
    chunks,
    column_counts,
    from_rows,
    row_sums,
    rows_scaled,
    transposed,
)
from wikicast.tagging.models.base import Learner, LearningTask, Link, Range
from wikicast.tagging.models.presorted import grow

_FEATURES = 500
# With more classes, splits are chosen on a random projection of them, which nearly keeps the Gini index.
_OUTPUTS = 12


@storable("Tree")
class Tree:
    columns: np.ndarray
    splits: Forest
    shares: Matrix  # nodes by classes
    link: Link = "identity"

    def scores(self, features: Matrix) -> np.ndarray:
        return self.shares[_leaves(self.splits, features[:, self.columns])].toarray()


def _leaves(splits: Forest, features: Matrix) -> np.ndarray:
    # A tree with no feature to split on still reads column 0.
    padded = from_rows(features.indptr, features.indices, features.data, features.shape[1] + 1)
    return np.concatenate([splits.leaves(padded[rows].toarray()) for rows in chunks(*padded.shape)])


def _grow_by_nodes(
    task: LearningTask, features: Matrix, outputs: np.ndarray, leaf: int, depth: int
) -> Forest:
    from sklearn.tree import DecisionTreeRegressor

    grower = DecisionTreeRegressor(min_samples_leaf=leaf, max_depth=depth, random_state=task.seed)
    padded = from_rows(features.indptr, features.indices, features.data, features.shape[1] + 1)
    return Forest.from_scikit_learn([grower.fit(padded.tocsc(), outputs, task.weights)])


def fit_tree(task: LearningTask, *, leaf: float, depth: int = 16, presorted: bool = False) -> Tree:
    """`presorted` is faster, and of equally good splits takes the first instead of a random one."""
    count, classes = task.targets.shape
    columns = np.sort(np.argsort(-column_counts(task.features), kind="stable")[:_FEATURES])
    features = task.features[:, columns]
    random = np.random.default_rng(task.seed)
    projection = np.eye(classes) if classes <= _OUTPUTS else random.normal(size=(classes, _OUTPUTS))
    outputs = task.targets @ projection
    if presorted:
        splits = grow(features, outputs, task.weights, round(leaf), depth)
    else:
        splits = _grow_by_nodes(task, features, outputs, round(leaf), depth)
    held = transposed(
        from_rows(np.arange(count + 1), _leaves(splits, features), task.weights, len(splits.values))
    )
    return Tree(columns, splits, rows_scaled(held @ task.targets, 1 / np.maximum(row_sums(held), 1e-30)))


TREE = Learner(fit_tree, {"leaf": Range(5, 15, 50, log=True)})
