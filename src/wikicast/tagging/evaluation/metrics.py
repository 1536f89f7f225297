"""F1 scores of predicted label sets. Matrices are sparse, documents by labels, and nonzero means assigned."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse


class LabelCounts(NamedTuple):
    """True positives, true labels and predicted labels, counted for each document or for each label."""

    hits: np.ndarray
    true: np.ndarray
    predicted: np.ndarray

    def f1(self, when_empty: float) -> np.ndarray:
        """Return each entry's F1, and `when_empty` where nothing is true or predicted."""
        total = self.true + self.predicted
        return np.where(total > 0, 2 * self.hits / np.maximum(total, 1), when_empty)

    def micro_f1(self) -> float:
        """Return the F1 of the summed counts."""
        return float(LabelCounts(*(column.sum() for column in self)).f1(when_empty=1))

    def macro_f1(self) -> float:
        """Return the mean F1 of the entries that have a true or a predicted label."""
        seen = self.f1(when_empty=1)[self.true + self.predicted > 0]
        return float(seen.mean()) if len(seen) else 1.0


def label_matrix(label_lists: Iterable[Iterable[str] | None], labels: Sequence[str]) -> sparse.csr_array:
    """Build the indicator matrix of documents by `labels`. Any other label is dropped."""
    column = {label: number for number, label in enumerate(labels)}
    indices: list[int] = []
    starts = [0]
    for assigned in label_lists:
        indices += sorted({column[label] for label in assigned or () if label in column})
        starts.append(len(indices))
    return sparse.csr_array(
        (np.ones(len(indices), np.float32), np.array(indices, np.int32), np.array(starts, np.int32)),
        shape=(len(starts) - 1, len(labels)),
    )


def counts(truth: sparse.sparray, predicted: sparse.sparray, *, per_label: bool = False) -> LabelCounts:
    """Count true positives, true labels and predicted labels for each document, or for each label."""
    true, given = truth.astype(bool), predicted.astype(bool)
    matrices = (true.multiply(given), true, given)
    axis = 0 if per_label else 1
    return LabelCounts(*(np.asarray(matrix.sum(axis=axis, dtype=np.int64)).ravel() for matrix in matrices))


def document_f1(truth: sparse.sparray, predicted: sparse.sparray) -> np.ndarray:
    """Return each document's F1. One that has no label and gets none scores 1."""
    return counts(truth, predicted).f1(when_empty=1)


def mean_f1(truth: sparse.sparray, predicted: sparse.sparray) -> float:
    """Return the mean of the documents' F1: scikit-learn's average="samples", and WISE 2014's metric."""
    return float(document_f1(truth, predicted).mean())


def micro_f1(truth: sparse.sparray, predicted: sparse.sparray) -> float:
    """Return the F1 of all assignments pooled."""
    return counts(truth, predicted).micro_f1()


def macro_f1(truth: sparse.sparray, predicted: sparse.sparray) -> float:
    """Return the mean F1 of the labels that are true or predicted at least once."""
    return counts(truth, predicted, per_label=True).macro_f1()


MEASURES = {"mean_f1": mean_f1, "micro_f1": micro_f1, "macro_f1": macro_f1}
