"""A saved CSR matrix that is too large to load: it is written in parts, and read by rows."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from wikicast.io.files import StrPath
from wikicast.io.storage import ChunkedArray, read_outline, save

_ENTRIES_AT_ONCE = 1 << 24


def _index_type(n_entries: int) -> type:
    return np.int32 if n_entries < 2**31 else np.int64


class StoredMatrix:
    """A matrix that `storage.save` wrote. Like a CSR matrix, it has `shape`, `indptr` and `matrix[rows]`."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        self._data, self._indices, indptr, n_rows, n_columns = read_outline(path)["sparse"]
        self.shape: tuple[int, int] = n_rows, n_columns
        self.indptr = np.array(self._mapped(indptr, 0, n_rows + 1), np.int64)

    def _mapped(self, array: dict[str, Any], start: int, end: int) -> np.ndarray:
        """Map a part of an array. Its pages count as the job's memory only for as long as it is mapped."""
        dtype = np.dtype(array["layout"][1])
        if dtype.kind not in "if":
            raise ValueError(f"{self._path}: a matrix holds only numbers")
        if start == end:
            return np.zeros(0, dtype)
        return np.memmap(self._path, dtype, "r", array["offset"] + start * dtype.itemsize, end - start)

    def _blocks(self) -> np.ndarray:
        """Return the row at which each block of bounded size starts, and then the number of rows."""
        starts = np.searchsorted(self.indptr, range(0, self.indptr[-1], _ENTRIES_AT_ONCE))
        return np.unique([0, *starts, self.shape[0]])

    def _block(self, first: int, end: int) -> sparse.csr_array:
        indptr = self.indptr[first : end + 1]
        data, indices = (self._mapped(own, *indptr[[0, -1]].tolist()) for own in (self._data, self._indices))
        arrays = data, indices.astype(np.int32, copy=False), (indptr - indptr[0]).astype(np.int32)
        return sparse.csr_array(arrays, shape=(end - first, self.shape[1]))

    def blocks(self) -> Iterator[sparse.csr_array]:
        """Yield all the rows, in read-only blocks of bounded size."""
        starts = self._blocks().tolist()
        return map(self._block, starts[:-1], starts[1:])

    def __getitem__(self, rows: np.ndarray) -> sparse.csr_array:
        if (np.diff(rows) < 0).any():
            ascending, order = np.unique(rows, return_inverse=True)
            return self[ascending][order]
        indptr = np.concatenate([[0], np.cumsum(self.indptr[rows + 1] - self.indptr[rows])])
        index_type = _index_type(indptr[-1])
        data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], index_type)
        starts = self._blocks()
        bounds = np.searchsorted(rows, starts)
        for block in np.flatnonzero(np.diff(bounds)):
            first, end = bounds[block : block + 2]
            part = self._block(*starts[block : block + 2])[rows[first:end] - starts[block]]
            data[indptr[first] : indptr[end]], indices[indptr[first] : indptr[end]] = part.data, part.indices
        return sparse.csr_array((data, indices, indptr.astype(index_type)), shape=(len(rows), self.shape[1]))


def save_stacked(path: StrPath, parts: Sequence[StoredMatrix]) -> None:
    """Save the rows of several float32 matrices as one matrix, without holding them."""
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(part.indptr) for part in parts)]))

    def joined(name: str, dtype: type) -> ChunkedArray:
        chunks = (getattr(block, name) for part in parts for block in part.blocks())
        return ChunkedArray(chunks, np.dtype(dtype), (int(indptr[-1]),))

    stacked = SimpleNamespace(
        format="csr",
        data=joined("data", np.float32),
        indices=joined("indices", np.int32),
        indptr=indptr.astype(_index_type(indptr[-1])),
        shape=(len(indptr) - 1, parts[0].shape[1]),
    )
    save(path, stacked)
