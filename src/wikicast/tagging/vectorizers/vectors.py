"""Given feature vectors as something like counts: never negative, and of a size around 1."""

import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, column_counts, from_rows, with_values
from wikicast.tagging.vectorizers.recovery import Recovery, fit_recovery
from wikicast.tagging.vectorizers.terms import Terms, Vocabulary, fit_vocabulary

_SIZE = 1_000_000


@storable("VectorView")
class VectorView:
    """Where `signed`, the second half of the columns holds the negative parts of the first."""

    vocabulary: Vocabulary  # of the features' numbers
    recovery: Recovery | None
    centres: np.ndarray
    scales: np.ndarray
    signed: bool

    def transform(self, documents: Documents, words: Matrix | None = None) -> Matrix:
        values = self.vocabulary.count(_terms(documents))
        if self.recovery:
            return self.recovery.counts(with_values(values, np.maximum(values.data, 0)))
        if self.centres.any():
            centres = Matrix(self.centres[None, :])
            values = values - centres[np.zeros(values.shape[0], np.int32)]
        scaled = np.clip(values.data / self.scales[values.indices], -1e6, 1e6)
        sides = [with_values(values, np.maximum(sign * scaled, 0)) for sign in (1, -1)[: 1 + self.signed]]
        return sparse.hstack(sides, format="csr")

    def feature_of(self, columns: np.ndarray) -> np.ndarray:
        return self.vocabulary.keys[columns % len(self.vocabulary)].astype(np.int64)


def _terms(documents: Documents) -> Terms:
    given = documents.features() if len(documents) else from_rows(np.zeros(1), np.zeros(0), np.zeros(0), 0)
    return Terms(given.indptr, given.indices.astype(np.uint64), given.data)


def fit_vector_view(documents: Documents) -> VectorView:
    """Counts stay as they are, TF-IDF becomes counts again, and measurements are standardised."""
    terms = _terms(documents)
    vocabulary = fit_vocabulary([terms], _SIZE)
    values = vocabulary.count(terms)
    count, width = values.shape
    recovery = fit_recovery(values)
    centres, scales = np.zeros(width), np.ones(width)
    if not recovery and values.nnz:
        data, frequency = values.data.astype(np.float64), column_counts(values)
        sums, squares = (np.bincount(values.indices, data**power, width) for power in (1, 2))
        fractional = np.bincount(values.indices, data != np.rint(data), width) > 0
        measured = (frequency > count / 2) & (fractional | (values.nnz > count * width / 2))
        centres = np.where(measured, sums / count, 0)
        spread = np.sqrt(np.maximum(squares / count - centres**2, 0))
        usual = np.median(np.abs(data)) if fractional.any() else 1
        scales = np.where(measured, np.maximum(spread, 1e-6 * np.abs(centres) + 1e-30), usual)
    signed = bool(centres.any() or (values.data < 0).any())
    return VectorView(vocabulary, recovery, centres.astype(np.float32), scales.astype(np.float32), signed)
