"""A label tree (Bonsai): similar labels share a node, and linear models choose among a node's children.

A document trains only the nodes above its labels, and visits only the likeliest ones. So its cost grows with
the depth of the tree, which is the logarithm of the number of labels.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, kernel
from wikicast.tagging.matrices import (
    Matrix,
    Rows,
    chunks,
    column_counts,
    dense_product,
    from_rows,
    largest_per_row,
    lengths_of,
    rows_of,
    to_indptr,
    transposed,
    unit_rows,
)
from wikicast.tagging.models.base import Learner, LearningTask, Range, profiles_of
from wikicast.tagging.models.solvers import INTERCEPT, dual_epoch, squared_norms
from wikicast.tagging.ranked import Ranked

# A child's number and a weight take one byte each.
_CHILDREN, _LEVELS = 256, 127
_LABELS_A_LEAF = 150
_LABEL_FEATURES, _CENTRE_FEATURES = 100, 3000
_CLUSTERING_ROUNDS = 5
_LABEL_SHIFT = 0.25


@storable("LabelTreeNode")
class Node:
    """Row r of the weights is for `features[r]`, and runs from starts[r] to starts[r + 1]."""

    features: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray  # in steps of `step`
    step: np.ndarray  # for each child
    bias: np.ndarray

    @cached_property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return tuple(
            map(frozen, (self.features, self.starts, self.columns, self.weights, self.step, self.bias))
        )

    def weights_of(self, child: int, features: np.ndarray) -> np.ndarray:
        return _steps_of(self.arrays, child, features.astype(np.int64)) * self.step[child]


@storable("LabelTree")
class LabelTree:
    """The root is node 0. In `children`, a label is its column, and node n is -n."""

    nodes: Sequence[Node]
    children: Sequence[np.ndarray]
    beam: int

    def rank(self, features: Matrix, places: int) -> Ranked:
        parts = chunks(features.shape[0], self.beam * _CHILDREN // 4)
        return Ranked.joined([self._search(features[rows], places) for rows in parts])

    def _search(self, features: Matrix, places: int) -> Ranked:
        """A label scores the product of the chances on its path. Each level keeps `beam` nodes."""
        count, given, scratch = features.shape[0], rows_of(features), np.full(features.shape[1], -1, np.int32)
        open_nodes = Ranked(np.zeros((count, 1), np.int32), np.ones((count, 1), np.float32))
        found = Ranked(np.zeros((count, places), np.int32), np.zeros((count, places), np.float32))
        while open_nodes.scores.any():
            shape = count, self.beam
            reached = Ranked(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
            visits = np.where(open_nodes.scores > 0, open_nodes.labels, -1)
            for node in np.unique(visits[visits >= 0]).tolist():
                rows, slots = map(np.ascontiguousarray, np.nonzero(visits == node))
                own = *self.nodes[node].arrays, frozen(self.children[node])
                best = found.labels, found.scores, reached.labels, reached.scores
                _visit(given, rows, open_nodes.scores[rows, slots], own, scratch, best)
            open_nodes = reached
        return found

    @cached_property
    def _homes(self) -> dict[int, tuple[int, int]]:
        places = ((node, enumerate(own.tolist())) for node, own in enumerate(self.children))
        return {label: (node, child) for node, own in places for child, label in own if label >= 0}

    def weights_of(self, labels: np.ndarray, features: np.ndarray) -> np.ndarray:
        """For each label and feature, the weight by which the label is told from its siblings."""
        weights = np.zeros(len(labels), np.float32)
        for label in np.unique(labels).tolist():
            if label in self._homes:
                (node, child), own = self._homes[label], labels == label
                weights[own] = self.nodes[node].weights_of(child, features[own])
        return weights


@kernel
def _steps_of(node: tuple[np.ndarray, ...], child: int, features: np.ndarray) -> np.ndarray:
    known, starts, numbers, weights, _, _ = node
    steps = np.zeros(len(features), np.float32)
    for at, place in enumerate(np.searchsorted(known, features)):
        if place < len(known) and known[place] == features[at]:
            first, end = np.int64(starts[place]), np.int64(starts[place + 1])
            held = first + np.searchsorted(numbers[first:end], child)
            if held < end and numbers[held] == child:
                steps[at] = weights[held]
    return steps


@kernel
def _visit(
    features: Rows,
    rows: np.ndarray,
    chances: np.ndarray,
    node: tuple[np.ndarray, ...],
    place_of: np.ndarray,
    best: tuple[np.ndarray, ...],
) -> None:
    """Enter a node's children among each row's best labels or nodes. `place_of` is left as it was, all -1."""
    starts, columns, values = features
    known, row_starts, numbers, weights, step, bias, children = node
    for place in range(len(known)):
        place_of[known[place]] = place
    sums = np.zeros(len(children), np.float32)
    for at, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            place, value = place_of[np.uint32(columns[entry])], values[entry]
            if place >= 0:
                for held in range(np.uint64(row_starts[place]), np.uint64(row_starts[place + 1])):
                    sums[numbers[held]] += value * np.float32(weights[held])
        of_labels, of_nodes = (best[0][row], best[1][row]), (best[2][row], best[3][row])
        for number, child in enumerate(children):
            odds = np.exp(min(-sums[number] * step[number] - bias[number], np.float32(20)))
            chance, sums[number] = chances[at] / (np.float32(1) + odds), 0
            if chance > (of_labels[1][-1] if child >= 0 else of_nodes[1][-1]):
                kept, scores = of_labels if child >= 0 else of_nodes
                place = len(kept) - 1
                while place > 0 and scores[place - 1] < chance:
                    kept[place], scores[place] = kept[place - 1], scores[place - 1]
                    place -= 1
                kept[place], scores[place] = abs(child), chance
    for feature in known:
        place_of[feature] = -1


@kernel
def _heavy_weights(table: np.ndarray, least: np.float32, step: np.float32) -> Rows:
    lengths = np.zeros(len(table), np.int64)
    for row in range(len(table)):
        count = 0
        for child in range(table.shape[1]):
            count += abs(table[row, child]) > least
        lengths[row] = count
    children, weights, at = np.empty(lengths.sum(), np.uint8), np.empty(lengths.sum(), np.int8), 0
    for row in range(len(table)):
        for child in range(table.shape[1] if lengths[row] else 0):
            if abs(table[row, child]) > least:
                children[at], weights[at] = child, np.rint(table[row, child] / step)
                at += 1
    return lengths, children, weights


def _compacted(matrix: Matrix) -> tuple[Matrix, np.ndarray]:
    """The matrix without its empty columns, and the numbers of the others."""
    used = column_counts(matrix) > 0
    numbers = np.cumsum(used, dtype=np.int32) - 1
    return from_rows(matrix.indptr, numbers[matrix.indices], matrix.data, used.sum()), np.flatnonzero(used)


def _clusters(profiles: Matrix, random: np.random.Generator) -> list[np.ndarray]:
    """Spherical k-means. The rows of each cluster; there are at least two."""
    profiles, count = _compacted(profiles)[0], profiles.shape[0]
    wanted = min(-(-count // _LABELS_A_LEAF), _CHILDREN)
    # A label that is like no centre stays in its place of this even split.
    even = random.permutation(count) % wanted
    centres = profiles[random.choice(count, wanted, replace=False)]
    for _ in range(_CLUSTERING_ROUNDS):
        by_feature = transposed(centres)
        parts = [Ranked.of(dense_product(profiles[rows], by_feature), 1) for rows in chunks(count, wanted)]
        nearest = Ranked.joined(parts)
        homes = np.where(nearest.scores[:, 0] > 0, nearest.labels[:, 0], even)
        members = transposed(from_rows(np.arange(count + 1), homes, np.ones(count), wanted))
        centres = unit_rows(largest_per_row(members @ profiles, _CENTRE_FEATURES))
    if np.bincount(homes).max() > 0.9 * count:
        homes = even
    return [np.flatnonzero(homes == home) for home in np.unique(homes)]


def _grown(profiles: Matrix, labels: np.ndarray, random: np.random.Generator) -> Iterator[list[np.ndarray]]:
    """For each node, breadth first, the labels under each of its children."""
    queue = [labels]
    for own in queue:
        if len(own) <= _CHILDREN:
            yield list(own[:, None])
        else:
            groups = [own[rows] for rows in _clusters(profiles[own], random)]
            queue += [group for group in groups if len(group) > 1]
            yield groups


def fit_label_tree(
    task: LearningTask,
    *,
    cost: float,
    sharpness: float,
    balance: float = 0.35,
    epochs: int = 3,
    negligible: float = 0.05,
    beam: int = 12,
) -> LabelTree:
    """Each node has the squared-hinge models of `linear.fit_dual`, on the documents with a label below it."""
    random, uses = np.random.default_rng(task.seed), transposed(task.targets)

    def fit_node(groups: list[np.ndarray]) -> Node:
        below = np.concatenate(groups)
        sizes = to_indptr(list(map(len, groups)))
        targets = transposed(from_rows(sizes, below, np.ones(len(below)), uses.shape[0]) @ uses)
        rows = np.flatnonzero(lengths_of(targets))
        features, known = _compacted(task.features[rows])
        boosts = (len(rows) / np.maximum(column_counts(targets), 1)) ** balance
        costs = (cost * task.weights[rows]).astype(np.float32), boosts.astype(np.float32)
        duals, table = (np.zeros((height, len(groups)), np.float32) for height in (len(rows), len(known) + 1))
        data = rows_of(features), rows_of(targets[rows])
        norms, limits = squared_norms(data[0], len(known)), np.full(len(groups), len(known))
        for _ in range(epochs):
            dual_epoch(*data, random.permutation(len(rows)), norms, *costs, False, 0.0, duals, table, limits)
        step = max(table.max(), -table.min(), negligible) / _LEVELS
        lengths, columns, weights = _heavy_weights(table[:-1], np.float32(negligible), np.float32(step))
        held = known[lengths > 0].astype(np.uint32), to_indptr(lengths[lengths > 0]).astype(np.uint32)
        # A wrong turn near the root cannot be made good, so a group's margin counts less than a label's.
        is_label = np.diff(sizes) == 1
        slopes = np.where(is_label, sharpness, sharpness / 2)
        bias = slopes * (table[-1] * INTERCEPT + _LABEL_SHIFT * is_label)
        return Node(*held, columns, weights, (slopes * step).astype(np.float32), bias.astype(np.float32))

    nodes, children, numbered = [], [], 0
    for groups in _grown(profiles_of(task, _LABEL_FEATURES), np.flatnonzero(lengths_of(uses)), random):
        inner = np.array([len(group) > 1 for group in groups])
        first_labels = [group[0] for group in groups]
        children.append(np.where(inner, -numbered - np.cumsum(inner), first_labels).astype(np.int32))
        nodes.append(fit_node(groups))
        numbered += inner.sum()
    return LabelTree(nodes, children, beam)


LABEL_TREE = Learner(
    fit_label_tree,
    {"cost": Range(0.1, 0.35, 2, log=True), "sharpness": Range(3, 6, 12, log=True)},
    ranks=True,
)
