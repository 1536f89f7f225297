"""A classifier chain of linear models, trained in one pass.

Each link of a chain trains on the true values of the earlier labels, so no link has to wait for another. All
are trained as one linear model, in which each label may use only the labels before it.
"""

from collections.abc import Callable
from dataclasses import field
from itertools import pairwise

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, csr_matrix, dense_product, row_lengths, to_indptr
from wikicast.tagging.models.base import LearningTask, LinearScorer, Link, probabilities
from wikicast.tagging.models.transformations import (
    CHAIN_VALUE,
    LabelGroupModel,
    MultiLabelClassifier,
    append_labels,
    label_groups,
)
from wikicast.tagging.plan import Transformation


@storable("LinearChain")
class LinearChain:
    """A fitted chain of linear models."""

    model: LinearScorer  # on the features, followed by the labels in `order`
    order: np.ndarray
    indptr: np.ndarray = field(metadata={"stored_as": "starts"})  # where each link's labels start in `order`

    @property
    def link(self) -> Link:
        """The function that turns the scores into probabilities."""
        return self.model.link

    def scores(self, features: Matrix) -> np.ndarray:
        """Score every label, adding each link's predicted labels to the inputs of the later ones."""
        scores, n_inputs = self.model.scores(features), self.model.weights.shape[0]
        for start, end in pairwise(self.indptr):
            predicted = Matrix(probabilities(scores[:, self.order[start:end]], self.link) > 0.5)
            rows = np.flatnonzero(row_lengths(predicted))
            predicted = predicted[rows]
            columns = features.shape[1] + start + predicted.indices
            new_inputs = csr_matrix(predicted.indptr, columns, CHAIN_VALUE * predicted.data, n_inputs)
            scores[rows] += dense_product(new_inputs, self.model.weights)
        return scores


def fit_linear_chain(
    task: LearningTask,
    transformation: Transformation,
    fit: Callable[[LearningTask], LinearScorer],
    *,
    top_k: int,
) -> MultiLabelClassifier:
    """Train the chain that `fit_classifier` would, with a learner that supports feature limits."""
    n_features, n_labels = task.features.shape[1], task.targets.shape[1]
    links = label_groups(transformation, n_labels, generative=False, seed=task.seed)
    order, indptr = np.concatenate(links), to_indptr([len(link) for link in links])
    feature_limits = np.empty(n_labels, np.int64)
    feature_limits[order] = n_features + np.repeat(indptr[:-1], np.diff(indptr))
    features = append_labels(task.features, task.targets[:, order].sorted_indices())
    chain = LinearChain(fit(task._replace(features=features, feature_limits=feature_limits)), order, indptr)
    return MultiLabelClassifier(
        groups=[LabelGroupModel(np.arange(n_labels), None, chain)],
        n_labels=n_labels,
        chained=False,  # the chain is inside the one model
        top_sets=transformation.top_sets,
        top_k=top_k,
    )
