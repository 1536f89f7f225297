"""Problem transformations: each cuts the labels into groups, and gives each group to a learner."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import PLACES
from wikicast.tagging.matrices import (
    Matrix,
    chunks,
    dense_product,
    from_rows,
    lengths_of,
    row_numbers,
    to_indptr,
)
from wikicast.tagging.models.base import LearningTask, Scorer, probabilities
from wikicast.tagging.plan import Transformation
from wikicast.tagging.ranked import Ranked

# The value of an earlier label among a chain's features, whose rows have length 1.
CHAIN_VALUE = 0.3
LabelSet = tuple[int, ...]


@storable("Part")
class Part:
    labels: np.ndarray
    sets: Matrix | None  # classes by `labels`; without it, each label is a class
    scorer: Scorer

    def label_scores(self, features: Matrix, mixed: int) -> np.ndarray:
        scores = self.scorer.scores(features)
        if self.sets is None:
            return probabilities(scores, self.scorer.link)
        best = Ranked.of(scores, mixed)
        # Sets exclude one another, even where the learner took them one at a time.
        shares = best.scores if self.scorer.link == "identity" else probabilities(best.scores, "softmax")
        shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
        return dense_product(Ranked(best.labels, shares).matrix(self.sets.shape[0]), self.sets)


@storable("Classifier")
class Classifier:
    """A label's score is its mean over the parts that hold it. In a chain, each part sees those before."""

    parts: Sequence[Part]
    label_count: int
    chained: bool
    mixed: int
    places: int

    def rank(self, features: Matrix) -> Ranked:
        width = max([self.label_count, *(part.sets.shape[0] for part in self.parts if part.sets is not None)])
        return Ranked.joined(
            [
                Ranked.of(self._scores(features[rows]), self.places)
                for rows in chunks(features.shape[0], width)
            ]
        )

    def _scores(self, features: Matrix) -> np.ndarray:
        if len(self.parts) == 1:
            return self.parts[0].label_scores(features, self.mixed)
        totals = np.zeros((self.label_count, features.shape[0]), np.float32)
        holders = np.zeros(self.label_count, np.float32)
        for part in self.parts:
            scores = part.label_scores(features, self.mixed)
            totals[part.labels] += scores.T
            holders[part.labels] += 1
            if self.chained:
                features = extended(features, Matrix(scores > 0.5))
        return totals.T / holders


def extended(features: Matrix, labels: Matrix) -> Matrix:
    return sparse.hstack([features, labels.astype(np.float32) * np.float32(CHAIN_VALUE)], format="csr")


def label_sets(labels: Matrix) -> list[LabelSet]:
    columns = labels.sorted_indices().indices.tolist()
    return [tuple(columns[first:end]) for first, end in pairwise(labels.indptr.tolist())]


def distinct_sets(labels: Matrix) -> tuple[dict[LabelSet, int], np.ndarray]:
    """How often each set occurs, and the place of each document's set among them."""
    # In a small group of labels most documents have none, and those need no tuple.
    filled = np.flatnonzero(lengths_of(labels))
    places: dict[LabelSet, int] = {(): 0} if len(filled) < labels.shape[0] else {}
    set_of = np.zeros(labels.shape[0], np.int64)
    set_of[filled] = [places.setdefault(own, len(places)) for own in label_sets(labels[filled])]
    return dict(zip(places, np.bincount(set_of).tolist(), strict=True)), set_of


def pruned_sets(
    seen: Mapping[LabelSet, int], prune: int, subsets: int, max_sets: int | None = None
) -> tuple[list[LabelSet], list[list[int]]]:
    """The sets that survive, commonest first, and the numbers of those that stand for each set seen."""
    common = sorted(seen, key=lambda labels: (-seen[labels], labels))
    kept = ([labels for labels in common if seen[labels] > prune] or common)[:max_sets]
    standing = {labels: [number] for number, labels in enumerate(kept)}
    starting_with = defaultdict(list)
    for number, labels in enumerate(kept):
        if labels:
            starting_with[labels[0]].append(number)
    for labels in common[len(kept) :]:
        whole = set(labels)
        inside = [
            number for first in labels for number in starting_with[first] if whole.issuperset(kept[number])
        ]
        standing[labels] = sorted(inside, key=lambda number: (-len(kept[number]), number))[:subsets]
    return kept, [standing[labels] for labels in seen]


def _ones(rows: Sequence[Sequence[int]], width: int) -> Matrix:
    columns = np.array([column for row in rows for column in row], np.int32)
    return from_rows(to_indptr([len(row) for row in rows]), columns, np.ones(len(columns)), width)


def _powerset_task(task: LearningTask, how: Transformation) -> tuple[LearningTask, Matrix]:
    prune, max_sets = (0, None) if how.kind == "powerset" else (how.prune, how.max_sets)
    seen, set_of = distinct_sets(task.targets)
    kept, standing = pruned_sets(seen, prune, how.subsets, max_sets)
    classes = _ones(standing, len(kept))[set_of]
    rows = row_numbers(classes)
    targets = from_rows(np.arange(len(rows) + 1), classes.indices, classes.data, len(kept))
    features = task.features if (lengths_of(classes) == 1).all() else task.features[rows]
    return LearningTask(features, targets, task.weights[rows], task.seed), _ones(kept, task.targets.shape[1])


def label_groups(how: Transformation, count: int, generative: bool, seed: int) -> list[np.ndarray]:
    if how.kind in ("direct", "powerset", "pruned-sets") or (how.kind == "relevance" and not generative):
        return [np.arange(count)]
    if how.kind == "relevance":
        return list(np.arange(count)[:, None])
    random = np.random.default_rng(seed)
    # RAkEL's groups overlap: each label is in two, so there are about twice as many models as labels / k.
    rounds = 2 if how.kind == "rakel" else 1
    size = max(1 if how.kind == "chain" else how.size, -(-count * rounds // (how.groups or count * rounds)))
    orders = [random.permutation(count) for _ in range(rounds)]
    return [np.sort(order[first : first + size]) for order in orders for first in range(0, count, size)]


def fit_classifier(
    task: LearningTask,
    how: Transformation,
    fit: Callable[[LearningTask], Scorer],
    generative: bool = False,
    places: int = PLACES,
) -> Classifier:
    """`task.targets` holds the labels. A generative learner says yes or no by weighing two classes."""
    by_label = how.kind == "direct" or (how.kind in ("relevance", "chain") and not generative)
    chained = how.kind in ("chain", "chained-sets")
    parts, features = [], task.features
    for labels in label_groups(how, task.targets.shape[1], generative, task.seed):
        own = LearningTask(features, task.targets[:, labels], task.weights, task.seed)
        learnt, sets = (own, None) if by_label else _powerset_task(own, how)
        parts.append(Part(labels, sets, fit(learnt)))
        if chained:
            features = extended(features, own.targets)
    return Classifier(parts, task.targets.shape[1], chained, how.mixed, places)
