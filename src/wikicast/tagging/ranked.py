"""The prediction type of every model: each document's top k labels, with their scores."""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import inplace_kernel
from wikicast.tagging.matrices import Matrix, csr_arrays, csr_matrix, row_chunks, to_indptr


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
        n_rows, n_columns = scores.shape
        top = cls.empty(n_rows, min(k, n_columns))
        top.scores.fill(-np.inf)
        values = np.ascontiguousarray(scores, np.float32).ravel()
        _fill_top_k(np.arange(n_rows + 1) * n_columns, values, top.labels, top.scores)
        return top

    @classmethod
    def of_sparse(cls, scores: Matrix, k: int) -> "Ranked":
        """Take the top `k` positive entries of each row of a sparse matrix. Ties go to the lower column."""
        indptr, indices, data = csr_arrays(scores if scores.has_sorted_indices else scores.sorted_indices())
        top = cls.empty(scores.shape[0], k)
        _fill_top_k(indptr, data, top.labels, top.scores)
        filled = top.scores > 0
        top.labels[filled] = indices[(top.labels + indptr[:-1, None])[filled]]
        return top

    @classmethod
    def among(cls, labels: np.ndarray, scores: np.ndarray, k: int) -> "Ranked":
        """Take the top `k` of each document's candidate `labels`, whose `scores` have the same shape."""
        top = cls.of(scores, k)
        return cls(np.take_along_axis(labels, top.labels, axis=1) * (top.scores > 0), top.scores)

    @classmethod
    def joined(cls, parts: Sequence["Ranked"]) -> "Ranked":
        """Concatenate the rankings of several batches of documents."""
        if len(parts) == 1:
            return parts[0]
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
        ranked_labels, ranks = np.where(self.scores > 0, self.labels, -1), []
        for rows in row_chunks(len(labels), labels.shape[1] * ranked_labels.shape[1]):
            is_same = labels[rows, :, None] == ranked_labels[rows, None, :]
            first = is_same.argmax(axis=2)
            ranks.append(np.where((first > 0) | is_same[:, :, 0], first, -1))
        return np.concatenate(ranks)

    def near_top(self, share: float = 0.5) -> np.ndarray:
        """Mask the labels that score above `share` of their document's top score."""
        return self.scores > share * self.scores[:, :1]

    def matrix(self, n_labels: int, mask: np.ndarray | None = None) -> Matrix:
        """Convert to a sparse matrix of documents by labels: the scores, or ones where `mask` is true."""
        values = self.scores if mask is None else mask
        nonzero = values > 0
        return csr_matrix(to_indptr(nonzero.sum(axis=1)), self.labels[nonzero], values[nonzero], n_labels)


@inplace_kernel
def _fill_top_k(indptr: np.ndarray, values: np.ndarray, positions: np.ndarray, scores: np.ndarray) -> None:
    """Insert each row's values into its sorted `scores`, and their positions in the row into `positions`."""
    last = scores.shape[1] - 1
    for row in range(len(scores)):
        row_values, lowest = values[indptr[row] : indptr[row + 1]], scores[row, last]
        for position in range(len(row_values)):
            value = row_values[position]
            if value > lowest:
                rank = last
                while rank > 0 and scores[row, rank - 1] < value:
                    scores[row, rank], positions[row, rank] = scores[row, rank - 1], positions[row, rank - 1]
                    rank -= 1
                scores[row, rank], positions[row, rank] = value, position
                lowest = scores[row, last]
