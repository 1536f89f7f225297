"""A class as the mean of its documents' models: kernel density, and the Tied Document Mixture."""

from functools import partial

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    chunks,
    column_counts,
    looked_up,
    per_entry,
    row_numbers,
    row_sums,
)
from wikicast.tagging.models.base import Learner, LearningTask, Linear, Link, Range
from wikicast.tagging.models.bayes import GENERATIVE_RANGES, background_of, class_rows, log_prior, smoothed
from wikicast.tagging.ranked import Ranked


@storable("Mixture")
class Mixture:
    """Only the `exact` likeliest documents are scored in full; the others as if they shared no word."""

    classes: Linear  # the log likelihood under each class's model
    documents: Linear  # what each document's own model adds to that of its class
    class_of: np.ndarray
    sizes: np.ndarray
    usual_back_off: np.ndarray  # the mean log back-off weight of each class's documents
    prior: np.ndarray
    exact: int
    sharpness: float
    link: Link = "softmax"

    def scores(self, features: Matrix) -> np.ndarray:
        parts = [self._scores(features[rows]) for rows in chunks(features.shape[0], 4 * len(self.class_of))]
        return (self.sharpness * np.vstack(parts)).astype(np.float32)

    def _scores(self, features: Matrix) -> np.ndarray:
        classes, documents = self.classes.scores(features), self.documents.scores(features)
        documents += classes[:, self.class_of]
        best = Ranked.of(documents, self.exact)
        cells = np.arange(len(best))[:, None], self.class_of[best.labels]
        others = np.tile(self.sizes, (len(best), 1))
        np.subtract.at(others, cells, 1)
        total = (
            np.log(np.maximum(others, 1e-30)) + classes + np.outer(row_sums(features), self.usual_back_off)
        )
        np.logaddexp.at(total, cells, best.scores)
        return total - np.log(np.maximum(self.sizes, 1)) + self.prior


def fit_mixture(
    task: LearningTask,
    *,
    document_smoothing: float,
    class_smoothing: float,
    discount: float,
    prior: float,
    sharpness: float,
    uniform: float,
    exact: int = 50,
) -> Mixture:
    """Smooth each document with its class, and the class with the background.

    With a `class_smoothing` of 1 the class drops out, which leaves the kernel density model.
    """
    background = background_of(task.features, uniform)
    classes = smoothed(class_rows(task) @ task.features, class_smoothing, 0)
    class_of = task.targets.indices
    documents = smoothed(task.features[row_numbers(task.targets)], document_smoothing, discount)
    words, owners = documents.own.indices, per_entry(documents.own, class_of)
    parent = looked_up(classes.own, words, owners) + classes.back_off[owners] * background[words]
    sizes, back_off = column_counts(task.targets), np.log(documents.back_off).astype(np.float32)
    return Mixture(
        Linear(
            classes.log_ratios(background[classes.own.indices]),
            np.zeros(len(sizes), np.float32),
            "softmax",
            np.log(classes.back_off).astype(np.float32),
        ),
        Linear(documents.log_ratios(parent), np.zeros_like(back_off), "softmax", back_off),
        class_of,
        sizes.astype(np.float32),
        np.bincount(class_of, back_off, len(sizes)) / np.maximum(sizes, 1),
        prior * log_prior(task),
        exact,
        sharpness,
    )


_RANGES = {"document_smoothing": Range(0.5, 0.9, 0.99), "discount": Range(0, 0.01, 0.1), **GENERATIVE_RANGES}
KERNEL_DENSITY = Learner(partial(fit_mixture, class_smoothing=1), _RANGES, generative=True, unit=False)
TIED_MIXTURE = Learner(
    fit_mixture, {"class_smoothing": Range(0.5, 0.9, 0.99), **_RANGES}, generative=True, unit=False
)
