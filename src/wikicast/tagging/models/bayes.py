"""Multinomial naive Bayes with Jelinek-Mercer, Dirichlet and Pitman-Yor smoothing, and model-based feedback.

A smoothed model is p(w) = own(w) + back_off * parent(w). Its log likelihood splits into a term of the parent
alone, which is the same for every class and is left out, and a sparse one over the model's own words.
"""

from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    looked_up,
    packed,
    per_entry,
    row_numbers,
    row_sums,
    rows_scaled,
    transposed,
    with_values,
)
from wikicast.tagging.models.base import Learner, LearningTask, Linear, Link, Range, probabilities
from wikicast.tagging.ranked import Ranked

_LEAST_BACK_OFF = 1e-6


class Smoothed(NamedTuple):
    own: Matrix  # models by words
    back_off: np.ndarray

    def log_ratios(self, parent: np.ndarray) -> Matrix:
        """Words by models: log p(w) / (back_off * parent(w)). `parent` is given at the entries of `own`."""
        return transposed(
            with_values(self.own, np.log1p(self.own.data / (per_entry(self.own, self.back_off) * parent)))
        )


def smoothed(counts: Matrix, jelinek_mercer: float, discount: float, dirichlet: float = 0) -> Smoothed:
    """Discount each count c by discount * c^discount, and give what is freed to the parent."""
    kept = with_values(counts, np.maximum(counts.data - discount * counts.data**discount, 0))
    left = row_sums(kept)
    share = (1 - jelinek_mercer) * left / np.maximum(row_sums(counts) + dirichlet * counts.shape[1], 1e-30)
    return Smoothed(
        rows_scaled(kept, share / np.maximum(left, 1e-30)), np.maximum(1 - share, _LEAST_BACK_OFF)
    )


def background_of(features: Matrix, uniform: float) -> np.ndarray:
    """The words' shares of the collection, mixed with the uniform distribution."""
    totals = np.bincount(features.indices, features.data, features.shape[1]) + 1e-9
    return ((1 - uniform) * totals / totals.sum() + uniform / max(len(totals), 1)).astype(np.float32)


def class_rows(task: LearningTask) -> Matrix:
    """Classes by rows, holding the rows' weights."""
    return transposed(rows_scaled(task.targets, task.weights))


def log_prior(task: LearningTask) -> np.ndarray:
    sizes = row_sums(class_rows(task)) + 1e-9
    return np.log(sizes / sizes.sum()).astype(np.float32)


@storable("Bayes")
class Bayes:
    """With feedback, a document is scored again after mixing in what its likeliest classes would say."""

    model: Linear
    background: np.ndarray
    sharpness: float
    feedback: float
    feedback_classes: int
    link: Link = "softmax"

    def scores(self, features: Matrix) -> np.ndarray:
        scores = self.sharpness * self.model.scores(features)
        return (
            self.sharpness * self.model.scores(self._expanded(features, scores)) if self.feedback else scores
        )

    def _expanded(self, features: Matrix, scores: np.ndarray) -> Matrix:
        assert self.model.per_length is not None
        best, rows = Ranked.of(scores, self.feedback_classes), row_numbers(features)
        classes = best.labels[rows]
        ratios = looked_up(self.model.weights, classes, features.indices[:, None])
        mix = probabilities(best.scores, "softmax")[rows] * np.exp(ratios + self.model.per_length[classes])
        mix = mix.sum(axis=1) * self.background[features.indices]
        scale = row_sums(features) / np.maximum(row_sums(features, mix), 1e-30)
        return with_values(features, (1 - self.feedback) * features.data + self.feedback * mix * scale[rows])


def fit_bayes(
    task: LearningTask,
    *,
    jelinek_mercer: float,
    prior: float,
    sharpness: float,
    uniform: float,
    discount: float = 0,
    dirichlet: float = 0,
    feedback: float = 0,
    feedback_classes: float = 1,
) -> Bayes:
    background = background_of(task.features, uniform)
    classes = smoothed(class_rows(task) @ task.features, jelinek_mercer, discount, dirichlet)
    model = Linear(
        packed(classes.log_ratios(background[classes.own.indices])),
        prior * log_prior(task),
        "softmax",
        np.log(classes.back_off).astype(np.float32),
    )
    return Bayes(model, background, sharpness, feedback, round(feedback_classes))


GENERATIVE_RANGES = {
    "prior": Range(0.05, 0.25, 1.5, log=True),
    "sharpness": Range(0.7, 3, 10, log=True),
    "uniform": Range(0, 0.3, 1),
}
_JELINEK_MERCER = {"jelinek_mercer": Range(0.5, 0.9, 0.99), **GENERATIVE_RANGES}
_PITMAN_YOR = {"discount": Range(0, 0.05, 0.3), "dirichlet": Range(1e-6, 1e-4, 1e-2, log=True)}
_FEEDBACK = {"feedback": Range(0.01, 0.1, 0.5), "feedback_classes": Range(1, 3, 8)}
BAYES = Learner(fit_bayes, _JELINEK_MERCER, generative=True, unit=False)
PITMAN_YOR_BAYES = Learner(fit_bayes, _JELINEK_MERCER | _PITMAN_YOR, generative=True, unit=False)
FEEDBACK_BAYES = Learner(fit_bayes, _JELINEK_MERCER | _FEEDBACK, generative=True, unit=False)
