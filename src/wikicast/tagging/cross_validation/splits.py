"""The labels of the training documents, and which documents each model is trained and validated on."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.sampling import sample_by_label
from wikicast.tagging.matrices import Matrix, csr_matrix

if TYPE_CHECKING:
    from wikicast.corpus.documents import Documents

# No label is empty, so the empty string can be the label of documents to which none applies.
NO_LABEL = ""
# With more labels than this, a model for each would take too long.
MANY_LABELS = 2000
# What a text's length is divided by, to stand for its term counts where those are not at hand.
_CHARACTERS_PER_ENTRY = 3
_TOP_K, _TOP_K_OF_MANY = 24, 100
# How the training file is ordered: not at all, by a drift that was detected, or by time as the user says.
Order = Literal["shuffled", "drift", "time_ordered"]


class Partition(NamedTuple):
    """The parts of `Splits`, as groups of documents instead of rows."""

    folds: list[list[np.ndarray]]
    development: list[np.ndarray]
    outer_folds: list[np.ndarray]


@storable("Segments")
class Splits:
    """Nested cross-validation splits of the training documents. Each part holds ascending row numbers.

    Attributes
    ----------
    labels : sequence of str
        The label of each column of `truth`, commonest first.
    truth : sparse matrix of shape (n_documents, n_labels)
        Ones for each document's labels.
    weights : ndarray of shape (n_documents,)
        Sample weights, with a mean of 1.
    groups : ndarray of shape (n_documents,)
        Equal for copies of a document, which are never parted.
    folds : sequence of (train rows, test rows)
        A member is trained on each, and its predictions for the test rows train the stack.
    development : sequence of ndarray
        The validation folds of a hyperparameter search.
    outer_folds : sequence of ndarray
        Parts of the held-out rows. Selection and stacking are repeated without each, to score it fairly.
    refit : bool
        Whether members are finally trained on all the documents.
    order : {"shuffled", "drift", "time_ordered"}
        Unless shuffled, only the end of the file is scored.
    max_entries : int, optional
        The most term counts that one model trains on. See `sample_by_label`.
    """

    labels: Sequence[str]
    truth: Matrix
    weights: np.ndarray
    groups: np.ndarray
    folds: Sequence[Sequence[np.ndarray]] = field(metadata={"stored_as": "rounds"})
    development: Sequence[np.ndarray]
    outer_folds: Sequence[np.ndarray] = field(metadata={"stored_as": "trials"})
    refit: bool
    order: Order
    max_entries: int | None = None

    @cached_property
    def heldout(self) -> np.ndarray:
        """The test rows of all the folds."""
        return np.sort(np.concatenate([test for _, test in self.folds]))

    @property
    def heldout_order(self) -> np.ndarray:
        """The permutation that puts the folds' concatenated predictions in the order of `heldout`."""
        return np.argsort(np.concatenate([test for _, test in self.folds]))

    @property
    def scored(self) -> np.ndarray:
        """The rows of all the outer folds, from which the reported scores come."""
        return np.sort(np.concatenate(self.outer_folds))

    def fold_truths(self) -> Iterator[tuple[Matrix, np.ndarray]]:
        """Yield each fold's training labels, and the positions of its test rows in `heldout`."""
        return ((self.truth[train], np.searchsorted(self.heldout, test)) for train, test in self.folds)

    @property
    def label_cardinality(self) -> float:
        """The mean number of labels of a document."""
        return self.truth.nnz / self.truth.shape[0]

    @property
    def many_labels(self) -> bool:
        """Whether there are too many labels to train a model for each."""
        return len(self.labels) > MANY_LABELS

    @property
    def top_k(self) -> int:
        """The number of labels that a member ranks for each document."""
        return max(_TOP_K_OF_MANY if self.many_labels else _TOP_K, round(4 * self.label_cardinality))

    def with_labels(self, labels: Sequence[str]) -> "Splits":
        """Add empty columns for labels that no document has. `labels` begins with the present ones."""
        truth = csr_matrix(self.truth.indptr, self.truth.indices, self.truth.data, len(labels))
        return replace(self, labels=labels, truth=truth)

    def within_budget(self, documents: "Documents") -> tuple["Documents", "Splits"]:
        """Keep the held-out documents and a sample of the others, for a model that reads the texts itself.

        Returns those documents and their splits, whose `heldout` are the same documents in the same order.
        """
        keys = np.random.default_rng(0).random(len(documents))
        sample = sample_by_label(self.truth, documents.sizes // _CHARACTERS_PER_ENTRY, self.max_entries, keys)
        rows = np.union1d(sample, self.heldout)
        if len(rows) == len(documents):
            return documents, self

        def renumbered(parts: Sequence[np.ndarray]) -> list[np.ndarray]:
            return [np.flatnonzero(np.isin(rows, part)) for part in parts]

        return documents.take(rows), replace(
            self,
            truth=self.truth[rows],
            weights=self.weights[rows],
            groups=self.groups[rows],
            folds=list(map(renumbered, self.folds)),
            development=renumbered(self.development),
            outer_folds=renumbered(self.outer_folds),
        )

    def without(self, rows: np.ndarray) -> "Splits":
        """Remove rows from the folds' test parts, and drop a fold that has none left."""
        folds = [[train, np.setdiff1d(test, rows)] for train, test in self.folds]
        return replace(self, folds=[[train, test] for train, test in folds if len(test)])
