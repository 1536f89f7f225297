"""Problem transformations, which let any binary or multi-class learner predict sets of labels.

Each splits the labels into groups, and trains a model for each group. The kinds are:

- `relevance`: binary relevance, a yes or no for each label.
- `direct`: one model whose classes are the labels.
- `chain`: a classifier chain (Read et al., 2011), in which a label's model sees the earlier labels.
- `powerset`: label powerset, with a class for each set of labels.
- `pruned-sets`: the same without the rare sets (Read et al., 2008).
- `rakel`, `rakeld`: pruned sets on random groups, which overlap or are disjoint (Tsoumakas et al., 2011).
- `chained-sets`: a chain of such groups.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from itertools import pairwise

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    csr_matrix,
    dense_product,
    one_per_row,
    row_batches,
    row_indices,
    row_lengths,
    to_indptr,
)
from wikicast.tagging.models.base import LearningTask, Scorer, probabilities
from wikicast.tagging.plan import Transformation
from wikicast.tagging.ranked import Ranked

# The value of an earlier label among a chain's features, whose rows have length 1.
CHAIN_VALUE = 0.3
LabelSet = tuple[int, ...]


@storable("Part")
class LabelGroupModel:
    """The model of one group of labels."""

    labels: np.ndarray
    sets: Matrix | None  # shape (n_classes, len(labels)): each class's labels. None if each label is a class
    scorer: Scorer

    def label_scores(self, features: Matrix, top_sets: int) -> np.ndarray:
        """Score the group's labels. Under a powerset, that is a label's share of the `top_sets` best sets."""
        scores = self.scorer.scores(features)
        if self.sets is None:
            return probabilities(scores, self.scorer.link)
        top = Ranked.of(scores, top_sets)
        # Sets exclude one another, even where the learner took them one at a time.
        shares = top.scores if self.scorer.link == "identity" else probabilities(top.scores, "softmax")
        shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
        return dense_product(Ranked(top.labels, shares).matrix(self.sets.shape[0]), self.sets)


@storable("Classifier")
class MultiLabelClassifier:
    """A model for each group of labels. A label's score is its mean over the groups that hold it."""

    groups: Sequence[LabelGroupModel] = field(metadata={"stored_as": "parts"})
    n_labels: int = field(metadata={"stored_as": "label_count"})
    chained: bool  # whether each group's model also sees the predictions of those before it
    top_sets: int = field(metadata={"stored_as": "mixed"})
    top_k: int = field(metadata={"stored_as": "places"})

    def rank(self, features: Matrix) -> Ranked:
        """Return each document's top labels."""
        class_counts = [group.sets.shape[0] for group in self.groups if group.sets is not None]
        batches = row_batches(features, max([self.n_labels, *class_counts]))
        return Ranked.joined([Ranked.of(self._scores(batch), self.top_k) for batch in batches])

    def _scores(self, features: Matrix) -> np.ndarray:
        if len(self.groups) == 1:
            return self.groups[0].label_scores(features, self.top_sets)
        totals = np.zeros((self.n_labels, features.shape[0]), np.float32)
        n_groups = np.zeros(self.n_labels, np.float32)
        for group in self.groups:
            scores = group.label_scores(features, self.top_sets)
            totals[group.labels] += scores.T
            n_groups[group.labels] += 1
            if self.chained:
                features = append_labels(features, Matrix(scores > 0.5))
        return totals.T / n_groups


def fit_classifier(
    task: LearningTask,
    transformation: Transformation,
    fit: Callable[[LearningTask], Scorer],
    *,
    top_k: int,
    generative: bool = False,
) -> MultiLabelClassifier:
    """Train `fit` on each group of the task's labels.

    A generative learner cannot say yes or no to one class. Under `relevance` and `chain` it therefore gets a
    powerset of each label, which has the two classes "with" and "without".
    """
    kind, n_labels = transformation.kind, task.targets.shape[1]
    labels_are_classes = kind == "direct" or (kind in ("relevance", "chain") and not generative)
    chained = kind in ("chain", "chained-sets")
    groups, features = [], task.features
    for labels in label_groups(transformation, n_labels, generative, task.seed):
        group_task = LearningTask(features, task.targets[:, labels], task.weights, task.seed)
        if labels_are_classes:
            groups.append(LabelGroupModel(labels, None, fit(group_task)))
        else:
            powerset_task, sets = _to_powerset(group_task, transformation)
            groups.append(LabelGroupModel(labels, sets, fit(powerset_task)))
        if chained:
            features = append_labels(features, group_task.targets)
    return MultiLabelClassifier(groups, n_labels, chained, transformation.top_sets, top_k)


def label_groups(
    transformation: Transformation, n_labels: int, generative: bool, seed: int
) -> list[np.ndarray]:
    """Split the labels into the groups that get a model each."""
    kind = transformation.kind
    if kind in ("direct", "powerset", "pruned-sets") or (kind == "relevance" and not generative):
        return [np.arange(n_labels)]
    if kind == "relevance":
        return list(np.arange(n_labels)[:, None])
    # RAkEL's groups overlap: each label is in two of them.
    groups_per_label = 2 if kind == "rakel" else 1
    size = 1 if kind == "chain" else transformation.group_size
    if transformation.max_groups:
        size = max(size, -(-n_labels * groups_per_label // transformation.max_groups))
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(n_labels) for _ in range(groups_per_label)]
    return [np.sort(order[start : start + size]) for order in orders for start in range(0, n_labels, size)]


def append_labels(features: Matrix, labels: Matrix) -> Matrix:
    """Append a matrix of labels to the features, for the later models of a chain."""
    return sparse.hstack([features, labels.astype(np.float32) * np.float32(CHAIN_VALUE)], format="csr")


def label_sets(labels: Matrix) -> list[LabelSet]:
    """Return each row's labels as a sorted tuple."""
    indices = labels.sorted_indices().indices.tolist()
    return [tuple(indices[start:end]) for start, end in pairwise(labels.indptr.tolist())]


def distinct_sets(labels: Matrix) -> tuple[dict[LabelSet, int], np.ndarray]:
    """Count each distinct set of labels. Also return the position of each row's set in those counts."""
    # In a small group of labels most documents have none, and those need no tuple.
    nonempty = np.flatnonzero(row_lengths(labels))
    positions: dict[LabelSet, int] = {(): 0} if len(nonempty) < labels.shape[0] else {}
    set_of_row = np.zeros(labels.shape[0], np.int64)
    set_of_row[nonempty] = [positions.setdefault(row, len(positions)) for row in label_sets(labels[nonempty])]
    return dict(zip(positions, np.bincount(set_of_row).tolist(), strict=True)), set_of_row


def pruned_sets(
    counts: Mapping[LabelSet, int], prune: int, subsets: int, max_sets: int | None = None
) -> tuple[list[LabelSet], list[list[int]]]:
    """Drop the sets seen at most `prune` times, and replace each by its largest surviving `subsets`.

    Returns the surviving sets, commonest first, and for each set in `counts` the indices of those that
    represent it.
    """
    by_frequency = sorted(counts, key=lambda labels: (-counts[labels], labels))
    kept = ([labels for labels in by_frequency if counts[labels] > prune] or by_frequency)[:max_sets]
    representatives = {labels: [index] for index, labels in enumerate(kept)}
    by_first_label = defaultdict(list)
    for index, labels in enumerate(kept):
        if labels:
            by_first_label[labels[0]].append(index)
    for labels in by_frequency[len(kept) :]:
        superset = set(labels)
        candidates = (index for label in labels for index in by_first_label[label])
        contained = [index for index in candidates if superset.issuperset(kept[index])]
        representatives[labels] = sorted(contained, key=lambda index: (-len(kept[index]), index))[:subsets]
    return kept, [representatives[labels] for labels in counts]


def _to_powerset(task: LearningTask, transformation: Transformation) -> tuple[LearningTask, Matrix]:
    """Make a task whose classes are sets of labels. Also return the labels of each class."""
    counts, set_of_row = distinct_sets(task.targets)
    if transformation.kind == "powerset":
        transformation = transformation._replace(prune=0, max_sets=None)
    kept, representatives = pruned_sets(
        counts, transformation.prune, transformation.subsets, transformation.max_sets
    )
    # A sample is repeated for each class that represents its set, and is dropped if there is none.
    classes = _indicator_matrix(representatives, len(kept))[set_of_row]
    rows = row_indices(classes)
    features = task.features if (row_lengths(classes) == 1).all() else task.features[rows]
    targets = one_per_row(classes.indices, classes.data, len(kept))
    powerset_task = LearningTask(features, targets, task.weights[rows], task.seed)
    return powerset_task, _indicator_matrix(kept, task.targets.shape[1])


def _indicator_matrix(rows: Sequence[Sequence[int]], n_columns: int) -> Matrix:
    indices = np.array([column for row in rows for column in row], np.int32)
    return csr_matrix(to_indptr([len(row) for row in rows]), indices, np.ones(len(indices)), n_columns)
