"""Dense vectors of length 1, rounded so that their cosines are the same in any batch."""

from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, chunks, from_rows
from wikicast.tagging.ranked import Ranked

# Every partial sum of a product is then a whole number under 2^24, which float32 adds exactly in any order.
_LENGTH = 2048


@storable("Directions")
class QuantizedEmbeddings:
    steps: np.ndarray  # int16

    @classmethod
    def of(cls, vectors: np.ndarray | Matrix) -> "QuantizedEmbeddings":
        dense = vectors if isinstance(vectors, np.ndarray) else vectors.toarray()
        lengths = np.sqrt(np.sum(dense * dense, axis=1, keepdims=True))
        return cls(np.rint(dense * (_LENGTH / np.maximum(lengths, 1e-20))).astype(np.int16))

    @cached_property
    def _floats(self) -> np.ndarray:
        return self.steps.astype(np.float32)

    def __len__(self) -> int:
        return len(self.steps)

    def matrix(self) -> Matrix:
        """As the features that learners take."""
        count, width = self.steps.shape
        columns = np.tile(np.arange(width, dtype=np.int32), count)
        return from_rows(np.arange(count + 1) * width, columns, self._floats.ravel() / _LENGTH, width)

    def cosines(self, others: "QuantizedEmbeddings") -> np.ndarray:
        return self._floats @ others._floats.T / np.float32(_LENGTH**2)

    def nearest(self, queries: "QuantizedEmbeddings", count: int, bonus: np.ndarray | None = None) -> Ranked:
        """For each query, the rows with the largest cosine plus their `bonus`."""
        parts = []
        for rows in chunks(len(queries), len(self) // 16):
            products = queries._floats[rows] @ self._floats.T
            if bonus is not None:
                products += bonus * np.float32(_LENGTH**2)
            parts.append(Ranked.of(products, count))
        found = Ranked.joined(parts)
        return Ranked(found.labels, found.scores / np.float32(_LENGTH**2))
