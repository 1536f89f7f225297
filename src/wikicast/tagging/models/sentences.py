"""Learners for sentence vectors: the nearest training documents, and the labels whose names mean the same."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.matrices import Matrix, chunks, rows_scaled
from wikicast.tagging.models.base import Learner, LearningTask, Range
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

_SHARPNESS, _EVEN_COSINE = 15, 0.75


@storable("SentenceNeighbours")
class SentenceNeighbours:
    documents: QuantizedEmbeddings
    targets: Matrix  # documents by classes, holding each document's weight
    count: int
    sharpness: float

    def rank(self, features: Matrix, places: int) -> Ranked:
        nearest = self.documents.nearest(QuantizedEmbeddings.of(features), self.count)
        votes = np.exp(self.sharpness * (nearest.scores - nearest.scores[:, :1]))
        votes *= nearest.scores[:, :1].clip(0.01) / votes.sum(axis=1, keepdims=True)
        return Ranked.of_sparse(
            Ranked(nearest.labels, votes).matrix(len(self.documents)) @ self.targets, places
        )


@storable("SentenceNames")
class SentenceNames:
    turn: QuantizedEmbeddings  # takes a document's direction to that of its labels' names
    lengths: np.ndarray  # of the rows of `turn`
    offset: np.ndarray
    names: QuantizedEmbeddings

    def rank(self, features: Matrix, places: int) -> Ranked:
        turned = QuantizedEmbeddings.of(features).cosines(self.turn) * self.lengths + self.offset
        found = self.names.nearest(QuantizedEmbeddings.of(turned), places)
        return Ranked(found.labels, sigmoid(_SHARPNESS * (found.scores - _EVEN_COSINE)))


def fit_sentence_neighbours(task: LearningTask, *, count: float, sharpness: float) -> SentenceNeighbours:
    targets = rows_scaled(task.targets, task.weights / task.weights.max())
    return SentenceNeighbours(QuantizedEmbeddings.of(task.features), targets, round(count), sharpness)


def fit_sentence_names(task: LearningTask, *, ridge: float, kept: float) -> SentenceNames:
    """Ridge regression from a document to the mean of its labels' names, plus `kept` of the document itself.

    Names are centred, and a rare label weighs more, since the other members know the common ones.
    """
    assert isinstance(task.names, QuantizedEmbeddings)
    centre = task.names.steps.mean(axis=0, dtype=np.float32)
    blocks = chunks(len(task.names), len(centre))
    names = QuantizedEmbeddings(
        np.vstack([QuantizedEmbeddings.of(task.names.steps[rows] - centre).steps for rows in blocks])
    )
    trained = QuantizedEmbeddings(names.steps[: task.targets.shape[1]]).matrix().toarray()
    rarity = task.targets.multiply(np.maximum(task.targets.sum(axis=0), 1) ** -0.5).tocsr()
    texts, weights = task.features.toarray(), rarity.sum(axis=1)
    mean = weights @ texts / weights.sum()
    texts -= mean
    spread = texts.T @ (texts * weights[:, None]) / weights.sum()
    together = texts.T @ (rarity @ trained) / weights.sum()
    identity = np.eye(len(mean))
    turn = np.linalg.solve(
        spread + ridge * np.trace(spread) / len(mean) * identity + 1e-9 * identity, together
    )
    turn = (turn + kept * identity).astype(np.float32)
    return SentenceNames(QuantizedEmbeddings.of(turn.T), np.linalg.norm(turn, axis=0), -mean @ turn, names)


SENTENCE_NEIGHBOURS = Learner(
    fit_sentence_neighbours,
    {"count": Range(10, 50, 100, log=True), "sharpness": Range(5, 20, 40)},
    ranks=True,
)
SENTENCE_NAMES = Learner(
    fit_sentence_names,
    {"ridge": Range(0.03, 0.2, 3, log=True), "kept": Range(0, 0.1, 1)},
    ranks=True,
    named=True,
)
