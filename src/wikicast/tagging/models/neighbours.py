"""Learners based on cosine similarity: k nearest neighbours, and nearest centroid (Rocchio)."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    QuantizedMatrix,
    dense_product,
    l2_normalize,
    largest_per_row,
    quantize,
    row_batches,
    row_sums,
    scale_rows,
    transposed,
)
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask, LinearScorer, Link
from wikicast.tagging.ranked import Ranked

# A feature lists only the documents in which it weighs most, so common words cost little.
_MAX_POSTINGS = 600
# An imaginary neighbour of this similarity votes for no class, so that distant neighbours give low scores.
_NULL_SIMILARITY = 0.25


@storable("Index")
class InvertedIndex:
    """A pruned inverted index, for approximate search by dot product."""

    postings: Matrix | QuantizedMatrix  # shape (n_features, n_indexed)

    @classmethod
    def of(cls, vectors: Matrix) -> "InvertedIndex":
        """Index the rows of a matrix."""
        return cls(quantize(largest_per_row(transposed(vectors), _MAX_POSTINGS)))

    def nearest(self, queries: Matrix, k: int) -> Ranked:
        """Find the `k` indexed rows that are most similar to each query."""
        batches = row_batches(queries, 4 * self.postings.shape[1])
        return Ranked.joined([Ranked.of(dense_product(batch, self.postings), k) for batch in batches])


@storable("Neighbours")
class NearestNeighbours:
    """The `count` most similar training documents vote for their classes, by similarity to a `power`."""

    index: InvertedIndex
    targets: Matrix  # shape (n_documents, n_classes), holding each document's weight
    count: int
    power: float
    link: Link = "identity"

    def scores(self, features: Matrix) -> np.ndarray:
        """Return each class's share of the vote."""
        nearest = self.index.nearest(features, self.count)
        votes = nearest.scores**self.power
        votes /= votes.sum(axis=1, keepdims=True) + _NULL_SIMILARITY**self.power
        return dense_product(Ranked(nearest.labels, votes).matrix(self.targets.shape[0]), self.targets)


@storable("Profiles")
class SparseCentroids:
    """Nearest centroid for many classes: the centroids are sparse, and are searched through an index."""

    index: InvertedIndex

    def rank(self, features: Matrix, k: int) -> Ranked:
        """Rank the classes by their squared cosine with each sample."""
        nearest = self.index.nearest(features, k)
        return Ranked(nearest.labels, nearest.scores.clip(0, 1) ** 2)


def fit_neighbours(task: LearningTask, *, count: float, power: float) -> NearestNeighbours:
    """Index the training documents."""
    targets = scale_rows(task.targets.sorted_indices(), task.weights / task.weights.max())
    return NearestNeighbours(InvertedIndex.of(task.features), targets, round(count), power)


def fit_centroids(task: LearningTask, *, sharpness: float, prior: float) -> LinearScorer:
    """Score a class by sharpness * the cosine with its centroid + prior * the logarithm of its size."""
    members = task.class_members()
    centroids = sharpness * l2_normalize(members @ task.features)
    bias = prior * np.log(row_sums(members) + 1e-9)
    return LinearScorer(quantize(transposed(centroids)), bias.astype(np.float32), "softmax")


def fit_sparse_centroids(task: LearningTask, *, size: float) -> SparseCentroids:
    """Index the classes' centroids, each cut to its `size` heaviest features."""
    return SparseCentroids(InvertedIndex.of(task.sparse_centroids(round(size))))


NEIGHBOURS = Learner(
    fit_neighbours, {"count": Hyperparameter(5, 40, 100, log=True), "power": Hyperparameter(1, 2, 4)}
)
CENTROIDS = Learner(
    fit_centroids,
    {"sharpness": Hyperparameter(8, 25, 100, log=True), "prior": Hyperparameter(0, 0.4, 1)},
    generative=True,
)
SPARSE_CENTROIDS = Learner(
    fit_sparse_centroids, {"size": Hyperparameter(100, 300, 1000, log=True)}, ranks=True
)
