"""The baseline: scikit-learn's one-vs-rest linear SVM on TF-IDF, tuned on the training documents alone.

Where there are too many labels for that, it is a label tree of SVMs on the same features.
"""

import warnings
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from wikicast.corpus.documents import Documents
from wikicast.runtime.jobs import progress
from wikicast.stats.links import log_odds
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.evaluation.metrics import MEASURES, label_matrix, micro_f1
from wikicast.tagging.evaluation.record import SvmTags
from wikicast.tagging.models.base import LearningTask
from wikicast.tagging.models.label_tree import fit_label_tree

_COSTS = (0.1, 0.3, 1.0)
_THRESHOLDS = np.arange(-20, 5) / 20
_TUNING_DOCUMENTS = 20_000
_TREE_COST, _TREE_SHARPNESS = 0.35, 6
_TUNING_LABELS = 50
_LABELS_AT_ONCE = 64
# A script without spaces goes by the character. Python's \w would cut Indic words at their vowel signs.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"


class _TopMargins(NamedTuple):
    """Each document's k best labels and their SVM margins, best first. Both have shape (documents, k)."""

    labels: np.ndarray
    margins: np.ndarray

    def decide(self, threshold: float, width: int, at_least_one: bool = True) -> sparse.csr_array:
        """Return the labels whose margin exceeds `threshold`, as a matrix with `width` columns."""
        chosen = self.margins > threshold
        chosen[:, 0] |= at_least_one
        starts = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
        return sparse.csr_array((np.ones(starts[-1]), self.labels[chosen], starts), (len(chosen), width))


def _features(train: Documents, test: Documents) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return sublinear TF-IDF for texts and counts, and other vectors scaled to unit length."""
    if train.is_text:
        counter = CountVectorizer(token_pattern=_TOKEN)
        # The extra word gives a vocabulary even to texts that have none, and the extra row is cut off.
        X_train, X_test = (
            step(chain(map(bytes.decode, part.contents()), ["0"]))[:-1]
            for step, part in ((counter.fit_transform, train), (counter.transform, test))
        )
    else:
        X_train = train.features()
        used = np.unique(X_train.indices)
        X_train, X_test = X_train[:, used], test.features(X_train.shape[1])[:, used]
    both = sparse.vstack([X_train, X_test], format="csr", dtype=np.float64)
    if (X_train.data >= 1).all() and (X_train.data % 1 == 0).all():
        both.data = np.sign(both.data) * (1 + np.log(np.maximum(np.abs(both.data), 1)))
        both = TfidfTransformer().fit(X_train).transform(both)
    else:
        both = normalize(both)
    both = sparse.csr_array(both)
    both.indices, both.indptr = sparse.safely_cast_index_arrays(both)
    return both[: len(train)], both[len(train) :]


def _margins(X_train: Any, has_label: np.ndarray, X_test: Any, cost: float, seed: int) -> np.ndarray:
    """Fit one label's linear SVM, and return its decision function on `X_test`."""
    if has_label.all() or not has_label.any():
        return np.full(X_test.shape[0], np.inf if has_label.all() else -np.inf)
    # liblinear's own tolerance. scikit-learn's is far tighter, and buys only time.
    svm = LinearSVC(C=cost, dual=True, tol=0.1, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svm.fit(X_train, has_label).decision_function(X_test)


def _top_k_by_svms(
    X_train: Any, truth: sparse.csr_array, X_test: Any, cost: float, k: int, seed: int
) -> _TopMargins:
    """Fit a one-vs-rest SVM for each label, a block at a time, and keep each document's best k."""
    columns = truth.tocsc()
    top = _TopMargins(np.empty((X_test.shape[0], 0), np.int32), np.empty((X_test.shape[0], 0)))
    for first in progress(range(0, truth.shape[1], _LABELS_AT_ONCE), "baseline SVM, blocks of labels"):
        block = columns[:, first : first + _LABELS_AT_ONCE].toarray().T > 0
        labels = np.hstack([top.labels, np.tile(first + np.arange(len(block)), (X_test.shape[0], 1))])
        margins = np.column_stack([top.margins, *(_margins(X_train, y, X_test, cost, seed) for y in block)])
        order = np.argsort(-margins, axis=1, kind="stable")[:, :k]
        top = _TopMargins(np.take_along_axis(labels, order, 1), np.take_along_axis(margins, order, 1))
    return top


def _top_k_by_tree(
    X_train: Any, truth: sparse.csr_array, X_test: Any, cost: float, k: int, seed: int
) -> _TopMargins:
    """Fit one label tree in place of an SVM for each label, and keep each document's best k."""
    task = LearningTask(X_train.astype(np.float32), truth, np.ones(X_train.shape[0]), seed)
    ranked = fit_label_tree(task, cost=cost, sharpness=_TREE_SHARPNESS).rank(X_test, k)
    # On the scale of the thresholds. An empty slot is below them all.
    return _TopMargins(ranked.labels, log_odds(ranked.scores, 1e-6) / _TREE_SHARPNESS)


def _sample_labels(truth: sparse.csr_array, seed: int) -> np.ndarray:
    """Draw the labels on which the cost is tuned, each in proportion to its frequency."""
    uses = truth.sum(axis=0, dtype=np.float64)
    return np.random.default_rng(seed).choice(
        len(uses), min(len(uses), _TUNING_LABELS), replace=False, p=uses / uses.sum()
    )


def _tune(
    X: Any, truth: sparse.csr_array, splits: Splits, aim: str, k: int, seed: int
) -> tuple[float, float]:
    """Choose the cost and the threshold on the last fold, or on the development folds if there are any."""
    top_k_of = _top_k_by_tree if splits.many_labels else _top_k_by_svms
    fit_rows, tuning_rows = splits.folds[-1]
    size = len(fit_rows) if splits.many_labels else min(len(fit_rows), _TUNING_DOCUMENTS)
    fit_rows = fit_rows[np.linspace(0, len(fit_rows) - 1, size).astype(int)]
    tuning_rows = np.concatenate(splits.development or [tuning_rows])

    def best_score_and_threshold(cost: float, columns: np.ndarray) -> tuple[float, float]:
        top = top_k_of(X[fit_rows], truth[fit_rows][:, columns], X[tuning_rows], cost, k, seed)
        true, has_all = truth[tuning_rows][:, columns], len(columns) == truth.shape[1]
        # A document need have none of a sample of the labels, and its own F1 then says little.
        measure = MEASURES[aim] if has_all else micro_f1
        return max(
            (measure(true, top.decide(threshold, len(columns), at_least_one=has_all)), float(threshold))
            for threshold in _THRESHOLDS
        )

    if splits.many_labels:
        cost = _TREE_COST
    else:
        cost = max(_COSTS, key=lambda cost: best_score_and_threshold(cost, _sample_labels(truth, seed))[0])
    return cost, best_score_and_threshold(cost, np.arange(truth.shape[1]))[1]


def tag_with_svm(
    train: Documents, predict: Documents, splits: Splits, *, aim: str = "mean_f1", seed: int = 0
) -> SvmTags:
    """Tune and fit the baseline, and tag the labelled documents of `predict`.

    If there are none, the tags are out-of-fold predictions for `splits.scored`, on the ensemble's own folds.
    Of a large corpus it learns a sample, as each member does.
    """
    train, splits = splits.within_budget(train)
    test = predict.take([row for row, labels in enumerate(predict.labels) if labels is not None])
    labels = sorted({label for assigned in train.labels for label in assigned or ()})
    truth = label_matrix(train.labels, labels)
    X_train, X_test = _features(train, test)
    k = max(10, 2 * int(np.percentile(np.diff(truth.indptr), 99)))
    cost, threshold = _tune(X_train, truth, splits, aim, k, seed)
    top_k_of = _top_k_by_tree if splits.many_labels else _top_k_by_svms
    if len(test):
        top = top_k_of(X_train, truth, X_test, cost, k, seed)
    else:
        folds = [(fit_rows, np.intersect1d(test_rows, splits.scored)) for fit_rows, test_rows in splits.folds]
        parts = [
            top_k_of(X_train[fit_rows], truth[fit_rows], X_train[test_rows], cost, k, seed)
            for fit_rows, test_rows in folds
            if len(test_rows)
        ]
        order = np.argsort(np.concatenate([test_rows for _, test_rows in folds]))
        top = _TopMargins(*(np.vstack(columns)[order] for columns in zip(*parts, strict=True)))
    chosen = top.decide(threshold, len(labels))
    tags = [[labels[column] for column in row] for row in np.split(chosen.indices, chosen.indptr[1:-1])]
    name = "label_tree" if splits.many_labels else "tuned_svm"
    return SvmTags(cost=cost, threshold=threshold, tags=tags, name=name)
