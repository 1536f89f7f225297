"""The interface of a learner, and the linear scorer that most of them produce."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.matrices import (
    Matrix,
    Packed,
    dense_product,
    largest_per_row,
    row_sums,
    transposed,
    unit_rows,
)
from wikicast.tagging.models import LEARNER_FILES
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

Link = Literal["sigmoid", "softmax", "identity"]
_PROFILED = 120  # of a document's features


class LearningTask(NamedTuple):
    """What a learner learns from. A class may have every row, or none."""

    features: Matrix  # rows by features: TF-IDF, or sentence vectors
    targets: Matrix  # rows by classes, ones
    weights: np.ndarray  # of the rows; about 1
    seed: int
    # For a learner that asks: each class's name, in grams or as a sentence vector. Further labels may follow.
    names: Matrix | QuantizedEmbeddings | None = None
    limits: np.ndarray | None = None  # each class may use only the features before its limit


class Scorer(Protocol):
    @property
    def link(self) -> Link:
        """What turns the scores into probabilities."""

    def scores(self, features: Matrix) -> np.ndarray:
        """Rows by classes, for a few rows at a time. No row may affect another."""


class Ranker(Protocol):
    def rank(self, features: Matrix, places: int) -> Ranked:
        """Each row's best classes, with scores up to 1. No row may affect another."""


class Range(NamedTuple):
    """Where a parameter is searched or drawn: evenly, or evenly in its logarithm."""

    low: float
    usual: float
    high: float
    log: bool = False


class Learner(NamedTuple):
    fit: Callable[..., Any]  # makes a Scorer from a Task, and parameters by name
    ranges: Mapping[str, Range]
    # A generative learner weighs its classes against each other; the others learn a yes or no for each.
    generative: bool = False
    unit: bool = True  # whether its rows are scaled to length 1
    ranks: bool = False  # whether it makes a Ranker instead, which suits any number of classes
    named: bool = False  # whether it asks for `LearningTask.names`
    limited: bool = False  # whether it makes a `Linear` that keeps to `LearningTask.limits`


def learner_named(name: str) -> Learner:
    file = import_module("." + LEARNER_FILES[name].replace("../", ".").replace("/", "."), __package__)
    return getattr(file, name.upper().replace("-", "_"))


def profiles_of(task: LearningTask, size: int) -> Matrix:
    """Classes by features: centroids that keep only their `size` heaviest features."""
    sums = transposed(task.targets) @ largest_per_row(task.features, _PROFILED)
    return unit_rows(largest_per_row(sums, size))


def probabilities(scores: np.ndarray, link: Link) -> np.ndarray:
    if link == "sigmoid":
        return sigmoid(scores)
    if link == "softmax":
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
    return scores


@storable("Linear")
class Linear:
    """features @ weights + bias + the sum of the features * per_length."""

    weights: Matrix | Packed  # features by classes, with sorted rows
    bias: np.ndarray
    link: Link
    per_length: np.ndarray | None = None

    def scores(self, features: Matrix) -> np.ndarray:
        scores = dense_product(features, self.weights)
        scores += self.bias
        if self.per_length is not None:
            scores += row_sums(features).astype(np.float32)[:, None] * self.per_length
        return scores
