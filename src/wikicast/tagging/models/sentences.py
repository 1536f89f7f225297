"""Learners on sentence embeddings: the nearest training documents, and the nearest label names."""

from dataclasses import field

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.matrices import Matrix, row_chunks, scale_rows
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

# A label's score is a sigmoid of its name's cosine, with this slope and this midpoint.
_SLOPE, _MIDPOINT = 15, 0.75


@storable("SentenceNeighbours")
class SentenceNeighbours:
    """The `count` nearest training documents vote for their labels, by a softmax of their cosines."""

    documents: QuantizedEmbeddings
    targets: Matrix  # shape (n_documents, n_classes), holding each document's weight
    count: int
    sharpness: float

    def rank(self, features: Matrix, k: int) -> Ranked:
        """Rank the labels by their votes, which sum to the cosine of the nearest document."""
        nearest = self.documents.nearest(QuantizedEmbeddings.of(features), self.count)
        top_cosine = nearest.scores[:, :1]
        votes = np.exp(self.sharpness * (nearest.scores - top_cosine))
        votes *= top_cosine.clip(0.01) / votes.sum(axis=1, keepdims=True)
        return Ranked.of_sparse(Ranked(nearest.labels, votes).matrix(len(self.documents)) @ self.targets, k)


@storable("SentenceNames")
class SentenceNames:
    """Maps a document's embedding linearly into the space of label names, and finds the nearest names."""

    # The rows of the linear map, as their directions and their lengths.
    projection: QuantizedEmbeddings = field(metadata={"stored_as": "turn"})
    lengths: np.ndarray
    offset: np.ndarray
    names: QuantizedEmbeddings

    def rank(self, features: Matrix, k: int) -> Ranked:
        """Rank the labels, including those that no training document had."""
        projected = QuantizedEmbeddings.of(features).cosines(self.projection) * self.lengths + self.offset
        nearest = self.names.nearest(QuantizedEmbeddings.of(projected), k)
        return Ranked(nearest.labels, sigmoid(_SLOPE * (nearest.scores - _MIDPOINT)))


def fit_sentence_neighbours(task: LearningTask, *, count: float, sharpness: float) -> SentenceNeighbours:
    """Store the training documents' embeddings."""
    targets = scale_rows(task.targets, task.weights / task.weights.max())
    return SentenceNeighbours(QuantizedEmbeddings.of(task.features), targets, round(count), sharpness)


def fit_sentence_names(task: LearningTask, *, ridge: float, skip_weight: float) -> SentenceNames:
    """Fit a ridge regression from a document's embedding to the mean embedding of its labels' names.

    The document's own embedding, times `skip_weight`, is added to the prediction. A rare label weighs more,
    since the other members know the common ones.
    """
    assert isinstance(task.label_features, QuantizedEmbeddings)
    names = _centred(task.label_features)
    training_names = names[: task.targets.shape[1]].matrix().toarray()
    weighted_targets = task.targets.multiply(np.maximum(task.targets.sum(axis=0), 1) ** -0.5).tocsr()
    documents, weights = task.features.toarray(), weighted_targets.sum(axis=1)
    mean = weights @ documents / weights.sum()
    documents -= mean

    covariance = documents.T @ (documents * weights[:, None]) / weights.sum()
    cross_covariance = documents.T @ (weighted_targets @ training_names) / weights.sum()
    identity = np.eye(len(mean))
    regularised = covariance + ridge * np.trace(covariance) / len(mean) * identity + 1e-9 * identity
    projection = (np.linalg.solve(regularised, cross_covariance) + skip_weight * identity).astype(np.float32)
    return SentenceNames(
        projection=QuantizedEmbeddings.of(projection.T),
        lengths=np.linalg.norm(projection, axis=0),
        offset=-mean @ projection,
        names=names,
    )


def _centred(embeddings: QuantizedEmbeddings) -> QuantizedEmbeddings:
    centre = embeddings.values.mean(axis=0, dtype=np.float32)
    chunks = row_chunks(len(embeddings), len(centre))
    return QuantizedEmbeddings.joined(
        [QuantizedEmbeddings.of(embeddings.values[rows] - centre) for rows in chunks]
    )


SENTENCE_NEIGHBOURS = Learner(
    fit_sentence_neighbours,
    {"count": Hyperparameter(10, 50, 100, log=True), "sharpness": Hyperparameter(5, 20, 40)},
    ranks=True,
)
SENTENCE_NAMES = Learner(
    fit_sentence_names,
    {"ridge": Hyperparameter(0.03, 0.2, 3, log=True), "skip_weight": Hyperparameter(0, 0.1, 1)},
    ranks=True,
)
