"""Correct the names' probabilities by a few labelled documents, such as a library's first decisions.

A dozen documents are too few to fit a model on, but they can be counted: how often each label is used, how
often its name was right, and which labels the most similar of them have. A logistic regression with fixed
coefficients weighs these counts. With no documents, the names' probabilities stay as they are.
"""

from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import log_odds, sigmoid
from wikicast.tagging.matrices import Matrix, column_counts, lookup
from wikicast.tagging.models.neighbours import InvertedIndex
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.tfidf import TfIdf, fit_tfidf

# In the order of `ColdStartRanker.candidates`. `benchmarks/cold_start.py tune` fits them.
DOCUMENT_COEFFICIENTS = np.array([2.38, -1.05, 0.81, -0.87, -0.36, 0.04, 4.91, 2.24, 0.5, 0.04, -0.24, -0.09])
_NEIGHBOURS = 20
_CANDIDATES = 48
_UNMATCHED_PROBABILITY = 0.001  # of a label whose name is not like the text
_NULL_SIMILARITY = 0.25  # of an imaginary neighbour with no labels, so that distant ones count for little
_PRIOR_USES = 0.5
_HALF_WEIGHT_DOCUMENTS = 50  # with this many documents, the names count half as much less as they ever will


class ColdStartFeatures(NamedTuple):
    """What the ranker reads of a batch of texts."""

    name_probabilities: Matrix  # texts by labels
    word_counts: Matrix

    def take(self, rows: np.ndarray) -> "ColdStartFeatures":
        """Select texts by their positions."""
        return ColdStartFeatures(self.name_probabilities[rows].sorted_indices(), self.word_counts[rows])


@storable("ColdStartRanker")
class ColdStartRanker:
    """Ranks labels by their names' probabilities and by the labels of a few documents."""

    truth: Matrix  # the documents by labels
    expected_uses: np.ndarray  # of each label on those documents, by its names alone
    tfidf: TfIdf
    index: InvertedIndex | None  # None without documents
    coefficients: np.ndarray

    @classmethod
    def of(cls, features: ColdStartFeatures, truth: Matrix) -> "ColdStartRanker":
        """Count and index the labelled documents, of which there may be none."""
        tfidf = fit_tfidf(features.word_counts)
        return cls(
            truth=truth,
            expected_uses=features.name_probabilities.sum(axis=0),
            tfidf=tfidf,
            index=InvertedIndex.of(tfidf.transform(features.word_counts)) if truth.shape[0] else None,
            coefficients=DOCUMENT_COEFFICIENTS,
        )

    def candidates(self, features: ColdStartFeatures) -> Ranked:
        """List the labels that the names or the neighbours suggest. Scores are the names' probabilities.

        The `details` are 0 without documents. They are the neighbours' vote and its square root; the log
        ratios of a label's uses to those that its names predict, and to the average; a weight that grows with
        the documents, alone and times the names' log odds; those first four times the weight, since a few
        documents say less than many; and the second and fourth times the log odds.
        """
        by_name, votes = features.name_probabilities, self._votes(features.word_counts)
        found = Ranked.of_sparse(Matrix(by_name + votes), _CANDIDATES)
        probabilities = np.maximum(lookup(by_name, found.labels), _UNMATCHED_PROBABILITY)
        vote, uses, n_documents = lookup(votes, found.labels), column_counts(self.truth), self.truth.shape[0]
        smoothed_uses = uses[found.labels] + _PRIOR_USES
        weight = n_documents / (n_documents + _HALF_WEIGHT_DOCUMENTS)
        counted = [
            vote,
            np.sqrt(vote),
            np.log(smoothed_uses / (self.expected_uses[found.labels] + _PRIOR_USES)),
            np.log(smoothed_uses / (uses.mean() + _PRIOR_USES)),
        ]
        by_names = log_odds(probabilities)
        columns = [
            *counted,
            weight,
            weight * by_names,
            *(weight * column for column in counted),
            *(by_names * column for column in counted[1::2]),
        ]
        details = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
        return Ranked(found.labels, probabilities * (found.scores > 0), details)

    def rank(self, features: ColdStartFeatures, k: int) -> Ranked:
        """Return each text's top `k` labels, with their probabilities."""
        found = self.candidates(features)
        assert found.details is not None
        details = found.details[..., : len(self.coefficients)]  # models of format 3 weigh the first six
        logits = log_odds(found.scores) + np.sum(details * self.coefficients, axis=-1)
        return Ranked.among(found.labels, sigmoid(logits) * (found.scores > 0), k)

    def _votes(self, word_counts: Matrix) -> Matrix:
        if self.index is None:
            return Matrix((word_counts.shape[0], self.truth.shape[1]), dtype=np.float32)
        nearest = self.index.nearest(self.tfidf.transform(word_counts), _NEIGHBOURS)
        weights = nearest.scores**2
        weights /= weights.sum(axis=1, keepdims=True) + _NULL_SIMILARITY**2
        return (Ranked(nearest.labels, weights).matrix(self.truth.shape[0]) @ self.truth).sorted_indices()
