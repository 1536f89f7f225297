"""The one type of prediction: each document's few best labels, with their scores."""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.tagging.matrices import Matrix, Rows, from_rows, rows_of, to_indptr


@storable("Ranked")
class Ranked:
    """Both arrays are documents by places, best first. A score of 0 marks an empty place."""

    labels: np.ndarray
    scores: np.ndarray
    details: np.ndarray | None = None  # documents by places by whatever else a member measured

    @classmethod
    def of(cls, scores: np.ndarray, places: int) -> "Ranked":
        """The largest scores of each row of a dense array. Ties go to the lower column."""
        shape = len(scores), min(places, scores.shape[1])
        ranked = cls(np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32))
        _fill_with_best(np.ascontiguousarray(scores, np.float32), ranked.labels, ranked.scores)
        return ranked

    @classmethod
    def among(cls, labels: np.ndarray, scores: np.ndarray, places: int) -> "Ranked":
        """The best of each row's own `labels`. An empty place gets label 0."""
        best = cls.of(scores, places)
        return cls(np.take_along_axis(labels, best.labels, axis=1) * (best.scores > 0), best.scores)

    @classmethod
    def of_sparse(cls, scores: Matrix, places: int) -> "Ranked":
        """The same for positive scores in a matrix, however wide."""
        ordered = scores if scores.has_sorted_indices else scores.sorted_indices()
        shape = scores.shape[0], places
        ranked = cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
        _fill_with_best_entries(rows_of(ordered), ranked.labels, ranked.scores)
        return ranked

    @classmethod
    def joined(cls, parts: Sequence["Ranked"]) -> "Ranked":
        return cls(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))

    @property
    def _arrays(self) -> list[np.ndarray]:
        return [array for array in (self.labels, self.scores, self.details) if array is not None]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray) -> "Ranked":
        return Ranked(*(array[rows] for array in self._arrays))

    def places_of(self, labels: np.ndarray) -> np.ndarray:
        """Where each document's `labels` are among its own, or -1."""
        places = np.full(labels.shape, -1, np.int32)
        _fill_places(np.where(self.scores > 0, self.labels, -1), np.ascontiguousarray(labels), places)
        return places

    def near_top(self, share: float = 0.5) -> np.ndarray:
        """Which places score above `share` of their document's top score."""
        return self.scores > share * self.scores[:, :1]

    def matrix(self, width: int, chosen: np.ndarray | None = None) -> Matrix:
        """Documents by labels: the scores, or ones at the `chosen` places."""
        values = self.scores if chosen is None else chosen
        held = values > 0
        return from_rows(to_indptr(held.sum(axis=1)), self.labels[held], values[held], width)


@subroutine
def _insert(label: int, score: float, labels: np.ndarray, scores: np.ndarray) -> None:
    place = len(labels) - 1
    while place > 0 and scores[place - 1] < score:
        scores[place], labels[place] = scores[place - 1], labels[place - 1]
        place -= 1
    scores[place], labels[place] = score, label


@kernel
def _fill_with_best(dense: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(dense)):
        lowest = scores[row, -1]
        for column in range(dense.shape[1]):
            if dense[row, column] > lowest:
                _insert(column, dense[row, column], labels[row], scores[row])
                lowest = scores[row, -1]


@kernel
def _fill_with_best_entries(matrix: Rows, labels: np.ndarray, scores: np.ndarray) -> None:
    starts, columns, values = matrix
    for row in range(len(labels)):
        for entry in range(starts[row], starts[row + 1]):
            if values[entry] > scores[row, -1]:
                _insert(columns[entry], values[entry], labels[row], scores[row])


@kernel
def _fill_places(own: np.ndarray, wanted: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(own)):
        for at in range(wanted.shape[1]):
            for place in range(own.shape[1]):
                if own[row, place] == wanted[row, at]:
                    places[row, at] = place
                    break
