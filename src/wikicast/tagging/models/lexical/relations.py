"""Features of how a candidate is related to a document's likeliest labels: by name, ancestry or link."""

from dataclasses import field

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.kernels import inplace_kernel
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    l1_normalize,
    largest_per_row,
    readonly_csr_arrays,
    row_lengths,
    row_sums,
    transposed,
)
from wikicast.tagging.models.lexical.label_table import LabelTable

_ANCESTOR_LEVELS = 8
_DECAY_PER_LEVEL = 0.7
_MAX_RELATIVES = 24
_ZERO = np.float32(0)


@storable("Kinship")
class LabelRelations:
    """Describes each label by up to three distributions, in sparse matrices whose rows sum to 1."""

    listed: np.ndarray  # see `LabelTable`
    ngrams: Matrix = field(metadata={"stored_as": "grams"})  # over the n-grams of its names
    ancestors: Matrix | None  # over itself and its broader concepts, the nearer the heavier
    related: Matrix | None  # over itself and its related concepts

    @classmethod
    def of(cls, table: LabelTable) -> "LabelRelations":
        """Derive the distributions from a vocabulary's names and links."""
        identity = sparse.eye_array(len(table.labels), dtype=np.float32, format="csr")
        ancestors = related = None
        if table.broader.nnz:
            ancestors, parents = identity, _DECAY_PER_LEVEL * l1_normalize(table.broader)
            for _ in range(_ANCESTOR_LEVELS):
                ancestors = largest_per_row(identity + parents @ ancestors, _MAX_RELATIVES)
            ancestors = l1_normalize(ancestors)
        if table.related.nnz:
            links = (table.related + transposed(table.related)).sign()
            related = l1_normalize(largest_per_row(2 * identity + links, _MAX_RELATIVES))
        return cls(table.listed, l1_normalize(table.ngrams), ancestors, related)

    def features(
        self, candidates: np.ndarray, top_labels: np.ndarray, weights: np.ndarray, label_counts: np.ndarray
    ) -> np.ndarray:
        """Measure the overlap of each candidate with its document's `top_labels`.

        `weights`, of shape (n_documents, n_candidates, n_top), has the top labels' probabilities. The result
        has shape (n_documents, n_candidates, n_features).
        """
        columns = []
        for matrix in (self.ngrams, self.ancestors, self.related):
            if matrix is not None:
                overlap = np.zeros((2, *weights.shape), np.float32)
                scratch = np.zeros(matrix.shape[1], np.float32)
                _fill_overlap(readonly_csr_arrays(matrix), candidates, top_labels, scratch, overlap)
                of_candidate, of_top_label = overlap
                columns += [*np.max(overlap**2 * weights, axis=3)]
                columns += [np.sum(of_candidate * of_top_label * weights, axis=2)]
        if self.ancestors is not None:
            ancestors = self.ancestors[candidates.ravel()]
            popularity = row_sums(ancestors, ancestors.data * np.log1p(label_counts[ancestors.indices]))
            columns += [
                row_lengths(ancestors).reshape(candidates.shape),
                popularity.reshape(candidates.shape),
            ]
        return np.stack(columns, axis=-1, dtype=np.float32)


@inplace_kernel
def _fill_overlap(
    matrix: CsrArrays,
    candidates: np.ndarray,
    top_labels: np.ndarray,
    dense_row: np.ndarray,
    overlap: np.ndarray,
) -> None:
    """Sum the shared part of each candidate's distribution in overlap[0], and of each top label's in [1]."""
    indptr, indices, data = matrix
    for document in range(len(candidates)):
        for rank in range(top_labels.shape[1]):
            top_entries = range(indptr[top_labels[document, rank]], indptr[top_labels[document, rank] + 1])
            for i in top_entries:
                dense_row[indices[i]] = data[i]
            for position in range(candidates.shape[1]):
                label, of_candidate, of_top_label = candidates[document, position], _ZERO, _ZERO
                for i in range(np.uint64(indptr[label]), np.uint64(indptr[label + 1])):
                    share = dense_row[np.uint32(indices[i])]
                    of_candidate += data[i] * np.float32(share > 0)
                    of_top_label += share
                overlap[0, document, position, rank] = of_candidate
                overlap[1, document, position, rank] = of_top_label
            for i in top_entries:
                dense_row[indices[i]] = 0
