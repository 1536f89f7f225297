"""Give the narrowest broader classes that can be accepted without review.

A class's score is the sum of the probabilities of the labels in it. It is given if that reaches a threshold,
unless a narrower class does too or a tag in it is accepted. Held-out documents choose the threshold.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.storage import storable
from wikicast.tagging.classification.hierarchy import Hierarchy
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.evaluation.thresholds import ScoredTags
from wikicast.tagging.matrices import (
    Matrix,
    csr_matrix,
    lookup,
    row_indices,
    scale_rows,
    to_indptr,
    with_values,
)
from wikicast.tagging.outputs import SCORE_PLACES

TARGET_PRECISION = 0.9
# A sum passes 1 where a document is likely to have several labels of one class.
_THRESHOLDS = np.arange(0.6, 1.51, 0.02)
_FOLDS = 5
_MAX_DOCUMENT_SHARE = 0.8  # a class that more of the documents are in says nothing about one


@storable("BroaderScores")
class BroaderScores:
    """How often broader classes were given, and were right, on documents that chose no threshold."""

    scored_on: str  # "predict", or "held_out" training documents
    scored: int
    documents: int  # those of them that got a broader class
    classes: int
    precision: float
    interval: Sequence[float]  # of the precision; 95%

    @classmethod
    def of(cls, given: ScoredTags, scored: int, scored_on: str) -> "BroaderScores":
        """Summarise the classes given to `scored` documents. A tag's score is its document's row."""
        interval = [float(bound[-1]) for bound in given.bounds()]
        precision = float(given.right.sum() / max(len(given.right), 1))
        return cls(scored_on, scored, len(np.unique(given.scores)), len(given.right), precision, interval)


@storable("BroaderClasses")
class BroaderClasses:
    """The part of a saved model that gives broader classes."""

    classes: Sequence[str]  # a concept's id, or a truncated notation
    is_concept: np.ndarray
    members: Matrix  # labels by classes: ones where the label is the class, or under it
    above: Matrix  # classes by classes: ones for those above each
    threshold: float = np.inf
    heldout: BroaderScores | None = None

    def choose(self, probabilities: Matrix, accepted: Matrix) -> Matrix:
        """Mark each document's classes, given matrices of documents by labels."""
        sums = probabilities @ self.members
        sure = with_values(sums, (sums.data >= self.threshold).astype(np.float32))
        if not sure.nnz:
            return sure
        is_covered = lookup(
            Matrix(sure @ self.above + accepted @ self.members), sure.indices, row_indices(sure)
        )
        return with_values(sure, (is_covered == 0).astype(np.float32)).sorted_indices()

    def as_lists(self, chosen: Matrix, vocabulary: Vocabulary) -> list[list[str]]:
        """List each document's classes, without those that the vocabulary no longer gives."""
        columns = np.unique(chosen.indices).tolist()
        classes = [self.classes[column] for column in columns]
        current = {
            column: id if self.is_concept[column] or label in vocabulary.settings.exclude else label
            for column, label, id in zip(columns, classes, vocabulary.current(classes), strict=True)
        }
        rows = np.split(chosen.indices, chosen.indptr[1:-1])
        return [list(dict.fromkeys(filter(None, map(current.get, row.tolist())))) for row in rows]


def fit_broader_classes(
    heldout: pa.Table,
    labels: Sequence[str],
    true_labels: Sequence[Sequence[str] | None],
    vocabulary: Vocabulary,
    accept_from: float | None,
) -> BroaderClasses | None:
    """Choose the lowest threshold at which held-out classes reach the target precision, and measure it.

    `heldout` is as in heldout.parquet, `true_labels` are those of all training documents, and `accept_from`
    is the score from which tags are accepted. The result is None if the labels have no hierarchy, or if no
    threshold is good enough.
    """
    hierarchy = Hierarchy(labels, vocabulary)
    used = {label: hierarchy.ancestors(label) for own in true_labels for label in own or ()}
    if not any(used.values()):
        return None
    true_classes = [{other for label in own or () for other in (label, *used[label])} for own in true_labels]
    sizes = Counter(other for own in true_classes for other in own)
    n_members = Counter(other for ancestors in used.values() for other in ancestors)
    classes = sorted(
        label
        for label, count in n_members.items()
        if count + (label in used) > 1 and sizes[label] <= _MAX_DOCUMENT_SHARE * len(true_labels)
    )
    if not classes:
        return None
    model = BroaderClasses(
        classes=classes,
        is_concept=vocabulary.concepts.rows_of(classes).is_valid().to_numpy(zero_copy_only=False),
        members=label_matrix(([label, *hierarchy.ancestors(label)] for label in labels), classes),
        above=label_matrix(map(hierarchy.ancestors, classes), classes),
    )

    heldout = heldout.filter(heldout["scored"])
    probabilities, groups = _probabilities(heldout, labels), heldout["group"].to_numpy()
    probabilities = scale_rows(probabilities, ~heldout["unfamiliar"].to_numpy())  # those get no class
    reaches = probabilities.data.astype(float).round(SCORE_PLACES) >= (accept_from or np.inf)
    tags = label_matrix(heldout["tags"].to_pylist(), labels)
    accepted = Matrix(with_values(probabilities, reaches.astype(np.float32)).multiply(tags))
    truth = label_matrix((true_classes[row] for row in heldout["row"].to_pylist()), classes)
    trials = []
    for threshold in _THRESHOLDS:
        chosen = replace(model, threshold=threshold).choose(probabilities, accepted)
        rows = row_indices(chosen)
        trials.append(ScoredTags(rows, lookup(truth, chosen.indices, rows), groups[rows]))

    best = _first_proved(trials)
    measured = _cross_validate(trials, groups)
    scores = BroaderScores.of(measured, len(groups), "held_out")
    if best is None or scores.interval[0] == 0 or scores.interval[1] < TARGET_PRECISION:
        return None
    return replace(model, threshold=float(_THRESHOLDS[best]), heldout=scores)


def _probabilities(heldout: pa.Table, labels: Sequence[str]) -> Matrix:
    columns = pc.index_in(pc.list_flatten(heldout["labels"]), pa.array(labels, pa.string())).to_numpy()
    indptr = to_indptr(pc.list_value_length(heldout["labels"]).to_numpy())
    return csr_matrix(indptr, columns, pc.list_flatten(heldout["scores"]).to_numpy(), len(labels)).copy()


def _first_proved(trials: Sequence[ScoredTags]) -> int | None:
    """Find the first trial whose precision's lower confidence bound reaches the target."""
    return next((at for at, given in enumerate(trials) if given.bounds()[0][-1] >= TARGET_PRECISION), None)


def _cross_validate(trials: Sequence[ScoredTags], groups: np.ndarray) -> ScoredTags:
    """Collect the classes that each document gets by a threshold that was chosen without it."""
    parts = [trials[0].take(np.zeros(0, int))]
    for fold in range(_FOLDS):
        left_out = np.unique(groups)[fold::_FOLDS]
        best = _first_proved([given.take(~np.isin(given.groups, left_out)) for given in trials])
        if best is not None:
            parts.append(trials[best].take(np.isin(trials[best].groups, left_out)))
    return ScoredTags(*map(np.concatenate, zip(*parts, strict=True)))


def score_broader_classes(
    given: Sequence[Sequence[str]], true: Sequence[Sequence[str]], hierarchy: Hierarchy
) -> BroaderScores:
    """Score the broader classes of test documents. One is right if a true label is that class or under it."""
    rows = np.array([row for row, classes in enumerate(given) for _ in classes], int)
    true_classes = map(hierarchy.with_ancestors, true)
    right = [label in own for classes, own in zip(given, true_classes, strict=True) for label in classes]
    return BroaderScores.of(ScoredTags(rows, np.array(right, float), rows), len(true), "predict")
