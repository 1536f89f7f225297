"""Unit vectors rounded to integers, so that their cosines are exactly the same in any batch."""

from dataclasses import field
from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, csr_matrix, row_chunks
from wikicast.tagging.ranked import Ranked

# At this length every partial sum of a dot product is a whole number under 2^24, which float32 adds exactly
# in any order.
_LENGTH = 2048
_BYTE_LENGTH = 256  # among a hundred dimensions or more, no component is near half of the length


@storable("Directions")
class QuantizedEmbeddings:
    """Dense vectors, scaled to a common length and rounded to int16."""

    values: np.ndarray = field(metadata={"stored_as": "steps"})  # shape (n_vectors, n_dimensions)
    length: int = _LENGTH

    @classmethod
    def of(cls, vectors: np.ndarray | Matrix) -> "QuantizedEmbeddings":
        """Normalise and round the rows of an array."""
        dense = vectors if isinstance(vectors, np.ndarray) else vectors.toarray()
        lengths = np.sqrt(np.sum(dense * dense, axis=1, keepdims=True))
        return cls(np.rint(dense * (_LENGTH / np.maximum(lengths, 1e-20))).astype(np.int16))

    @classmethod
    def joined(cls, parts: list["QuantizedEmbeddings"]) -> "QuantizedEmbeddings":
        """Concatenate several batches of vectors."""
        return cls(np.vstack([part.values for part in parts]), parts[0].length)

    def as_bytes(self) -> "QuantizedEmbeddings":
        """Round further, to int8. A cosine is then off by about 0.001."""
        values = np.rint(self.values * np.float32(_BYTE_LENGTH / self.length)).clip(-127, 127)
        return QuantizedEmbeddings(values.astype(np.int8), _BYTE_LENGTH)

    @cached_property
    def _floats(self) -> np.ndarray:
        """The vectors at the usual length."""
        return self.values * np.float32(_LENGTH / self.length)

    @cached_property
    def _floats_by_dimension(self) -> np.ndarray:
        """The transpose of `_floats`, with which a few queries are multiplied nearly twice as fast."""
        return np.ascontiguousarray(self.values.T) * np.float32(_LENGTH / self.length)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | np.ndarray) -> "QuantizedEmbeddings":
        return QuantizedEmbeddings(self.values[rows], self.length)

    def matrix(self) -> Matrix:
        """Convert to unit vectors in the sparse format that learners take."""
        n_vectors, n_dimensions = self.values.shape
        indptr = np.arange(n_vectors + 1) * n_dimensions
        indices = np.tile(np.arange(n_dimensions, dtype=np.int32), n_vectors)
        return csr_matrix(indptr, indices, self._floats.ravel() / _LENGTH, n_dimensions)

    def cosines(self, others: "QuantizedEmbeddings") -> np.ndarray:
        """Compute the cosine of each vector with each of the `others`."""
        return self._floats @ others._floats.T / np.float32(_LENGTH**2)

    def nearest(self, queries: "QuantizedEmbeddings", k: int, bias: np.ndarray | None = None) -> Ranked:
        """Find, for each query, the `k` vectors with the largest cosine plus their `bias`."""
        parts = []
        for rows in row_chunks(len(queries), len(self) // 16):
            products = queries._floats[rows] @ self._floats_by_dimension
            if bias is not None:
                products += bias * np.float32(_LENGTH**2)
            parts.append(Ranked.of(products, k))
        top = Ranked.joined(parts)
        return Ranked(top.labels, top.scores / np.float32(_LENGTH**2))
