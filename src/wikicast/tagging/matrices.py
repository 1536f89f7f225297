"""Small operations on sparse matrices, whose values are float32 and whose rows need not be sorted."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, kernel

Matrix: TypeAlias = sparse.csr_array
# Row starts, columns and values, in the types that every kernel is compiled for.
Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
_DENSE_CELLS = 1 << 21
_WORTH_PACKING = 1 << 20


@storable("Packed")
class Packed:
    """A large matrix in a quarter to a half of the space: a value is a signed byte times its row's scale."""

    starts: np.ndarray
    columns: np.ndarray
    steps: np.ndarray
    scales: np.ndarray
    shape: Sequence[int]

    @property
    def rows(self) -> Rows:
        return frozen(self.starts), frozen(self.columns), frozen(self.steps)


def rows_of(matrix: Matrix) -> Rows:
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


def frozen_rows(matrix: Matrix) -> Rows:
    """For a matrix of a model, which may be mapped: both kinds then share one compiled kernel."""
    starts, columns, values = rows_of(matrix)
    return frozen(starts), frozen(columns), frozen(values)


def from_rows(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int) -> Matrix:
    index = np.int32 if len(values) < 2**31 else np.int64
    held = values.astype(np.float32, copy=False), columns.astype(index, copy=False), starts.astype(index)
    return Matrix(held, shape=(len(starts) - 1, width))


def to_indptr(lengths: np.ndarray | list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def with_values(matrix: Matrix, values: np.ndarray) -> Matrix:
    """The same pattern with other values; entries that become zero go."""
    changed = from_rows(matrix.indptr, matrix.indices.copy(), values.astype(np.float32), matrix.shape[1])
    changed.eliminate_zeros()
    return changed


def lengths_of(matrix: Matrix) -> np.ndarray:
    return np.diff(matrix.indptr)


def per_entry(matrix: Matrix, row_values: np.ndarray) -> np.ndarray:
    """Each row's value, repeated for each of its entries."""
    return np.repeat(row_values, lengths_of(matrix))


def row_numbers(matrix: Matrix) -> np.ndarray:
    return per_entry(matrix, np.arange(matrix.shape[0]))


def row_sums(matrix: Matrix, values: np.ndarray | None = None) -> np.ndarray:
    """The sum of each row's entries, or of `values` in their places."""
    return np.bincount(row_numbers(matrix), matrix.data if values is None else values, matrix.shape[0])


def column_counts(matrix: Matrix) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def rows_scaled(matrix: Matrix, factors: np.ndarray) -> Matrix:
    return with_values(matrix, matrix.data * per_entry(matrix, factors))


def unit_rows(matrix: Matrix) -> Matrix:
    return rows_scaled(matrix, 1 / np.sqrt(np.maximum(row_sums(matrix, matrix.data**2), 1e-30)))


def transposed(matrix: Matrix) -> Matrix:
    """The transpose, with sorted rows."""
    return matrix.T.tocsr()


def packed(matrix: Matrix) -> Matrix | Packed:
    """For weights, which can bear the rounding. Their rows must be sorted."""
    if matrix.nnz < _WORTH_PACKING:
        return matrix
    scales, filled = np.ones(matrix.shape[0], np.float32), lengths_of(matrix) > 0
    scales[filled] = np.maximum.reduceat(np.abs(matrix.data), matrix.indptr[:-1][filled]).clip(1e-30) / 127
    steps = np.rint(matrix.data / per_entry(matrix, scales)).astype(np.int8)
    columns = matrix.indices.astype(np.min_scalar_type(matrix.shape[1] - 1))
    return Packed(matrix.indptr.astype(np.int64), columns, steps, scales, matrix.shape)


def chunks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows, each small enough to hold densely at `width` columns. At least one."""
    size = max(1, _DENSE_CELLS // max(width, 1))
    return (slice(start, min(start + size, count)) for start in range(0, max(count, 1), size))


@kernel
def _mark_largest(starts: np.ndarray, values: np.ndarray, count: int, marks: np.ndarray) -> None:
    for row in range(len(starts) - 1):
        first, end = starts[row], starts[row + 1]
        if end - first > count:
            own = values[first:end]
            least = np.partition(own, len(own) - count)[len(own) - count]
            ties = count - np.sum(own > least)
            for place in range(len(own)):
                ties -= own[place] == least
                marks[first + place] = own[place] > least or (own[place] == least and ties >= 0)


def largest_per_row(matrix: Matrix, count: int) -> Matrix:
    """Each row's `count` largest entries. Ties go to the earlier entry."""
    starts, _, values = rows_of(matrix)
    marks = np.ones(len(values), bool)
    _mark_largest(starts, values, count, marks)
    return with_values(matrix, values * marks)


@kernel
def _multiply(left: Rows, right: Rows, product: np.ndarray) -> None:
    starts, columns, values = left
    right_starts, right_columns, right_values = right
    width = product.shape[1]
    for row in range(len(starts) - 1):
        total = product[row]
        for entry in range(starts[row], starts[row + 1]):
            value = values[entry]
            first = np.uint64(right_starts[columns[entry]])
            end = np.uint64(right_starts[columns[entry] + 1])
            if end - first == width:
                for column in range(np.uint64(width)):
                    total[column] += value * np.float32(right_values[first + column])
            else:
                for at in range(first, end):
                    total[np.uint32(right_columns[at])] += value * np.float32(right_values[at])


def dense_product(left: Matrix, right: Matrix | Packed) -> np.ndarray:
    """`left @ right` as a dense array. Full rows of `right` must be sorted: they take a faster path."""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    starts, columns, values = rows_of(left)
    if isinstance(right, Packed):
        _multiply((starts, columns, values * right.scales[columns]), right.rows, product)
    else:
        _multiply((starts, columns, values), frozen_rows(right), product)
    return product


@kernel
def _find(matrix: Rows, rows: np.ndarray, wanted: np.ndarray, found: np.ndarray) -> None:
    starts, columns, values = matrix
    for at in range(len(rows)):
        low, end = starts[rows[at]], starts[rows[at] + 1]
        high = end
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if columns[middle] < wanted[at] else (low, middle)
        found[at] = values[low] if low < end and columns[low] == wanted[at] else 0


def looked_up(matrix: Matrix | Packed, columns: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`matrix[rows, columns]`, broadcast together. By default, row r of `columns` is for row r."""
    rows = np.arange(len(columns))[:, None] if rows is None else rows
    found = np.empty(np.broadcast_shapes(rows.shape, columns.shape), np.float32)
    rows, columns = (
        np.broadcast_to(part, found.shape).astype(np.int32, order="C") for part in (rows, columns)
    )
    if isinstance(matrix, Packed):
        _find(matrix.rows, rows.ravel(), columns.ravel(), found.ravel())
        return found * matrix.scales[rows]
    ordered = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    _find(frozen_rows(ordered), rows.ravel(), columns.ravel(), found.ravel())
    return found


starts_of = to_indptr  # OLD NAME
