"""The baseline: scikit-learn's one-vs-rest linear SVM on TF-IDF, tuned on the training documents alone.

Where there are too many labels for that, it is a label tree of SVMs on the same features.
"""

import warnings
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


class _TopK(NamedTuple):
    """Each document's best labels and their margins, best first."""

    labels: np.ndarray
    margins: np.ndarray

    def decide(self, threshold: float, width: int, at_least_one: bool = True) -> sparse.csr_array:
        chosen = self.margins > threshold
        chosen[:, 0] |= at_least_one
        starts = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
        return sparse.csr_array((np.ones(starts[-1]), self.labels[chosen], starts), (len(chosen), width))


def _features(train: Documents, test: Documents) -> tuple[sparse.csr_array, sparse.csr_array]:
    if train.is_text:
        counter = CountVectorizer(token_pattern=_TOKEN)
        # The extra word gives a vocabulary even to texts that have none, and the extra row is cut off.
        X_train, X_test = (
            step([*part.texts, "0"])[:-1]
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
    if has_label.all() or not has_label.any():
        return np.full(X_test.shape[0], np.inf if has_label.all() else -np.inf)
    # liblinear's own tolerance. scikit-learn's is far tighter, and buys only time.
    svm = LinearSVC(C=cost, dual=True, tol=0.1, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svm.fit(X_train, has_label).decision_function(X_test)


def _top_k_by_svms(
    X_train: Any, truth: sparse.csr_array, X_test: Any, cost: float, k: int, seed: int
) -> _TopK:
    columns = truth.tocsc()
    top = _TopK(np.empty((X_test.shape[0], 0), np.int32), np.empty((X_test.shape[0], 0)))
    for first in progress(range(0, truth.shape[1], _LABELS_AT_ONCE), "baseline SVM, blocks of labels"):
        block = columns[:, first : first + _LABELS_AT_ONCE].toarray().T > 0
        labels = np.hstack([top.labels, np.tile(first + np.arange(len(block)), (X_test.shape[0], 1))])
        margins = np.column_stack(
            [top.margins, *(_margins(X_train, rows_own, X_test, cost, seed) for rows_own in block)]
        )
        order = np.argsort(-margins, axis=1, kind="stable")[:, :k]
        top = _TopK(np.take_along_axis(labels, order, 1), np.take_along_axis(margins, order, 1))
    return top


def _top_k_by_tree(
    X_train: Any, truth: sparse.csr_array, X_test: Any, cost: float, k: int, seed: int
) -> _TopK:
    task = LearningTask(X_train.astype(np.float32), truth, np.ones(X_train.shape[0]), seed)
    ranked = fit_label_tree(task, cost=cost, sharpness=_TREE_SHARPNESS).rank(X_test, k)
    # On the scale of the thresholds. An empty place is below them all.
    return _TopK(ranked.labels, log_odds(ranked.scores, 1e-6) / _TREE_SHARPNESS)


def _sample_labels(truth: sparse.csr_array, seed: int) -> np.ndarray:
    """The labels to choose the cost by, drawn as often as they occur."""
    uses = truth.sum(axis=0, dtype=np.float64)
    return np.random.default_rng(seed).choice(
        len(uses), min(len(uses), _TUNING_LABELS), replace=False, p=uses / uses.sum()
    )


def tag_with_svm(
    train: Documents, predict: Documents, splits: Splits, *, aim: str = "mean_f1", seed: int = 0
) -> SvmTags:
    """The SVM's settings, and its `tags` for the labelled documents of `predict`.

    If there are none, the tags are for `segments.scored`, by SVMs that learnt from what the members did.
    """
    test = predict.take([at for at, labels in enumerate(predict.labels) if labels is not None])
    labels = sorted({label for assigned in train.labels for label in assigned or ()})
    truth = label_matrix(train.labels, labels)
    X_train, X_test = _features(train, test)
    k = max(10, 2 * int(np.percentile(np.diff(truth.indptr), 99)))
    fit_rows, tuning_rows = splits.folds[-1]
    top_k_of, max_rows = (
        (_top_k_by_tree, len(fit_rows)) if splits.many_labels else (_top_k_by_svms, _TUNING_DOCUMENTS)
    )
    fit_rows = fit_rows[np.linspace(0, len(fit_rows) - 1, min(len(fit_rows), max_rows)).astype(int)]
    tuning_rows = np.concatenate(splits.development or [tuning_rows])

    def tuned(cost: float, columns: np.ndarray) -> tuple[float, float]:
        """The best score on these labels, and the threshold that gives it."""
        top = top_k_of(X_train[fit_rows], truth[fit_rows][:, columns], X_train[tuning_rows], cost, k, seed)
        true, has_all = truth[tuning_rows][:, columns], len(columns) == len(labels)
        # A document need have none of a sample of the labels, and its own F1 then says little.
        measure = MEASURES[aim] if has_all else micro_f1
        return max((measure(true, top.decide(at, len(columns), has_all)), float(at)) for at in _THRESHOLDS)

    cost = (
        _TREE_COST
        if splits.many_labels
        else max(_COSTS, key=lambda cost: tuned(cost, _sample_labels(truth, seed))[0])
    )
    _, threshold = tuned(cost, np.arange(len(labels)))
    if len(test):
        top = top_k_of(X_train, truth, X_test, cost, k, seed)
    else:
        folds = [
            (train_rows, np.intersect1d(test_rows, splits.scored)) for train_rows, test_rows in splits.folds
        ]
        parts = [
            top_k_of(X_train[rows], truth[rows], X_train[rows_own], cost, k, seed)
            for rows, rows_own in folds
            if len(rows_own)
        ]
        order = np.argsort(np.concatenate([rows_own for _, rows_own in folds]))
        top = _TopK(*(np.vstack(columns)[order] for columns in zip(*parts, strict=True)))
    decide = top.decide(threshold, len(labels))
    tags = [[labels[at] for at in row] for row in np.split(decide.indices, decide.indptr[1:-1])]
    return SvmTags(
        cost=cost, threshold=threshold, tags=tags, name="label_tree" if splits.many_labels else "tuned_svm"
    )
