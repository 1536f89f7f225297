"""How a candidate is related to a document's likeliest labels: by name, descent or cross-reference."""

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import (
    Matrix,
    Rows,
    frozen_rows,
    largest_per_row,
    lengths_of,
    row_sums,
    rows_scaled,
    transposed,
)
from wikicast.tagging.models.lexical.label_table import Catalogue

_GENERATIONS = 8
_FADING = 0.7
_MOST_RELATIVES = 24


@storable("Kinship")
class LabelRelations:
    """Each matrix is labels by traits, with rows that add up to 1. A label is its own ancestor."""

    listed: np.ndarray
    grams: Matrix
    ancestors: Matrix | None
    related: Matrix | None

    @classmethod
    def of(cls, catalogue: Catalogue) -> "LabelRelations":
        own = sparse.eye_array(len(catalogue.labels), dtype=np.float32, format="csr")
        ancestors = related = None
        if catalogue.broader.nnz:
            ancestors, parents = own, _FADING * _shares(catalogue.broader)
            for _ in range(_GENERATIONS):
                ancestors = largest_per_row(own + parents @ ancestors, _MOST_RELATIVES)
            ancestors = _shares(ancestors)
        if catalogue.related.nnz:
            links = (catalogue.related + transposed(catalogue.related)).sign()
            related = _shares(largest_per_row(2 * own + links, _MOST_RELATIVES))
        return cls(catalogue.listed, _shares(catalogue.grams), ancestors, related)

    def features(
        self, labels: np.ndarray, leaders: np.ndarray, chances: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """Documents by places by features. `chances` is documents by places by leaders."""
        columns = []
        for traits in (self.grams, self.ancestors, self.related):
            if traits is not None:
                shared = np.zeros((2, *chances.shape), np.float32)
                _fill_shared(frozen_rows(traits), traits.shape[1], labels, leaders, shared)
                mine, theirs = shared
                columns += [*np.max(shared**2 * chances, axis=3), np.sum(mine * theirs * chances, axis=2)]
        if self.ancestors is not None:
            lines = self.ancestors[labels.ravel()]
            usage = row_sums(lines, lines.data * np.log1p(sizes[lines.indices]))
            columns += [lengths_of(lines).reshape(labels.shape), usage.reshape(labels.shape)]
        return np.stack(columns, axis=-1, dtype=np.float32)


def _shares(matrix: Matrix) -> Matrix:
    return rows_scaled(matrix, 1 / np.maximum(row_sums(matrix), 1e-30))


@kernel
def _fill_shared(
    traits: Rows, width: int, labels: np.ndarray, leaders: np.ndarray, shared: np.ndarray
) -> None:
    """The share of each candidate's traits that each leader has, and the reverse."""
    starts, columns, shares = traits
    held = np.zeros(width, np.float32)
    for row in range(len(labels)):
        for rank, leader in enumerate(leaders[row]):
            for at in range(starts[leader], starts[leader + 1]):
                held[columns[at]] = shares[at]
            for place, label in enumerate(labels[row]):
                for at in range(starts[label], starts[label + 1]):
                    if held[columns[at]] > 0:
                        shared[0, row, place, rank] += shares[at]
                        shared[1, row, place, rank] += held[columns[at]]
            for at in range(starts[leader], starts[leader + 1]):
                held[columns[at]] = 0
