"""The training documents' labels, and which documents each model learns from and is judged on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, from_rows

# No label is empty, so the empty string can be the label of documents to which none applies.
NO_LABEL = ""
# With more labels than this, a model for each would take too long.
MANY_LABELS = 2000
PLACES = 24
Order = Literal["shuffled", "drift", "time_ordered"]


@storable("Segments")
class Splits:
    """Row numbers are ascending within each part."""

    labels: Sequence[str]  # commonest first
    truth: Matrix
    weights: np.ndarray
    groups: np.ndarray  # equal for the documents that are never parted
    rounds: Sequence[Sequence[np.ndarray]]  # the rows to learn from, and the rows then held out
    development: Sequence[np.ndarray]  # folds for choosing parameters
    trials: Sequence[
        np.ndarray
    ]  # held-out rows, each part to be scored by a combiner that is fitted without it
    refit: bool
    order: Order
    folds = property(lambda self: self.rounds)
    outer_folds = property(lambda self: self.trials)
    top_k = property(lambda self: self.places)

    @cached_property
    def heldout(self) -> np.ndarray:
        return np.sort(np.concatenate([held for _, held in self.rounds]))

    @property
    def file_order(self) -> np.ndarray:
        """What puts the rounds' results, joined, in the order of `heldout`."""
        return np.argsort(np.concatenate([held for _, held in self.rounds]))

    def fold_labels(self) -> list[tuple[Matrix, np.ndarray]]:
        """For each round: the labels that it learnt from, and the places of its rows in `heldout`."""
        return [(self.truth[learnt], np.searchsorted(self.heldout, held)) for learnt, held in self.rounds]

    @property
    def usual_count(self) -> float:
        """Labels for each document."""
        return self.truth.nnz / self.truth.shape[0]

    @property
    def many_labels(self) -> bool:
        return len(self.labels) > MANY_LABELS

    @property
    def places(self) -> int:
        """How many labels a member ranks for each document."""
        return max(100 if self.many_labels else PLACES, round(4 * self.usual_count))

    def widened(self, labels: Sequence[str]) -> "Splits":
        """With columns for further labels, which no document has."""
        truth = from_rows(self.truth.indptr, self.truth.indices, self.truth.data, len(labels))
        return replace(self, labels=labels, truth=truth)

    @property
    def scored(self) -> np.ndarray:
        return np.sort(np.concatenate(self.trials))

    def without(self, rows: np.ndarray) -> "Splits":
        """As if these rows had never been held out."""
        rounds = [[learnt, np.setdiff1d(held, rows)] for learnt, held in self.rounds]
        return replace(self, rounds=[parts for parts in rounds if len(parts[1])])
