"""TF-IDF with tunable length scaling and IDF lifting, after Puurula's SGMWeka.

A count c in a document of L distinct terms becomes

    log(1 + c / L^(1 - s)) / L^s * log(max(1, lift + N / df))

where s is `length_scale`, N is the number of documents, and df the number that have the term.
"""

from dataclasses import field

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel
from wikicast.tagging.matrices import CsrArrays, Matrix, column_counts, csr_arrays, csr_matrix, row_lengths


@storable("Weighting")
class TfIdf:
    """A fitted TF-IDF transform."""

    idf: np.ndarray = field(metadata={"stored_as": "factors"})  # 0 leaves a feature out
    length_scale: float
    normalize: bool = field(metadata={"stored_as": "unit"})  # whether rows are scaled to length 1

    def transform(self, counts: Matrix) -> Matrix:
        """Weight a matrix of counts."""
        arrays = csr_arrays(counts)
        indptr, indices, data = (np.zeros(len(array), array.dtype) for array in arrays)
        lengths = np.maximum(row_lengths(counts), 1).astype(np.float64)
        scales = lengths ** (self.length_scale - 1), lengths**-self.length_scale
        _transform(arrays, frozen(self.idf), scales, self.normalize, (indptr, indices, data))
        return csr_matrix(indptr, indices[: indptr[-1]], data[: indptr[-1]], counts.shape[1])


def fit_tfidf(
    counts: Matrix,
    *,
    length_scale: float = 1,
    lift: float = 1,
    normalize: bool = True,
    feature_mask: np.ndarray | None = None,
) -> TfIdf:
    """Learn the IDFs. With a `feature_mask`, only the features that it marks are kept."""
    frequency = column_counts(counts)
    idf = np.log(np.maximum(1, lift + counts.shape[0] / np.maximum(frequency, 1)))
    used = (frequency > 0) & (idf > 0) & (True if feature_mask is None else feature_mask)
    return TfIdf(np.where(used, idf, 0).astype(np.float32), length_scale, normalize)


@inplace_kernel
def _transform(
    counts: CsrArrays,
    idf: np.ndarray,
    scales: tuple[np.ndarray, np.ndarray],
    normalize: bool,
    weighted: CsrArrays,
) -> None:
    indptr, indices, data = counts
    new_indptr, new_indices, new_data = weighted
    n_entries = 0
    for row in range(len(indptr) - 1):
        inner_scale, outer_scale = scales[0][row], scales[1][row]
        squared_norm, count, tf = 0.0, -1.0, 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            if idf[indices[entry]] > 0:
                if data[entry] != count:  # counts often repeat, and the logarithm is slow
                    count = data[entry]
                    tf = np.log1p(count * inner_scale) * outer_scale
                value = tf * idf[indices[entry]]
                new_indices[n_entries], new_data[n_entries] = indices[entry], value
                squared_norm += value * value
                n_entries += 1
        if normalize and squared_norm > 0:
            for entry in range(new_indptr[row], n_entries):
                new_data[entry] /= np.sqrt(squared_norm)
        new_indptr[row + 1] = n_entries
