"""A chain of linear models, learnt all at once. A link learns from the true labels, so none need wait."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, dense_product, from_rows, to_indptr
from wikicast.tagging.models.base import LearningTask, Linear, Link, probabilities
from wikicast.tagging.models.transformations import CHAIN_VALUE, Classifier, Part, extended, label_groups
from wikicast.tagging.plan import Transformation


@storable("LinearChain")
class LinearChain:
    model: Linear  # on the features, and then the labels in `order`
    order: np.ndarray
    starts: np.ndarray  # of the links, in `order`

    @property
    def link(self) -> Link:
        return self.model.link

    def scores(self, features: Matrix) -> np.ndarray:
        scores, height = self.model.scores(features), self.model.weights.shape[0]
        for first, end in pairwise(self.starts):
            given = Matrix(probabilities(scores[:, self.order[first:end]], self.link) > 0.5)
            rows = np.flatnonzero(np.diff(given.indptr))
            given = given[rows]
            columns = features.shape[1] + first + given.indices
            earlier = from_rows(given.indptr, columns, CHAIN_VALUE * given.data, height)
            scores[rows] += dense_product(earlier, self.model.weights)
        return scores


def fit_linear_chain(
    task: LearningTask, how: Transformation, fit: Callable[[LearningTask], Linear], places: int
) -> Classifier:
    """As `fit_classifier`, for a learner that keeps to `LearningTask.limits`."""
    count = task.targets.shape[1]
    links = label_groups(how, count, False, task.seed)
    order, starts = np.concatenate(links), to_indptr([len(link) for link in links])
    limits = np.empty(count, np.int64)
    limits[order] = task.features.shape[1] + np.repeat(starts[:-1], np.diff(starts))
    features = extended(task.features, task.targets[:, order].sorted_indices())
    chain = LinearChain(fit(task._replace(features=features, limits=limits)), order, starts)
    return Classifier([Part(np.arange(count), None, chain)], count, False, how.mixed, places)
