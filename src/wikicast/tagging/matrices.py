"""Operations on sparse CSR matrices of float32, whose rows need not be sorted by column."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import TypeAlias

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel

Matrix: TypeAlias = sparse.csr_array
# A matrix as Numba kernels take it: SciPy's `indptr`, `indices` and `data`, as int64, int32 and float32.
CsrArrays = tuple[np.ndarray, np.ndarray, np.ndarray]
_EMPTY = Matrix((0, 0), dtype=np.float32)
_MAX_DENSE_CELLS = 1 << 21
_MIN_ENTRIES_TO_QUANTIZE = 1 << 20


@storable("Packed")
class QuantizedMatrix:
    """A CSR matrix in a quarter to a half of the space: each value is an int8 times its row's scale."""

    indptr: np.ndarray = field(metadata={"stored_as": "starts"})
    indices: np.ndarray = field(metadata={"stored_as": "columns"})
    data: np.ndarray = field(metadata={"stored_as": "steps"})
    scales: np.ndarray
    shape: Sequence[int]

    @property
    def arrays(self) -> CsrArrays:
        """The read-only arrays for a kernel, with the values not yet scaled."""
        return frozen(self.indptr), frozen(self.indices), frozen(self.data)


def csr_arrays(matrix: Matrix) -> CsrArrays:
    """Return a matrix's arrays in the types that every kernel is compiled for."""
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


def readonly_csr_arrays(matrix: Matrix) -> CsrArrays:
    """Return a model's matrix as read-only arrays, so that mapped and loaded ones share one compiled kernel.

    `indptr` stays int32 where it fits, since a copy would cost more than one document does.
    """
    indptr = matrix.indptr.astype(np.int32, copy=False) if matrix.indptr[-1] < 2**31 else matrix.indptr
    indices, data = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(np.float32, copy=False)
    return frozen(indptr), frozen(indices), frozen(data)


def csr_matrix(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, n_columns: int) -> Matrix:
    """Build a float32 matrix from CSR arrays, with 32-bit indices where they fit. It checks nothing."""
    index_type = np.int32 if len(data) < 2**31 else np.int64
    data, indices = data.astype(np.float32, copy=False), indices.astype(index_type, copy=False)
    # SciPy's constructor spends longer on its checks than a member does on one document.
    matrix = object.__new__(Matrix)
    vars(matrix).update(vars(_EMPTY))
    matrix.data, matrix.indices, matrix.indptr = data, indices, indptr.astype(index_type)
    matrix._shape = len(indptr) - 1, int(n_columns)
    return matrix


def one_per_row(columns: np.ndarray, values: np.ndarray, n_columns: int) -> Matrix:
    """Build the matrix whose row i has `values[i]` in column `columns[i]`, and nothing else."""
    return csr_matrix(np.arange(len(columns) + 1), columns, values, n_columns)


def to_indptr(lengths: np.ndarray | list[int]) -> np.ndarray:
    """Turn the lengths of consecutive runs into their offsets: run i is `indptr[i]:indptr[i + 1]`."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=indptr[1:])
    return indptr


def with_values(matrix: Matrix, values: np.ndarray) -> Matrix:
    """Copy a matrix with new values for its entries, and drop those that become zero."""
    changed = csr_matrix(matrix.indptr, matrix.indices.copy(), values.astype(np.float32), matrix.shape[1])
    if not changed.data.all():
        changed.eliminate_zeros()
    return changed


def row_lengths(matrix: Matrix) -> np.ndarray:
    """Count the entries in each row."""
    return matrix.indptr[1:] - matrix.indptr[:-1]


def column_counts(matrix: Matrix) -> np.ndarray:
    """Count the entries in each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def per_entry(matrix: Matrix, row_values: np.ndarray) -> np.ndarray:
    """Repeat each row's value for each of its entries, to line up with `matrix.data`."""
    return np.repeat(row_values, row_lengths(matrix))


def row_indices(matrix: Matrix) -> np.ndarray:
    """Return the row of each entry, as `matrix.indices` has its column."""
    return per_entry(matrix, np.arange(matrix.shape[0]))


def row_sums(matrix: Matrix, values: np.ndarray | None = None) -> np.ndarray:
    """Sum each row in float64, optionally with `values` instead of `matrix.data`."""
    return np.bincount(row_indices(matrix), matrix.data if values is None else values, matrix.shape[0])


def scale_rows(matrix: Matrix, factors: np.ndarray) -> Matrix:
    """Multiply each row by its factor."""
    return with_values(matrix, matrix.data * per_entry(matrix, factors))


def l1_normalize(matrix: Matrix) -> Matrix:
    """Scale each row of a non-negative matrix to sum to 1."""
    return scale_rows(matrix, 1 / np.maximum(row_sums(matrix), 1e-30))


def l2_normalize(matrix: Matrix) -> Matrix:
    """Scale each row to Euclidean length 1."""
    return scale_rows(matrix, 1 / np.sqrt(np.maximum(row_sums(matrix, matrix.data**2), 1e-30)))


def transposed(matrix: Matrix) -> Matrix:
    """Return the transpose in CSR format, with sorted rows."""
    return matrix.T.tocsr()


def quantize(matrix: Matrix) -> Matrix | QuantizedMatrix:
    """Round a large matrix of weights to 8 bits, and return a small one as it is. Rows must be sorted."""
    if matrix.nnz < _MIN_ENTRIES_TO_QUANTIZE:
        return matrix
    scales, nonempty = np.ones(matrix.shape[0], np.float32), row_lengths(matrix) > 0
    row_maxima = np.maximum.reduceat(np.abs(matrix.data), matrix.indptr[:-1][nonempty])
    scales[nonempty] = row_maxima.clip(1e-30) / 127
    return QuantizedMatrix(
        indptr=matrix.indptr.astype(np.int64),
        indices=matrix.indices.astype(np.min_scalar_type(matrix.shape[1] - 1)),
        data=np.rint(matrix.data / per_entry(matrix, scales)).astype(np.int8),
        scales=scales,
        shape=matrix.shape,
    )


def row_chunks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Split the rows into one or more slices, each small enough to hold as a dense array."""
    size = max(1, _MAX_DENSE_CELLS // max(n_columns, 1))
    return (slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size))


def row_batches(matrix: Matrix, n_columns: int) -> Iterator[Matrix]:
    """Split a matrix by `row_chunks`. One that is small enough is not copied."""
    chunks = list(row_chunks(matrix.shape[0], n_columns))
    return iter([matrix]) if len(chunks) == 1 else (matrix[rows] for rows in chunks)


def stack_rows(matrices: Sequence[Matrix]) -> Matrix:
    """Concatenate the rows of one or more matrices. A single one is not copied."""
    return matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, format="csr")


def largest_per_row(matrix: Matrix, k: int) -> Matrix:
    """Keep the `k` largest entries of each row. Ties go to the earlier entry."""
    indptr, data = matrix.indptr.tolist(), matrix.data.astype(np.float32)
    for row in np.flatnonzero(row_lengths(matrix) > k).tolist():
        values = data[indptr[row] : indptr[row + 1]]
        cutoff = np.partition(values, -k)[-k]
        is_kept = values >= cutoff
        if surplus := np.count_nonzero(is_kept) - k:
            is_kept[np.flatnonzero(values == cutoff)[-surplus:]] = False
        values *= is_kept
    return with_values(matrix, data)


def dense_product(left: Matrix, right: Matrix | QuantizedMatrix) -> np.ndarray:
    """Compute `left @ right` as a dense array. Any completely full row of `right` must be sorted."""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    indptr, indices, data = csr_arrays(left)
    if isinstance(right, QuantizedMatrix):
        _multiply((indptr, indices, data * right.scales[indices]), right.arrays, product)
    else:
        _multiply((indptr, indices, data), readonly_csr_arrays(right), product)
    return product


@inplace_kernel
def _multiply(left: CsrArrays, right: CsrArrays, product: np.ndarray) -> None:
    # Unsigned indices spare Numba its check for negative ones.
    indptr, indices, data = left
    right_indptr, right_indices, right_data = right
    n_columns = product.shape[1]
    for row in range(len(indptr) - 1):
        total = product[row]
        for entry in range(indptr[row], indptr[row + 1]):
            value = data[entry]
            start = np.uint64(right_indptr[indices[entry]])
            end = np.uint64(right_indptr[indices[entry] + 1])
            if end - start == n_columns:  # a full row needs no indices, so this loop vectorises
                for column in range(np.uint64(n_columns)):
                    total[column] += value * np.float32(right_data[start + column])
            else:
                for i in range(start, end):
                    total[np.uint32(right_indices[i])] += value * np.float32(right_data[i])


def embed(features: Matrix, vectors: np.ndarray, scales: np.ndarray | None = None) -> np.ndarray:
    """Compute `features @ vectors`, ignoring the features past the last vector.

    `scales` has a factor for each vector, as int8 vectors need.
    """
    indptr, indices, data = csr_arrays(features)
    values = data if scales is None else data * scales.take(indices, mode="clip")
    sums = np.zeros((features.shape[0], vectors.shape[1]), np.float32)
    _add_vectors((indptr, indices, values), frozen(vectors), sums)
    return sums


@inplace_kernel
def _add_vectors(features: CsrArrays, vectors: np.ndarray, sums: np.ndarray) -> None:
    indptr, indices, data = features
    for row in range(len(sums)):
        for entry in range(indptr[row], indptr[row + 1]):
            feature, value = np.uint32(indices[entry]), data[entry]
            if feature < len(vectors):
                for i in range(sums.shape[1]):
                    sums[row, i] += value * np.float32(vectors[feature, i])


def lookup(
    matrix: Matrix | QuantizedMatrix, columns: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """Return `matrix[rows, columns]` as a dense array, with `rows` and `columns` broadcast together.

    Without `rows`, `columns` is two-dimensional, and its row i lists the columns to read in row i.
    """
    rows = np.arange(len(columns))[:, None] if rows is None else rows
    values = np.empty(np.broadcast(rows, columns).shape, np.float32)
    rows, columns = np.full(values.shape, rows, np.int32), np.full(values.shape, columns, np.int32)
    if isinstance(matrix, QuantizedMatrix):
        _binary_search(matrix.arrays, rows.ravel(), columns.ravel(), values.ravel())
        return values * matrix.scales[rows]
    ordered = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    _binary_search(readonly_csr_arrays(ordered), rows.ravel(), columns.ravel(), values.ravel())
    return values


@inplace_kernel
def _binary_search(matrix: CsrArrays, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    indptr, indices, data = matrix
    for i in range(len(rows)):
        low, end = np.int64(indptr[rows[i]]), np.int64(indptr[rows[i] + 1])
        high = end
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if indices[middle] < columns[i] else (low, middle)
        values[i] = data[low] if low < end and indices[low] == columns[i] else 0
