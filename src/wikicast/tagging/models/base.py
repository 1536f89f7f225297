"""The interface of a learner, and the linear model that most learners produce."""

from collections.abc import Callable, Mapping
from dataclasses import field
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.matrices import (
    Matrix,
    QuantizedMatrix,
    dense_product,
    l2_normalize,
    largest_per_row,
    row_sums,
    scale_rows,
    transposed,
)
from wikicast.tagging.models.registry import LEARNERS
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

Link = Literal["sigmoid", "softmax", "identity"]
_CENTROID_FEATURES_PER_DOCUMENT = 120


class LearningTask(NamedTuple):
    """The training set of one learner.

    A class is a label, or after a powerset transformation a set of labels. It may have every sample, or none.
    """

    features: Matrix  # shape (n_samples, n_features): TF-IDF, or sentence embeddings
    targets: Matrix  # shape (n_samples, n_classes), of ones
    weights: np.ndarray  # of the samples; about 1
    seed: int
    # A row for each class's name, if the learner's registry entry asks for it. Rows for labels that no
    # training document has may follow.
    label_features: Matrix | QuantizedEmbeddings | None = None
    # For classifier chains: class c may use only the features before feature_limits[c].
    feature_limits: np.ndarray | None = None

    def class_members(self) -> Matrix:
        """Return each class's sample weights, in a matrix of shape (n_classes, n_samples)."""
        return transposed(scale_rows(self.targets, self.weights))

    def sparse_centroids(self, max_features: int) -> Matrix:
        """Return each class's unit-length centroid, cut to its `max_features` heaviest features."""
        sums = transposed(self.targets) @ largest_per_row(self.features, _CENTROID_FEATURES_PER_DOCUMENT)
        return l2_normalize(largest_per_row(sums, max_features))


class Scorer(Protocol):
    """A fitted model that scores every class. No sample may affect the scores of another."""

    @property
    def link(self) -> Link:
        """The function that turns its scores into probabilities."""

    def scores(self, features: Matrix) -> np.ndarray:
        """Score a small batch, giving a dense array of shape (n_samples, n_classes)."""


class Ranker(Protocol):
    """A fitted model that finds only the best classes. No sample may affect the scores of another."""

    def rank(self, features: Any, k: int) -> Ranked:
        """Return each sample's top `k` classes, with scores between 0 and 1."""


class Hyperparameter(NamedTuple):
    """A hyperparameter's default, and the range in which it is searched or drawn."""

    low: float
    default: float
    high: float
    log: bool = False  # whether the range is on a logarithmic scale

    def value_at(self, position: float) -> float:
        """Map a position between 0 and 1 to a value in the range."""
        if self.log:
            return float(self.low * (self.high / self.low) ** position)
        return float(self.low + (self.high - self.low) * position)

    @property
    def default_position(self) -> float:
        """The position of the default, between 0 and 1."""
        bounds = self.low, self.default, self.high
        low, default, high = np.log(bounds) if self.log else bounds
        return float((default - low) / (high - low))


def values_at(space: Mapping[str, Hyperparameter], point: np.ndarray) -> dict[str, float]:
    """Map a point of the unit cube to a value for each hyperparameter."""
    return {name: space[name].value_at(position) for name, position in zip(space, point, strict=True)}


class Learner(NamedTuple):
    """A learning algorithm.

    Many learners have a hyperparameter `sharpness`. It is an inverse temperature: the scores are multiplied
    by it before the link function.
    """

    fit: Callable[..., Any]  # fit(task, **hyperparameters) returns a storable Scorer, or a Ranker
    hyperparameters: Mapping[str, Hyperparameter]
    generative: bool = False  # whether it weighs the classes against each other, instead of one-vs-rest
    normalize: bool = True  # whether its TF-IDF rows are scaled to length 1
    ranks: bool = False  # whether `fit` returns a Ranker, which suits any number of classes
    supports_feature_limits: bool = False  # whether `fit` returns a LinearScorer that respects them

    @property
    def defaults(self) -> dict[str, float]:
        """The default value of each hyperparameter."""
        return {name: parameter.default for name, parameter in self.hyperparameters.items()}


def get_learner(name: str) -> Learner:
    """Import the learner that is registered under `name`."""
    entry = LEARNERS[name]
    return getattr(import_module(f"wikicast.tagging.{entry.module}"), entry.attribute)


def probabilities(scores: np.ndarray, link: Link) -> np.ndarray:
    """Apply a link function to scores of shape (n_samples, n_classes)."""
    if link == "sigmoid":
        return sigmoid(scores)
    if link == "softmax":
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
    return scores


def learning_rate_decay(epoch: int, epochs: int) -> float:
    """Return a factor that is 1 for the first half of the epochs, and then falls linearly towards 0."""
    return min(1, 2 * (1 - (epoch + 0.5) / epochs))


@storable("Linear")
class LinearScorer:
    """A linear model: features @ weights + bias + features.sum(axis=1) * length_weights."""

    weights: Matrix | QuantizedMatrix  # shape (n_features, n_classes), with sorted rows
    bias: np.ndarray
    link: Link
    # A weight that all features share, kept apart so that `weights` stays sparse.
    length_weights: np.ndarray | None = field(default=None, metadata={"stored_as": "per_length"})

    def scores(self, features: Matrix) -> np.ndarray:
        """Score every class."""
        scores = dense_product(features, self.weights)
        scores += self.bias
        if self.length_weights is not None:
            scores += row_sums(features).astype(np.float32)[:, None] * self.length_weights
        return scores
