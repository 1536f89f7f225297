"""Recover word counts from unit-length TF-IDF vectors, after Puurula and Read (2014).

In logarithms, an entry is log tf(count) + log idf(word) + log scale(document). The search tries the usual
formulas for TF and IDF, and solves for each document's scale so that its counts are whole numbers. It then
corrects each IDF from the data, since that may have been computed on a larger collection.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    per_entry,
    row_lengths,
    row_sums,
    to_indptr,
    with_values,
)


class _TfFormula(NamedTuple):
    forward: Callable[[np.ndarray], np.ndarray]  # scaled so that a count of 1 gives 1
    inverse: Callable[[np.ndarray], np.ndarray]


# The keys are saved in models.
_TF_FORMULAS = {
    "count": _TfFormula(lambda count: count, lambda tf: tf),
    "1 + log count": _TfFormula(lambda count: 1 + np.log(count), lambda tf: np.exp(np.minimum(tf, 20) - 1)),
    "log(1 + count)": _TfFormula(
        lambda count: np.log2(1 + count), lambda tf: np.exp2(np.minimum(tf, 30)) - 1
    ),
    "1 + log2 count": _TfFormula(
        lambda count: 1 + np.log2(count), lambda tf: np.exp2(np.minimum(tf, 30) - 1)
    ),
}
# An entry fits if its log TF is this close to that of a whole count.
_TOLERANCE = 0.01
# The share of entries that must fit, and the share at which the search stops early.
_MIN_FIT, _GOOD_FIT = 0.9, 0.995
_IDF_ITERATIONS = 4
# Nearly every document has at least this share of its words just once.
_SINGLETON_QUANTILE = 0.15
_SAMPLE_DOCUMENTS = 2000
_FORMULAS_REFINED = 4


@storable("Recovery")
class CountRecovery:
    """The inverse of a TF-IDF transform."""

    tf: str  # the name of the formula
    log_idf: np.ndarray

    def counts(self, vectors: Matrix) -> Matrix:
        """Return the whole counts that best explain the TF-IDF vectors."""
        counts, _ = _nearest_counts(_log_tf(vectors, self.log_idf, self.tf), self.tf)
        return with_values(vectors, counts)


def fit_count_recovery(vectors: Matrix) -> CountRecovery | None:
    """Find the TF-IDF transform that made the vectors. If there is none, log that and return None."""
    squared_norms = row_sums(vectors, vectors.data**2)[row_lengths(vectors) > 0]
    if not vectors.nnz or vectors.data.min() <= 0 or np.abs(squared_norms - 1).max() > 0.02:
        log.info("the vectors are not unit-length TF-IDF, so word counts are not recovered")
        return None

    sample = vectors[:: max(1, vectors.shape[0] // _SAMPLE_DOCUMENTS)]
    formulas = [(log_idf, tf) for log_idf in _usual_log_idfs(vectors) for tf in _TF_FORMULAS]
    errors = [np.mean(np.abs(_robust_residuals(sample, log_idf, tf))) for log_idf, tf in formulas]
    best, best_fit = None, _MIN_FIT
    for index in np.argsort(errors, kind="stable")[:_FORMULAS_REFINED]:
        recovery, fit = _refine_idf(vectors, *formulas[index])
        if fit > best_fit:
            best, best_fit = recovery, fit
        if best_fit >= _GOOD_FIT:
            break

    if best:
        log.info("word counts recovered with tf = %s; %.2f%% of the entries fit", best.tf, 100 * best_fit)
    else:
        log.info("the vectors have unit length but are not TF-IDF, so word counts are not recovered")
    return best


def _usual_log_idfs(vectors: Matrix) -> list[np.ndarray]:
    n_documents, frequency = vectors.shape[0], np.maximum(column_counts(vectors), 1)
    plain, smooth = np.log(n_documents / frequency), np.log((n_documents + 1) / (frequency + 1))
    idfs = [plain, plain + 1, smooth + 1, smooth, np.log1p(n_documents / frequency), np.ones(len(frequency))]
    return [np.log(np.maximum(idf, 1e-6)) for idf in idfs]


def _refine_idf(vectors: Matrix, log_idf: np.ndarray, tf: str) -> tuple[CountRecovery, float]:
    """Correct the IDFs from the data. Also return the share of entries that then fit."""
    fits = _is_whole(_log_tf(vectors, log_idf, tf), tf)
    if fits.mean() < _GOOD_FIT:
        frequency = column_counts(vectors)
        by_word, word_indptr = np.argsort(vectors.indices, kind="stable"), to_indptr(frequency)
        for _ in range(_IDF_ITERATIONS):
            residuals = _robust_residuals(vectors, log_idf, tf)
            log_idf = log_idf + _group_quantiles(word_indptr, residuals[by_word], 0.5)
        # The commonest words' IDFs are near 0, where a small error is a large factor: solve for them afresh.
        log_tf = _log_tf(vectors, log_idf, tf)
        is_wrong = np.bincount(vectors.indices, _is_whole(log_tf, tf), len(frequency)) < _MIN_FIT * frequency
        log_idf = log_idf + is_wrong * _best_offsets(word_indptr, log_tf[by_word], tf)
        fits = _is_whole(_log_tf(vectors, log_idf, tf), tf)
    return CountRecovery(tf, log_idf), float(fits.mean())


def _log_tf(vectors: Matrix, log_idf: np.ndarray, tf: str) -> np.ndarray:
    """Remove the IDF and the document's scale from each entry."""
    logs = np.log(vectors.data, dtype=np.float64) - log_idf[vectors.indices]
    return logs - per_entry(vectors, _best_offsets(vectors.indptr, logs, tf))


def _nearest_counts(log_tf: np.ndarray, tf: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest whole counts, and the residuals of the log TF."""
    formula = _TF_FORMULAS[tf]
    counts = np.maximum(np.rint(formula.inverse(np.exp(log_tf))), 1)
    return counts, log_tf - np.log(formula.forward(counts))


def _is_whole(log_tf: np.ndarray, tf: str) -> np.ndarray:
    return np.abs(_nearest_counts(log_tf, tf)[1]) < _TOLERANCE


def _best_offsets(indptr: np.ndarray, logs: np.ndarray, tf: str) -> np.ndarray:
    """Find, for each group of entries, the offset that makes most of their counts whole.

    The group's smallest count is taken as 1, unless one of a few other guesses halves the misses.
    """
    n_groups, smallest = len(indptr) - 1, _group_quantiles(indptr, logs, 0)
    group_of_entry = np.repeat(np.arange(n_groups), np.diff(indptr))
    log_tf_of_2, log_tf_of_3 = np.log(_TF_FORMULAS[tf].forward(np.array([2, 3])))
    low = _group_quantiles(indptr, logs, _SINGLETON_QUANTILE)
    best, fewest_misses = smallest, np.full(n_groups, np.inf)
    for guess in (smallest, low, smallest - log_tf_of_2, smallest - log_tf_of_3):
        _, residuals = _nearest_counts(logs - guess[group_of_entry], tf)
        misses = np.bincount(group_of_entry, np.abs(residuals) > _TOLERANCE, n_groups)
        best, fewest_misses = np.where(misses < fewest_misses / 2, [guess, misses], [best, fewest_misses])
    return best


def _robust_residuals(vectors: Matrix, log_idf: np.ndarray, tf: str) -> np.ndarray:
    """Measure how far each entry is from a whole count, by quantiles that withstand somewhat wrong IDFs."""
    logs = np.log(vectors.data, dtype=np.float64) - log_idf[vectors.indices]
    offsets = _group_quantiles(vectors.indptr, logs, _SINGLETON_QUANTILE)
    _, residuals = _nearest_counts(logs - per_entry(vectors, offsets), tf)
    return residuals - per_entry(vectors, _group_quantiles(vectors.indptr, residuals, 0.5))


def _group_quantiles(indptr: np.ndarray, values: np.ndarray, quantile: float) -> np.ndarray:
    quantiles = np.zeros(len(indptr) - 1)
    _fill_quantiles(indptr.astype(np.int64), values, float(quantile), quantiles)
    return quantiles


@kernel
def _fill_quantiles(indptr: np.ndarray, values: np.ndarray, quantile: float, result: np.ndarray) -> None:
    for i in range(len(result)):
        group = values[indptr[i] : indptr[i + 1]]
        if len(group):
            result[i] = np.sort(group)[int(quantile * (len(group) - 1))] if quantile else group.min()
