"""Learners that compare a document with others by cosine: its nearest neighbours, or the class centroids."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    Packed,
    chunks,
    dense_product,
    largest_per_row,
    packed,
    row_sums,
    rows_scaled,
    transposed,
    unit_rows,
)
from wikicast.tagging.models.base import Learner, LearningTask, Linear, Link, Range, profiles_of
from wikicast.tagging.ranked import Ranked

# A feature leads only to the documents in which it weighs most, so common words cost little.
_POSTINGS = 600


@storable("Index")
class Index:
    postings: Matrix | Packed  # features by documents

    @classmethod
    def of(cls, features: Matrix) -> "Index":
        return cls(packed(largest_per_row(transposed(features), _POSTINGS)))

    def nearest(self, features: Matrix, count: int) -> Ranked:
        """For each row, the numbers of the most similar documents and their similarities."""
        return Ranked.joined(
            [
                Ranked.of(dense_product(features[rows], self.postings), count)
                for rows in chunks(features.shape[0], 4 * self.postings.shape[1])
            ]
        )


@storable("Neighbours")
class Neighbours:
    index: Index
    targets: Matrix  # documents by classes, holding each document's weight
    count: int
    power: float
    link: Link = "identity"

    def scores(self, features: Matrix) -> np.ndarray:
        nearest = self.index.nearest(features, self.count)
        votes = nearest.scores**self.power
        # The constant is a vote for nothing, so that distant neighbours give low scores.
        votes /= votes.sum(axis=1, keepdims=True) + 0.25**self.power
        return dense_product(Ranked(nearest.labels, votes).matrix(self.targets.shape[0]), self.targets)


@storable("Profiles")
class Profiles:
    index: Index

    def rank(self, features: Matrix, places: int) -> Ranked:
        nearest = self.index.nearest(features, places)
        return Ranked(nearest.labels, nearest.scores.clip(0, 1) ** 2)


def fit_profiles(task: LearningTask, *, size: float) -> Profiles:
    return Profiles(Index.of(profiles_of(task, round(size))))


def fit_neighbours(task: LearningTask, *, count: float, power: float) -> Neighbours:
    targets = rows_scaled(task.targets.sorted_indices(), task.weights / task.weights.max())
    return Neighbours(Index.of(task.features), targets, round(count), power)


def fit_centroids(task: LearningTask, *, sharpness: float, prior: float) -> Linear:
    """Score sharpness * the cosine with the mean of a class's rows + prior * the log of their number."""
    members = transposed(rows_scaled(task.targets, task.weights))
    centroids = sharpness * unit_rows(members @ task.features)
    bias = prior * np.log(row_sums(members) + 1e-9)
    return Linear(packed(transposed(centroids)), bias.astype(np.float32), "softmax")


NEIGHBOURS = Learner(fit_neighbours, {"count": Range(5, 40, 100, log=True), "power": Range(1, 2, 4)})
PROFILES = Learner(fit_profiles, {"size": Range(100, 300, 1000, log=True)}, ranks=True)
CENTROIDS = Learner(
    fit_centroids, {"sharpness": Range(8, 25, 100, log=True), "prior": Range(0, 0.4, 1)}, generative=True
)
