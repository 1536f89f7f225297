"""The one type of prediction: each document's few best labels, with their scores."""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import Matrix, from_rows, starts_of


@storable("Ranked")
class Ranked:
    """Both arrays are documents by places, best first. A score of 0 marks an empty place."""

    labels: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, places: int) -> "Ranked":
        """The largest scores of each row of a dense array. Ties go to the lower column."""
        shape = len(scores), min(places, scores.shape[1])
        ranked = cls(np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32))
        _fill_with_best(np.ascontiguousarray(scores, np.float32), ranked.labels, ranked.scores)
        return ranked

    @classmethod
    def joined(cls, parts: Sequence["Ranked"]) -> "Ranked":
        return cls(np.vstack([part.labels for part in parts]), np.vstack([part.scores for part in parts]))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray) -> "Ranked":
        return Ranked(self.labels[rows], self.scores[rows])

    def near_top(self, share: float = 0.5) -> np.ndarray:
        """Which places score above `share` of their document's top score."""
        return self.scores > share * self.scores[:, :1]

    def matrix(self, width: int, chosen: np.ndarray | None = None) -> Matrix:
        """Documents by labels: the scores, or ones at the `chosen` places."""
        values = self.scores if chosen is None else chosen
        held = values > 0
        return from_rows(starts_of(held.sum(axis=1)), self.labels[held], values[held], width)


@kernel
def _fill_with_best(dense: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
    last = labels.shape[1] - 1
    for row in range(len(dense)):
        lowest = scores[row, last]
        for column in range(dense.shape[1]):
            score = dense[row, column]
            if score > lowest:
                place = last
                while place > 0 and scores[row, place - 1] < score:
                    scores[row, place] = scores[row, place - 1]
                    labels[row, place] = labels[row, place - 1]
                    place -= 1
                scores[row, place] = score
                labels[row, place] = column
                lowest = scores[row, last]
