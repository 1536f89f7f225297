"""A decision tree (CART), whose leaves hold the share of each class."""

from dataclasses import field

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    csr_matrix,
    one_per_row,
    row_chunks,
    row_sums,
    scale_rows,
    transposed,
)
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask, Link
from wikicast.tagging.models.forest import Forest

_MAX_FEATURES = 500
# With more classes, splits are chosen on a random projection of them, which nearly keeps the Gini index.
_MAX_OUTPUTS = 12


@storable("Tree")
class DecisionTree:
    """A fitted decision tree, as plain arrays."""

    columns: np.ndarray  # the features that it may split on
    tree: Forest = field(metadata={"stored_as": "splits"})
    shares: Matrix  # shape (n_nodes, n_classes)
    link: Link = "identity"

    def scores(self, features: Matrix) -> np.ndarray:
        """Return the share of each class in each sample's leaf."""
        return self.shares[_leaves(self.tree, _select(features, self.columns))].toarray()


def fit_tree(task: LearningTask, *, min_samples_leaf: float, max_depth: int = 16) -> DecisionTree:
    """Grow a tree on the commonest features. Squared error on the one-hot classes equals the Gini index."""
    from sklearn.tree import DecisionTreeRegressor

    columns = np.sort(np.argsort(-column_counts(task.features), kind="stable")[:_MAX_FEATURES])
    features, n_classes = _select(task.features, columns), task.targets.shape[1]
    if n_classes <= _MAX_OUTPUTS:
        projection = np.eye(n_classes)
    else:
        projection = np.random.default_rng(task.seed).normal(size=(n_classes, _MAX_OUTPUTS))
    regressor = DecisionTreeRegressor(
        min_samples_leaf=round(min_samples_leaf), max_depth=max_depth, random_state=task.seed
    )
    regressor.fit(features.tocsc(), task.targets @ projection, task.weights)
    tree = Forest.from_scikit_learn([regressor])

    leaf_members = transposed(one_per_row(_leaves(tree, features), task.weights, len(tree.values)))
    shares = scale_rows(leaf_members @ task.targets, 1 / np.maximum(row_sums(leaf_members), 1e-30))
    return DecisionTree(columns, tree, shares)


def _select(features: Matrix, columns: np.ndarray) -> Matrix:
    """Select columns, and add an empty one: a tree with no feature to split on still reads column 0."""
    selected = features[:, columns]
    return csr_matrix(selected.indptr, selected.indices, selected.data, len(columns) + 1)


def _leaves(tree: Forest, features: Matrix) -> np.ndarray:
    return np.concatenate([tree.leaves(features[rows].toarray()) for rows in row_chunks(*features.shape)])


TREE = Learner(fit_tree, {"min_samples_leaf": Hyperparameter(5, 15, 50, log=True)})
