"""Multinomial kernel density, and the Tied Document Mixture (Puurula and Myaeng, 2013).

Both model a class as the mean of its training documents' unigram models.
"""

from dataclasses import field
from functools import partial

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    lookup,
    per_entry,
    row_chunks,
    row_indices,
    row_sums,
)
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask, LinearScorer, Link
from wikicast.tagging.models.bayes import (
    GENERATIVE_HYPERPARAMETERS,
    UnigramModels,
    background_model,
    log_prior,
)
from wikicast.tagging.ranked import Ranked


@storable("Mixture")
class DocumentMixture:
    """A mixture with a component for each training document.

    Only the `exact` likeliest components are scored in full. The others count as if they shared no word with
    the new document.
    """

    classes: LinearScorer  # the log likelihood under each class's model
    documents: LinearScorer  # what each document's own model adds to that of its class
    class_of: np.ndarray  # each document's class
    sizes: np.ndarray  # each class's number of documents
    mean_log_back_off: np.ndarray = field(metadata={"stored_as": "usual_back_off"})  # of a class's documents
    prior: np.ndarray
    exact: int
    sharpness: float
    link: Link = "softmax"

    def scores(self, features: Matrix) -> np.ndarray:
        """Return the scaled log joint probability of every class."""
        chunks = row_chunks(features.shape[0], 4 * len(self.class_of))
        log_joint = np.vstack([self._log_joint(features[rows]) for rows in chunks])
        return (self.sharpness * log_joint).astype(np.float32)

    def _log_joint(self, features: Matrix) -> np.ndarray:
        by_class, by_document = self.classes.scores(features), self.documents.scores(features)
        by_document += by_class[:, self.class_of]
        top = Ranked.of(by_document, self.exact)
        cells_of_top = np.arange(len(top))[:, None], self.class_of[top.labels]
        n_others = np.tile(self.sizes, (len(top), 1))
        np.subtract.at(n_others, cells_of_top, 1)
        back_off = np.outer(row_sums(features), self.mean_log_back_off)
        log_sum = np.log(np.maximum(n_others, 1e-30)) + by_class + back_off
        np.logaddexp.at(log_sum, cells_of_top, top.scores)
        return log_sum - np.log(np.maximum(self.sizes, 1)) + self.prior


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
) -> DocumentMixture:
    """Smooth each document's model with its class's, and the class's with the background.

    With a `class_smoothing` of 1 the class drops out, which leaves the kernel density model.
    """
    background, class_of = background_model(task.features, uniform), task.targets.indices
    classes = UnigramModels.fit(task.class_members() @ task.features, class_smoothing, discount=0)
    documents = UnigramModels.fit(task.features[row_indices(task.targets)], document_smoothing, discount)
    # The parent of a document's model is its class's model, at each of the document's words.
    words, word_classes = documents.discounted.indices, per_entry(documents.discounted, class_of)
    backed_off = classes.back_off[word_classes] * background[words]
    parent = lookup(classes.discounted, words, word_classes) + backed_off
    sizes = column_counts(task.targets)
    return DocumentMixture(
        classes=_log_likelihood(classes, background[classes.discounted.indices]),
        documents=_log_likelihood(documents, parent),
        class_of=class_of,
        sizes=sizes.astype(np.float32),
        mean_log_back_off=np.bincount(class_of, documents.log_back_off, len(sizes)) / np.maximum(sizes, 1),
        prior=prior * log_prior(task),
        exact=exact,
        sharpness=sharpness,
    )


def _log_likelihood(models: UnigramModels, parent: np.ndarray) -> LinearScorer:
    no_bias = np.zeros(len(models.back_off), np.float32)
    return LinearScorer(models.log_ratios(parent), no_bias, "softmax", models.log_back_off)


_HYPERPARAMETERS = {
    "document_smoothing": Hyperparameter(0.5, 0.9, 0.99),
    "discount": Hyperparameter(0, 0.01, 0.1),
    **GENERATIVE_HYPERPARAMETERS,
}
KERNEL_DENSITY = Learner(
    partial(fit_mixture, class_smoothing=1), _HYPERPARAMETERS, generative=True, normalize=False
)
TIED_MIXTURE = Learner(
    fit_mixture,
    {"class_smoothing": Hyperparameter(0.5, 0.9, 0.99), **_HYPERPARAMETERS},
    generative=True,
    normalize=False,
)
