"""Parametrised TF-IDF: log(1 + c / L^(1 - s)) / L^s * log max(1, lift + N / df)."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import Matrix, Rows, column_counts, from_rows, rows_of


@storable("Weighting")
class Weighting:
    """`factors` has each feature's IDF, or 0 to leave the feature out. `unit` rows have length 1."""

    factors: np.ndarray
    length_scale: float
    unit: bool

    def apply(self, counts: Matrix) -> Matrix:
        rows = rows_of(counts)
        starts, columns, values = (np.zeros_like(part) for part in rows)
        _weigh(rows, self.factors, float(self.length_scale), self.unit, (starts, columns, values))
        return from_rows(starts, columns[: starts[-1]], values[: starts[-1]], counts.shape[1])


def fit_weighting(
    counts: Matrix,
    *,
    length_scale: float = 1,
    lift: float = 1,
    unit: bool = True,
    kept: np.ndarray | None = None,
) -> Weighting:
    """`kept` marks the features of a subspace."""
    frequency = column_counts(counts)
    idf = np.log(np.maximum(1, lift + counts.shape[0] / np.maximum(frequency, 1)))
    used = (frequency > 0) & (idf > 0) & (True if kept is None else kept)
    return Weighting(np.where(used, idf, 0).astype(np.float32), length_scale, unit)


@kernel
def _weigh(counts: Rows, factors: np.ndarray, length_scale: float, unit: bool, weighted: Rows) -> None:
    starts, columns, values = counts
    new_starts, new_columns, new_values = weighted
    end = 0
    for row in range(len(starts) - 1):
        distinct = max(starts[row + 1] - starts[row], 1)
        inner, outer = distinct ** (length_scale - 1), distinct**-length_scale
        squares, count, damped = 0.0, -1.0, 0.0
        for entry in range(starts[row], starts[row + 1]):
            if factors[columns[entry]] > 0:
                if values[entry] != count:
                    count = values[entry]
                    damped = np.log1p(count * inner) * outer
                value = damped * factors[columns[entry]]
                new_columns[end], new_values[end] = columns[entry], value
                squares += value * value
                end += 1
        if unit and squares > 0:
            for entry in range(new_starts[row], end):
                new_values[entry] /= np.sqrt(squares)
        new_starts[row + 1] = end
