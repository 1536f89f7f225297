"""Prepare the user's own feature vectors for learners that expect counts: non-negative, and around 1."""

import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, column_counts, with_values
from wikicast.tagging.vectorizers.recovery import CountRecovery, fit_count_recovery
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary

_MAX_FEATURES = 1_000_000


@storable("VectorView")
class NumericVectorizer:
    """Keeps counts as they are, turns TF-IDF back into counts, and standardises dense measurements."""

    vocabulary: TermVocabulary  # its keys are the numbers of the user's features
    recovery: CountRecovery | None
    centres: np.ndarray
    scales: np.ndarray
    signed: bool  # if so, the second half of the columns holds the negative parts of the first

    def transform(self, documents: Documents, word_counts: Matrix | None = None) -> Matrix:
        """Return the non-negative features, as documents by columns."""
        values = self.vocabulary.count(_as_terms(documents))
        if self.recovery:
            return self.recovery.counts(with_values(values, np.maximum(values.data, 0)))
        if self.centres.any():
            centres = Matrix(self.centres[None, :])
            values = values - centres[np.zeros(values.shape[0], np.int32)]
        scaled = np.clip(values.data / self.scales[values.indices], -1e6, 1e6)
        signs = (1, -1) if self.signed else (1,)
        parts = [with_values(values, np.maximum(sign * scaled, 0)) for sign in signs]
        return sparse.hstack(parts, format="csr")

    def input_features(self, columns: np.ndarray) -> np.ndarray:
        """Return the number of the user's feature behind each column."""
        return self.vocabulary.keys[columns % len(self.vocabulary)].astype(np.int64)


def fit_numeric_vectorizer(documents: Documents) -> NumericVectorizer:
    """Find out whether the vectors are counts, TF-IDF or measurements, and learn to transform them."""
    terms = _as_terms(documents)
    vocabulary = fit_term_vocabulary([terms], _MAX_FEATURES)
    values = vocabulary.count(terms)
    recovery = fit_count_recovery(values)
    centres, scales = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if not recovery and values.nnz:
        centres, scales = _centres_and_scales(values)
    signed = bool(centres.any() or (values.data < 0).any())
    return NumericVectorizer(
        vocabulary, recovery, centres.astype(np.float32), scales.astype(np.float32), signed
    )


def _centres_and_scales(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Standardise the features that look like measurements, and give the others one common scale."""
    n_documents, n_features = values.shape
    data = values.data.astype(np.float64)
    is_fractional = np.bincount(values.indices, data != np.rint(data), n_features) > 0
    matrix_is_dense = values.nnz > n_documents * n_features / 2
    is_measurement = (column_counts(values) > n_documents / 2) & (is_fractional | matrix_is_dense)

    centres = np.where(is_measurement, np.bincount(values.indices, data, n_features) / n_documents, 0)
    mean_squares = np.bincount(values.indices, data**2, n_features) / n_documents
    deviations = np.sqrt(np.maximum(mean_squares - centres**2, 0))
    deviations = np.maximum(deviations, 1e-6 * np.abs(centres) + 1e-30)
    common_scale = np.median(np.abs(data)) if is_fractional.any() else 1
    return centres, np.where(is_measurement, deviations, common_scale)


def _as_terms(documents: Documents) -> Terms:
    vectors = documents.features() if len(documents) else Matrix((0, 0), dtype=np.float32)
    return Terms(vectors.indptr, vectors.indices.astype(np.uint64), vectors.data)
