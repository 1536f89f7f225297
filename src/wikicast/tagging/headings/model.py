"""Score main headings, and then their subdivisions.

A whole heading is often too rare to learn. So a second stack scores each main heading, from the evidence of
all the headings that have it, in any thesaurus. A logistic regression then gives each of its known subdivided
forms a probability, given the main heading, from evidence that a subdivision shares across main headings.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.stats.links import log_odds, sigmoid
from wikicast.tagging.ensemble.boosting import BoostedStack
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    lookup,
    one_per_row,
    row_indices,
    row_lengths,
    transposed,
    with_values,
)
from wikicast.tagging.models.lexical.matching import NameMatcher
from wikicast.tagging.models.member import TaggingMember
from wikicast.tagging.ranked import Ranked

_TOP_K = 100
_RANKED_LABELS = 64
_MIN_MAIN_PROBABILITY = 0.01  # of a main heading whose subdivided forms are scored
_SURE_SHARE = 0.5  # subdivisions are given if they are likelier than this, given their main heading
# Under this score a main heading needs a reviewer anyway, so it comes with subdivisions that are only likely.
_MAX_GUESSED_MAIN = 0.8
_MIN_TOP_PROBABILITY = 0.1


@storable("HeadingStructure")
class HeadingStructure:
    """How the labels are built. Whole headings are the first labels, which the first stack ranks."""

    main_of_whole: np.ndarray  # each whole heading's main heading
    main_labels: np.ndarray  # each main heading's label
    name_of_main: np.ndarray  # equal for main headings that different thesauri spell alike
    thesaurus_of_main: np.ndarray
    subdivisions: np.ndarray  # shape (n_whole, 3): each one's first subdivisions, repeated to fill the row
    is_subdivided: np.ndarray  # for each whole heading; False too if it is its own main heading

    @property
    def whole_to_main(self) -> Matrix:
        """Ones in a matrix of whole headings by main headings."""
        return indicator(self.main_of_whole)

    @property
    def n_labels(self) -> int:
        """The number of whole headings, and of main headings that are none of those."""
        return max(len(self.main_of_whole), int(self.main_labels.max()) + 1)


def indicator(columns: np.ndarray) -> Matrix:
    """Build the matrix whose row i has a one in column `columns[i]`."""
    return one_per_row(columns, np.ones(len(columns)), int(columns.max()) + 1)


class HeadingEvidence(NamedTuple):
    """Several models' rankings of the same documents."""

    whole: Ranked  # the first stack's, of whole headings
    by_name: Ranked  # a label tree's, of the main headings' names
    neighbours: Ranked  # of main headings
    lexical: Ranked  # of main headings
    subdivisions: Ranked  # the nearest neighbours', of subdivisions

    def take(self, rows: np.ndarray) -> "HeadingEvidence":
        """Select documents by their positions."""
        return HeadingEvidence(*(ranked[rows] for ranked in self))

    def main_rankings(self, structure: HeadingStructure) -> list[Ranked]:
        """Turn the evidence into rankings of main headings, for the second stack."""
        summed = Ranked.of_sparse(
            self.whole.matrix(len(structure.main_of_whole)) @ structure.whole_to_main, _TOP_K
        )
        # A name counts for a thesaurus as far as similar records use that thesaurus.
        names, thesauri = indicator(structure.name_of_main), structure.thesaurus_of_main
        by_name = Ranked.of_sparse(self.by_name.matrix(names.shape[1]) @ transposed(names), _TOP_K)
        votes = (self.neighbours.matrix(len(thesauri)) @ indicator(thesauri)).toarray() + 0.05
        shares = np.take_along_axis(
            votes / votes.max(axis=1, keepdims=True), thesauri[by_name.labels], axis=1
        )
        return [
            Ranked(summed.labels, -np.expm1(-summed.scores)),
            Ranked.among(by_name.labels, by_name.scores * np.sqrt(shares), _TOP_K),
            self.neighbours,
            self.lexical,
        ]

    def subdivided_forms(
        self, structure: HeadingStructure, mains: Matrix, uses: np.ndarray
    ) -> tuple[Matrix, np.ndarray]:
        """List the subdivided forms of each document's `mains` that have any `uses`, with their features.

        Returns a matrix of documents by whole headings, with the values of `mains`, and a row of features for
        each of its entries.
        """
        forms = transposed(structure.whole_to_main)
        pairs = mains @ with_values(forms, (structure.is_subdivided & (uses > 0))[forms.indices] * forms.data)
        pairs.sort_indices()
        rows, whole, main = row_indices(pairs), pairs.indices, structure.main_of_whole[pairs.indices]
        first_stack = self.whole.matrix(len(uses))
        own, of_main = (
            lookup(first_stack, whole, rows),
            lookup(first_stack @ structure.whole_to_main, main, rows),
        )
        main_uses = np.bincount(structure.main_of_whole, uses)[main]
        by_subdivision = self.subdivisions.matrix(int(structure.subdivisions.max()) + 1)
        subdivisions = log_odds(lookup(by_subdivision, structure.subdivisions[whole], rows[:, None]), 0.01)
        columns = [
            log_odds(own / (of_main + 0.01), 0.01),
            log_odds(own, 0.001),
            log_odds(uses[whole] / (main_uses + 1), 0.01),
            np.log(main_uses),
            subdivisions.min(axis=1),
            subdivisions.mean(axis=1),
            np.ones(len(whole)),
        ]
        return pairs, np.column_stack(columns)


@storable("HeadingStack")
class HeadingStack:
    """Turns the evidence into one ranking of main headings and their subdivided forms."""

    structure: HeadingStructure
    stack: BoostedStack
    uses: np.ndarray  # each whole heading's training documents
    coefficients: np.ndarray  # of `HeadingEvidence.subdivided_forms`

    def with_label_counts(self, truth: Matrix) -> "HeadingStack":
        """Count the headings again, on the training documents of one fold."""
        stack = self.stack.with_label_counts(main_truth(truth, self.structure))
        return HeadingStack(self.structure, stack, column_counts(truth), self.coefficients)

    def rank(self, evidence: HeadingEvidence, lengths: np.ndarray) -> Ranked:
        """Rank the labels. A main heading's score is the probability that a record has it in any form."""
        structure = self.structure
        mains = self.stack.combine(evidence.main_rankings(structure), lengths)
        likely = Ranked(mains.labels, mains.scores * (mains.scores >= _MIN_MAIN_PROBABILITY))
        forms, features = evidence.subdivided_forms(
            structure, likely.matrix(len(structure.main_labels)), self.uses
        )
        forms = with_values(forms, forms.data * sigmoid(np.sum(features * self.coefficients, axis=1)))
        forms.resize(len(mains), structure.n_labels)
        alone = Ranked(structure.main_labels[mains.labels], mains.scores).matrix(structure.n_labels)
        return Ranked.of_sparse(Matrix(alone + forms), _RANKED_LABELS)


def main_truth(truth: Matrix, structure: HeadingStructure) -> Matrix:
    """Convert a matrix of documents by whole headings to one of documents by main headings."""
    return (truth @ structure.whole_to_main).sign().sorted_indices()


@storable("HeadingModel")
class HeadingModel:
    """The part of a saved model that turns its ranking of whole headings into the final one."""

    by_name: TaggingMember
    neighbours: TaggingMember
    matcher: NameMatcher
    lexical: TaggingMember
    subdivisions: TaggingMember
    stack: HeadingStack

    def rank(self, whole: Ranked, documents: Documents, word_counts: Matrix) -> Ranked:
        """Rank main headings and subdivided ones, given the first stack's ranking of `whole` headings."""
        evidence = HeadingEvidence(
            whole=whole,
            by_name=self.by_name.rank(word_counts),
            neighbours=self.neighbours.rank(word_counts),
            lexical=self.lexical.rank(self.matcher.transform(documents)),
            subdivisions=self.subdivisions.rank(word_counts),
        )
        return self.stack.rank(evidence, row_lengths(word_counts))

    def nearest_whole(self, labels: np.ndarray) -> np.ndarray:
        """Replace each main heading that the first stack lacks by its commonest subdivided form."""
        return self._nearest_whole[labels]

    @cached_property
    def _nearest_whole(self) -> np.ndarray:
        structure = self.stack.structure
        whole = np.arange(structure.n_labels)
        is_new = structure.main_labels >= len(structure.main_of_whole)
        whole[structure.main_labels[is_new]] = np.unique(structure.main_of_whole, return_index=True)[1][
            is_new
        ]
        return whole


@storable("HeadingDecision")
class HeadingDecision:
    """Gives the main headings from a threshold up, each with its likely subdivisions, or else alone."""

    main_of_label: np.ndarray  # the label of each label's main heading
    threshold: float
    # The probability, given an unsure main heading, from which its subdivisions are given. None in format 3.
    likely_share: float | None = None

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Mask the labels that become tags. The best main heading does even if it is only plausible."""
        is_main, is_given_form, is_replaced = self._roles(ranked)
        return is_given_form | (is_main & self._is_likely(ranked) & ~is_replaced)

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        """Return the scores, with 0 for a main heading that is given with subdivisions."""
        return ranked.scores * ~self._roles(ranked)[2]

    def with_main_headings(
        self, label_lists: Sequence[Sequence[str] | None], labels: Sequence[str]
    ) -> list[list[str] | None]:
        """Add their main headings to documents' true labels, since one that is given alone is right too."""
        main_of = {label: labels[main] for label, main in zip(labels, self.main_of_label, strict=True)}
        return [
            list(dict.fromkeys([*own, *map(main_of.get, own, own)])) if own else None for own in label_lists
        ]

    def _is_likely(self, ranked: Ranked) -> np.ndarray:
        is_likely = ranked.scores >= self.threshold
        is_likely[:, 0] |= ranked.scores[:, 0] >= _MIN_TOP_PROBABILITY
        return is_likely

    def _roles(self, ranked: Ranked) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Mask the main headings, the subdivided ones that are given, and the main headings of those."""
        mains = self.main_of_label[ranked.labels]
        is_main, ranks = mains == ranked.labels, ranked.ranks_of(mains)
        main_scores = np.take_along_axis(ranked.scores, ranks, axis=1) * (ranks >= 0)
        is_given = ranked.scores >= np.maximum(_SURE_SHARE * main_scores, self.threshold)
        if self.likely_share is not None:
            is_best_form = Ranked(mains, ranked.scores * ~is_main).ranks_of(mains) == np.arange(
                mains.shape[1]
            )
            has_likely_main = np.take_along_axis(self._is_likely(ranked), ranks, axis=1) & (ranks >= 0)
            is_given |= (
                ((is_best_form & has_likely_main) | (ranked.scores >= self.threshold))
                & (ranked.scores >= self.likely_share * main_scores)
                & (main_scores < _MAX_GUESSED_MAIN)
            )
        is_given &= ~is_main
        return is_main, is_given, Ranked(mains, is_given).ranks_of(ranked.labels) >= 0
