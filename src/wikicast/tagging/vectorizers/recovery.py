"""Word counts recovered from unit-length TF-IDF.

In logarithms, value = tf(count) + idf(word) + scale(document). The search tries the usual formulas for tf and
idf, and then corrects each IDF from the data, since it may come from a larger collection than this one.
"""

from collections.abc import Callable

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    lengths_of,
    per_entry,
    row_sums,
    to_indptr,
    with_values,
)

Curve = Callable[[np.ndarray], np.ndarray]
# Each tf, scaled so that tf(1) = 1, and its inverse.
_TF: dict[str, tuple[Curve, Curve]] = {
    "count": (lambda count: count, lambda tf: tf),
    "1 + log count": (lambda count: 1 + np.log(count), lambda tf: np.exp(np.minimum(tf, 20) - 1)),
    "log(1 + count)": (lambda count: np.log2(1 + count), lambda tf: np.exp2(np.minimum(tf, 30)) - 1),
    "1 + log2 count": (lambda count: 1 + np.log2(count), lambda tf: np.exp2(np.minimum(tf, 30) - 1)),
}
_TOLERANCE = 0.01
_LEAST_FIT = 0.9
_GOOD_FIT = 0.995
_ROUNDS = 4
# Nearly every document has at least this share of its words just once.
_LOW = 0.15
_SAMPLE = 2000


@storable("Recovery")
class Recovery:
    tf: str
    log_idf: np.ndarray

    def counts(self, values: Matrix) -> Matrix:
        logs = np.log(values.data, dtype=np.float64) - self.log_idf[values.indices]
        return with_values(
            values, _rounded(logs - per_entry(values, _scales(values.indptr, logs, self.tf)), self.tf)[0]
        )


def _rounded(log_tf: np.ndarray, tf: str) -> tuple[np.ndarray, np.ndarray]:
    forward, inverse = _TF[tf]
    counts = np.maximum(np.rint(inverse(np.exp(log_tf))), 1)
    return counts, log_tf - np.log(forward(counts))


def _quantiles(starts: np.ndarray, values: np.ndarray, share: float) -> np.ndarray:
    found = np.zeros(len(starts) - 1)
    _fill_quantiles(starts.astype(np.int64), values, float(share), found)
    return found


@kernel
def _fill_quantiles(starts: np.ndarray, values: np.ndarray, share: float, found: np.ndarray) -> None:
    for group in range(len(found)):
        own = values[starts[group] : starts[group + 1]]
        if len(own):
            found[group] = np.sort(own)[int(share * (len(own) - 1))] if share else own.min()


def _scales(starts: np.ndarray, logs: np.ndarray, tf: str) -> np.ndarray:
    """For each group of entries, the offset that makes most of their counts whole.

    Its smallest count is taken as 1, unless one of a few other guesses fits far better.
    """
    lengths, least = np.diff(starts), _quantiles(starts, logs, 0)
    group_of = np.repeat(np.arange(len(lengths)), lengths)
    guesses = [
        least,
        _quantiles(starts, logs, _LOW),
        *(least - step for step in np.log(_TF[tf][0](np.array([2, 3])))),
    ]
    best, fewest = least, np.full(len(lengths), np.inf)
    for guess in guesses:
        misses = np.bincount(
            group_of, np.abs(_rounded(logs - guess[group_of], tf)[1]) > _TOLERANCE, len(lengths)
        )
        best, fewest = np.where(misses < fewest / 2, [guess, misses], [best, fewest])
    return best


def _rough_errors(values: Matrix, log_idf: np.ndarray, tf: str) -> np.ndarray:
    """How far each entry is from a whole count. Quantiles withstand IDFs that are still somewhat wrong."""
    logs = np.log(values.data, dtype=np.float64) - log_idf[values.indices]
    errors = _rounded(logs - per_entry(values, _quantiles(values.indptr, logs, _LOW)), tf)[1]
    return errors - per_entry(values, _quantiles(values.indptr, errors, 0.5))


def _checked(values: Matrix, log_idf: np.ndarray, tf: str) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's log tf, and whether it is that of a whole count."""
    logs = np.log(values.data, dtype=np.float64) - log_idf[values.indices]
    logs -= per_entry(values, _scales(values.indptr, logs, tf))
    return logs, np.abs(_rounded(logs, tf)[1]) < _TOLERANCE


def _refined(values: Matrix, log_idf: np.ndarray, tf: str) -> tuple[float, Recovery]:
    """Correct the IDFs. Returns the share of entries that then fit."""
    whole = _checked(values, log_idf, tf)[1]
    if whole.mean() < _GOOD_FIT:
        frequency = column_counts(values)
        by_word, starts = np.argsort(values.indices, kind="stable"), to_indptr(frequency)
        for _ in range(_ROUNDS):
            log_idf = log_idf + _quantiles(starts, _rough_errors(values, log_idf, tf)[by_word], 0.5)
        # The commonest words' IDFs are near 0, where a small error is a large factor: solve for them afresh.
        logs, whole = _checked(values, log_idf, tf)
        wrong = np.bincount(values.indices, whole, len(frequency)) < _LEAST_FIT * frequency
        log_idf = log_idf + wrong * _scales(starts, logs[by_word], tf)
        whole = _checked(values, log_idf, tf)[1]
    return float(whole.mean()), Recovery(tf, log_idf)


def fit_recovery(values: Matrix) -> Recovery | None:
    """None, with a line in the log, where the values are not unit-length TF-IDF."""
    norms = row_sums(values, values.data**2)[lengths_of(values) > 0]
    if not values.nnz or values.data.min() <= 0 or np.abs(norms - 1).max() > 0.02:
        log.info("the vectors are not unit-length TF-IDF, so word counts are not recovered")
        return None
    count, frequency = values.shape[0], np.maximum(column_counts(values), 1)
    plain, smooth = np.log(count / frequency), np.log((count + 1) / (frequency + 1))
    idfs = [plain, plain + 1, smooth + 1, smooth, np.log1p(count / frequency), np.ones(len(frequency))]
    log_idfs = [np.log(np.maximum(idf, 1e-6)) for idf in idfs]
    sample = values[:: max(1, count // _SAMPLE)]
    guesses = [(log_idf, tf) for log_idf in log_idfs for tf in _TF]
    misfits = [np.mean(np.abs(_rough_errors(sample, *guess))) for guess in guesses]
    best: tuple[float, Recovery | None] = (_LEAST_FIT, None)
    for at in np.argsort(misfits, kind="stable")[:4]:
        best = max(best, _refined(values, *guesses[at]), key=lambda found: found[0])
        if best[0] >= _GOOD_FIT:
            break
    if best[1]:
        log.info("word counts recovered with tf = %s; %.2f%% of the entries fit", best[1].tf, 100 * best[0])
    else:
        log.info("the vectors have unit length but are not TF-IDF, so word counts are not recovered")
    return best[1]
