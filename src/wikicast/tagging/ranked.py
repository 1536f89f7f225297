"""The prediction type of every model: each document's top k labels, with their scores."""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.tagging.matrices import CsrArrays, Matrix, csr_arrays, csr_matrix, to_indptr


@storable("Ranked")
class Ranked:
    """The top k labels of each document, best first.

    Attributes
    ----------
    labels : ndarray of shape (n_documents, k)
        Label indices. A nearest-neighbour search puts the indices of the neighbours here.
    scores : ndarray of shape (n_documents, k)
        A score of 0 marks padding, where a document has fewer than k labels.
    details : ndarray of shape (n_documents, k, n_details), optional
        Further features of each label, which the member passes on to the stack.
    """

    labels: np.ndarray
    scores: np.ndarray
    details: np.ndarray | None = None

    @classmethod
    def empty(cls, n_documents: int, k: int) -> "Ranked":
        """Create a ranking that is all padding."""
        return cls(np.zeros((n_documents, k), np.int32), np.zeros((n_documents, k), np.float32))

    @classmethod
    def of(cls, scores: np.ndarray, k: int) -> "Ranked":
        """Take the top `k` of each row of a dense array. Ties go to the lower column."""
        ranked = cls.empty(len(scores), min(k, scores.shape[1]))
        ranked.scores.fill(-np.inf)
        _dense_top_k(np.ascontiguousarray(scores, np.float32), ranked.labels, ranked.scores)
        return ranked

    @classmethod
    def of_sparse(cls, scores: Matrix, k: int) -> "Ranked":
        """Take the top `k` positive entries of each row of a sparse matrix. Ties go to the lower column."""
        ordered = scores if scores.has_sorted_indices else scores.sorted_indices()
        ranked = cls.empty(scores.shape[0], k)
        _sparse_top_k(csr_arrays(ordered), ranked.labels, ranked.scores)
        return ranked

    @classmethod
    def among(cls, labels: np.ndarray, scores: np.ndarray, k: int) -> "Ranked":
        """Take the top `k` of each document's candidate `labels`, whose `scores` have the same shape."""
        top = cls.of(scores, k)
        return cls(np.take_along_axis(labels, top.labels, axis=1) * (top.scores > 0), top.scores)

    @classmethod
    def joined(cls, parts: Sequence["Ranked"]) -> "Ranked":
        """Concatenate the rankings of several batches of documents."""
        return cls(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))

    @property
    def _arrays(self) -> list[np.ndarray]:
        return [array for array in (self.labels, self.scores, self.details) if array is not None]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray) -> "Ranked":
        return Ranked(*(array[rows] for array in self._arrays))

    def ranks_of(self, labels: np.ndarray) -> np.ndarray:
        """Find the rank, from 0, of each of a document's `labels`. One that is not ranked gets -1."""
        ranks = np.full(labels.shape, -1, np.int32)
        _find_ranks(np.where(self.scores > 0, self.labels, -1), np.ascontiguousarray(labels), ranks)
        return ranks

    def near_top(self, share: float = 0.5) -> np.ndarray:
        """Mask the labels that score above `share` of their document's top score."""
        return self.scores > share * self.scores[:, :1]

    def matrix(self, n_labels: int, mask: np.ndarray | None = None) -> Matrix:
        """Convert to a sparse matrix of documents by labels: the scores, or ones where `mask` is true."""
        values = self.scores if mask is None else mask
        nonzero = values > 0
        return csr_matrix(to_indptr(nonzero.sum(axis=1)), self.labels[nonzero], values[nonzero], n_labels)


@subroutine
def _insert(label: int, score: float, labels: np.ndarray, scores: np.ndarray) -> None:
    """Insert a label into one document's sorted top k, and drop the last."""
    rank = len(labels) - 1
    while rank > 0 and scores[rank - 1] < score:
        scores[rank], labels[rank] = scores[rank - 1], labels[rank - 1]
        rank -= 1
    scores[rank], labels[rank] = score, label


@kernel
def _dense_top_k(dense: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(dense)):
        lowest = scores[row, -1]
        for column in range(dense.shape[1]):
            if dense[row, column] > lowest:
                _insert(column, dense[row, column], labels[row], scores[row])
                lowest = scores[row, -1]


@kernel
def _sparse_top_k(matrix: CsrArrays, labels: np.ndarray, scores: np.ndarray) -> None:
    indptr, indices, data = matrix
    for row in range(len(labels)):
        for entry in range(indptr[row], indptr[row + 1]):
            if data[entry] > scores[row, -1]:
                _insert(indices[entry], data[entry], labels[row], scores[row])


@kernel
def _find_ranks(ranked_labels: np.ndarray, labels: np.ndarray, ranks: np.ndarray) -> None:
    for row in range(len(ranked_labels)):
        for i in range(labels.shape[1]):
            for rank in range(ranked_labels.shape[1]):
                if ranked_labels[row, rank] == labels[row, i]:
                    ranks[row, i] = rank
                    break
