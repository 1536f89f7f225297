"""Multinomial naive Bayes with Jelinek-Mercer, Dirichlet and Pitman-Yor smoothing, and model-based feedback.

These are the extensions in Puurula's SGMWeka. A smoothed unigram model is

    p(word) = discounted(word) + back_off * parent(word)

Its log likelihood splits into a term of the parent alone, which is the same for every class and is left out,
and a sparse term over the words that the model has seen. Scoring is then a sparse linear model.
"""

from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    lookup,
    per_entry,
    quantize,
    row_indices,
    row_sums,
    scale_rows,
    transposed,
    with_values,
)
from wikicast.tagging.models.base import (
    Hyperparameter,
    Learner,
    LearningTask,
    LinearScorer,
    Link,
    probabilities,
)
from wikicast.tagging.ranked import Ranked

_MIN_BACK_OFF = 1e-6


class UnigramModels(NamedTuple):
    """Smoothed unigram language models, one in each row."""

    discounted: Matrix  # shape (n_models, n_words)
    back_off: np.ndarray  # the probability that each model leaves to its parent

    @classmethod
    def fit(
        cls, counts: Matrix, jelinek_mercer: float, discount: float, dirichlet: float = 0
    ) -> "UnigramModels":
        """Reduce each count c by discount * c^discount (a power-law discount), and then smooth it."""
        discounted = with_values(counts, np.maximum(counts.data - discount * counts.data**discount, 0))
        totals = row_sums(discounted)
        totals_with_prior = np.maximum(row_sums(counts) + dirichlet * counts.shape[1], 1e-30)
        kept_mass = (1 - jelinek_mercer) * totals / totals_with_prior
        return cls(
            scale_rows(discounted, kept_mass / np.maximum(totals, 1e-30)),
            np.maximum(1 - kept_mass, _MIN_BACK_OFF),
        )

    def log_ratios(self, parent: np.ndarray) -> Matrix:
        """Return log(p(word) / (back_off * parent(word))), of shape (n_words, n_models).

        `parent` has the parent's probability at each entry of `discounted`.
        """
        ratios = self.discounted.data / (per_entry(self.discounted, self.back_off) * parent)
        return transposed(with_values(self.discounted, np.log1p(ratios)))

    @property
    def log_back_off(self) -> np.ndarray:
        """What each word of a document adds to the log likelihood, besides its log ratio."""
        return np.log(self.back_off).astype(np.float32)


def background_model(features: Matrix, uniform: float) -> np.ndarray:
    """Estimate the words' probabilities in the whole collection, mixed with the uniform distribution."""
    totals = np.bincount(features.indices, features.data, features.shape[1]) + 1e-9
    return ((1 - uniform) * totals / totals.sum() + uniform / max(len(totals), 1)).astype(np.float32)


def log_prior(task: LearningTask) -> np.ndarray:
    """Return the logarithm of each class's share of the samples."""
    sizes = row_sums(task.class_members()) + 1e-9
    return np.log(sizes / sizes.sum()).astype(np.float32)


@storable("Bayes")
class NaiveBayes:
    """A fitted multinomial naive Bayes model."""

    model: LinearScorer
    background: np.ndarray
    sharpness: float
    feedback: float  # the weight with which a document is mixed with its likeliest classes' models
    feedback_classes: int
    link: Link = "softmax"

    def scores(self, features: Matrix) -> np.ndarray:
        """Return the scaled log joint probabilities. With feedback, a document is scored twice."""
        scores = self.sharpness * self.model.scores(features)
        if self.feedback:
            scores = self.sharpness * self.model.scores(self._with_feedback(features, scores))
        return scores

    def _with_feedback(self, features: Matrix, scores: np.ndarray) -> Matrix:
        """Reweight a document's words towards their probabilities in its likeliest classes."""
        assert self.model.length_weights is not None
        top, rows = Ranked.of(scores, self.feedback_classes), row_indices(features)
        classes, posteriors = top.labels[rows], probabilities(top.scores, "softmax")[rows]
        log_ratios = lookup(self.model.weights, classes, features.indices[:, None])
        over_background = np.exp(log_ratios + self.model.length_weights[classes])
        mixture = (posteriors * over_background).sum(axis=1) * self.background[features.indices]
        scale = row_sums(features) / np.maximum(row_sums(features, mixture), 1e-30)
        mixed = (1 - self.feedback) * features.data + self.feedback * mixture * scale[rows]
        return with_values(features, mixed)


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
) -> NaiveBayes:
    """Fit a unigram model for each class, smoothed with the background. `prior` weights the class prior."""
    background = background_model(task.features, uniform)
    classes = UnigramModels.fit(task.class_members() @ task.features, jelinek_mercer, discount, dirichlet)
    model = LinearScorer(
        weights=quantize(classes.log_ratios(background[classes.discounted.indices])),
        bias=prior * log_prior(task),
        link="softmax",
        length_weights=classes.log_back_off,
    )
    return NaiveBayes(model, background, sharpness, feedback, round(feedback_classes))


GENERATIVE_HYPERPARAMETERS = {
    "prior": Hyperparameter(0.05, 0.25, 1.5, log=True),
    "sharpness": Hyperparameter(0.7, 3, 10, log=True),
    "uniform": Hyperparameter(0, 0.3, 1),
}
_JELINEK_MERCER = {"jelinek_mercer": Hyperparameter(0.5, 0.9, 0.99), **GENERATIVE_HYPERPARAMETERS}
_PITMAN_YOR = {
    "discount": Hyperparameter(0, 0.05, 0.3),
    "dirichlet": Hyperparameter(1e-6, 1e-4, 1e-2, log=True),
}
_FEEDBACK = {"feedback": Hyperparameter(0.01, 0.1, 0.5), "feedback_classes": Hyperparameter(1, 3, 8)}

BAYES = Learner(fit_bayes, _JELINEK_MERCER, generative=True, normalize=False)
PITMAN_YOR_BAYES = Learner(fit_bayes, _JELINEK_MERCER | _PITMAN_YOR, generative=True, normalize=False)
FEEDBACK_BAYES = Learner(fit_bayes, _JELINEK_MERCER | _FEEDBACK, generative=True, normalize=False)
