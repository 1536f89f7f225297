"""A probabilistic label tree, after Bonsai (Khandagale, Xiao and Babbar, 2020).

Similar labels are clustered under one node, and linear SVMs choose among a node's children. A document trains
only the nodes above its labels, and a beam search visits only the likeliest nodes. So the cost of a document
grows with the logarithm of the number of labels.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.instructions import count_ones
from wikicast.runtime.kernels import frozen, inplace_kernel, kernel
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    QuantizedMatrix,
    column_counts,
    csr_arrays,
    csr_matrix,
    dense_product,
    l2_normalize,
    largest_per_row,
    lookup,
    one_per_row,
    row_batches,
    row_chunks,
    row_lengths,
    to_indptr,
    transposed,
)
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask
from wikicast.tagging.models.linear import solve_dual
from wikicast.tagging.models.solvers import INTERCEPT
from wikicast.tagging.ranked import Ranked

# A child's index and a weight take one byte each.
_MAX_CHILDREN, _MAX_INT8 = 256, 127
_LABELS_PER_CLUSTER = 150
_FEATURES_PER_LABEL, _FEATURES_PER_CENTRE = 100, 3000
_KMEANS_ITERATIONS = 5
_LABEL_BIAS = 0.25  # added to the margin of a child that is a label


@storable("CompactLabelTreeNode")
class LabelTreeNode:
    """A linear model for each child of a node. The weights are a sparse matrix of features by children."""

    bitmap: np.ndarray  # uint32, with a bit for each feature, which is set if the feature has a row
    last_entries: np.ndarray  # uint8: each row's number of entries, less one
    indices: np.ndarray  # uint8
    weights: np.ndarray  # int8
    scales: np.ndarray  # of each child's weights
    bias: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, lengths: np.ndarray, *others: np.ndarray) -> "LabelTreeNode":
        """Build a node from its rows' ascending features and their lengths, and its other fields."""
        has_row = np.zeros((int(features.max(initial=0)) // 32 + 1) * 32, bool)
        has_row[features] = True
        return cls(
            np.packbits(has_row, bitorder="little").view("<u4"), (lengths - 1).astype(np.uint8), *others
        )

    @cached_property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """Read-only arrays for a kernel. Beside each word of the bitmap is the number of rows before it."""
        ranks = to_indptr(np.bitwise_count(self.bitmap))[:-1].astype(np.uint32)
        indptr = to_indptr(self.last_entries + np.int64(1)).astype(np.uint32)
        ranked_bitmap = np.column_stack([self.bitmap, ranks])
        return tuple(map(frozen, (ranked_bitmap, indptr, self.indices, self.weights, self.scales, self.bias)))

    def weights_of(self, child: int, features: np.ndarray) -> np.ndarray:
        """Return one child's weight for each of the `features`."""
        bitmap, indptr, *_ = self.arrays
        words, ranks = bitmap[np.minimum(features // 32, len(bitmap) - 1)].T
        bits = np.uint32(1) << (features % 32).astype(np.uint32)
        has_row = ((words & bits) > 0) & (features // 32 < len(bitmap))
        rows = (ranks + np.bitwise_count(words & (bits - 1)))[has_row]
        shape, weights = (len(indptr) - 1, len(self.scales)), np.zeros(len(features), np.float32)
        scales = np.broadcast_to(self.scales[child], shape[0])
        weights[has_row] = lookup(
            QuantizedMatrix(indptr, self.indices, self.weights, scales, shape), np.array(child), rows
        )
        return weights


@storable("LabelTreeNode")
class _NodeOfFormat3:
    """A node as formats 2 and 3 stored it, with four bytes for each row's feature and four for its start."""

    features: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    step: np.ndarray
    bias: np.ndarray

    def migrated(self) -> LabelTreeNode:
        """Convert it to today's form, which `storage.load` returns in its place."""
        return LabelTreeNode.of(
            self.features, np.diff(self.starts), self.columns, self.weights, self.step, self.bias
        )


@storable("LabelTree")
class LabelTree:
    """A tree of linear models. A label's probability is the product of those on its path from the root."""

    nodes: Sequence[LabelTreeNode]  # the root comes first
    children: Sequence[np.ndarray]  # of each node: a label is its index, and node n is -n
    beam: int  # the nodes that a search keeps at each level

    def rank(self, features: Matrix, k: int) -> Ranked:
        """Find each sample's top `k` labels by beam search."""
        batches = row_batches(features, self.beam * _MAX_CHILDREN // 4)
        return Ranked.joined([self._beam_search(batch, k) for batch in batches])

    def _beam_search(self, features: Matrix, k: int) -> Ranked:
        n_samples, samples = features.shape[0], csr_arrays(features)
        scratch = np.zeros(_MAX_CHILDREN, np.float32)
        beam = Ranked(np.zeros((n_samples, 1), np.int32), np.ones((n_samples, 1), np.float32))
        top = Ranked.empty(n_samples, k)
        while beam.scores.any():
            next_beam = Ranked.empty(n_samples, self.beam)
            results = top.labels, top.scores, next_beam.labels, next_beam.scores
            nodes_in_beam = np.where(beam.scores > 0, beam.labels, -1)
            for node in np.unique(nodes_in_beam[nodes_in_beam >= 0]).tolist():
                rows, slots = map(np.ascontiguousarray, np.nonzero(nodes_in_beam == node))
                node_arrays = *self.nodes[node].arrays, frozen(self.children[node])
                _expand_node(samples, rows, beam.scores[rows, slots], node_arrays, scratch, results)
            beam = next_beam
        return top

    @cached_property
    def _parents(self) -> dict[int, tuple[int, int]]:
        """Each label's node, and its position among that node's children."""
        return {
            label: (node, position)
            for node, children in enumerate(self.children)
            for position, label in enumerate(children.tolist())
            if label >= 0
        }

    def weights_of(self, labels: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return, for each pair of a label and a feature, the weight in the label's own linear model."""
        weights = np.zeros(labels.shape, np.float32)
        for label in np.unique(labels).tolist():
            if label in self._parents:
                (node, position), pairs = self._parents[label], labels == label
                weights[pairs] = self.nodes[node].weights_of(position, features[pairs])
        return weights


def fit_label_tree(
    task: LearningTask,
    *,
    cost: float,
    sharpness: float,
    balance: float = 0.35,
    epochs: int = 3,
    min_weight: float = 0.05,
    beam: int = 12,
    max_children: int = _MAX_CHILDREN,
    labels_per_cluster: int = _LABELS_PER_CLUSTER,
) -> LabelTree:
    """Cluster the labels into a tree, and train each node on the documents that have a label below it.

    A node's models are the squared-hinge SVMs of `linear.fit_dual`, which explains the hyperparameters.
    """
    rng, label_documents = np.random.default_rng(task.seed), transposed(task.targets)

    def fit_node(groups: list[np.ndarray]) -> LabelTreeNode:
        sizes, labels = np.array([len(group) for group in groups]), np.concatenate(groups)
        membership = csr_matrix(to_indptr(sizes), labels, np.ones(len(labels)), label_documents.shape[0])
        targets = transposed(membership @ label_documents)
        rows = np.flatnonzero(row_lengths(targets))
        features, used_features = _drop_empty_columns(task.features[rows])
        dense = solve_dual(
            LearningTask(features, targets[rows], task.weights[rows], task.seed),
            rng,
            cost=cost,
            positive_weights=(len(rows) / np.maximum(column_counts(targets), 1)) ** balance,
            epochs=epochs,
        )

        scale = max(dense.max(), -dense.min(), min_weight) / _MAX_INT8
        lengths, indices, weights = _quantize(dense[:-1], np.float32(min_weight), np.float32(scale))
        # A wrong turn near the root cannot be made good, so a cluster's margin counts less than a label's.
        is_label = sizes == 1
        slopes = np.where(is_label, sharpness, sharpness / 2)
        scales = (slopes * scale).astype(np.float32)
        bias = (slopes * (dense[-1] * INTERCEPT + _LABEL_BIAS * is_label)).astype(np.float32)
        return LabelTreeNode.of(
            used_features[lengths > 0], lengths[lengths > 0], indices, weights, scales, bias
        )

    centroids = task.sparse_centroids(_FEATURES_PER_LABEL)
    used_labels = np.flatnonzero(row_lengths(label_documents))
    nodes, children, last_node = [], [], 0
    for groups in _partition(centroids, used_labels, max_children, labels_per_cluster, rng):
        is_node = np.array([len(group) > 1 for group in groups])
        node_numbers, first_labels = last_node + np.cumsum(is_node), [group[0] for group in groups]
        children.append(np.where(is_node, -node_numbers, first_labels).astype(np.int32))
        nodes.append(fit_node(groups))
        last_node += is_node.sum()
    return LabelTree(nodes, children, beam)


def _partition(
    centroids: Matrix, labels: np.ndarray, max_children: int, per_cluster: int, rng: np.random.Generator
) -> Iterator[list[np.ndarray]]:
    """Yield, for each node in breadth-first order, the labels under each of its children."""
    queue = [labels]
    for node_labels in queue:
        if len(node_labels) <= max_children:
            yield list(node_labels[:, None])
        else:
            n_clusters = min(-(-len(node_labels) // per_cluster), max_children)
            clusters = _spherical_kmeans(centroids[node_labels], n_clusters, rng)
            groups = [node_labels[rows] for rows in clusters]
            queue += [group for group in groups if len(group) > 1]
            yield groups


def _spherical_kmeans(vectors: Matrix, n_clusters: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the rows of each cluster. There are always at least two clusters."""
    vectors, n_rows = _drop_empty_columns(vectors)[0], vectors.shape[0]
    # This even split places a row that is like no centre, and replaces a clustering that is too lopsided.
    random_assignment = rng.permutation(n_rows) % n_clusters
    centres = vectors[rng.choice(n_rows, n_clusters, replace=False)]
    for _ in range(_KMEANS_ITERATIONS):
        by_feature, chunks = transposed(centres), row_chunks(n_rows, n_clusters)
        nearest = Ranked.joined([Ranked.of(dense_product(vectors[rows], by_feature), 1) for rows in chunks])
        assignment = np.where(nearest.scores[:, 0] > 0, nearest.labels[:, 0], random_assignment)
        members = transposed(one_per_row(assignment, np.ones(n_rows), n_clusters))
        centres = l2_normalize(largest_per_row(members @ vectors, _FEATURES_PER_CENTRE))
    if np.bincount(assignment).max() > 0.9 * n_rows:
        assignment = random_assignment
    return [np.flatnonzero(assignment == cluster) for cluster in np.unique(assignment)]


def _drop_empty_columns(matrix: Matrix) -> tuple[Matrix, np.ndarray]:
    """Return the matrix without its empty columns, and the original indices of the others."""
    used = column_counts(matrix) > 0
    new_index = np.cumsum(used, dtype=np.int32) - 1
    return csr_matrix(matrix.indptr, new_index[matrix.indices], matrix.data, used.sum()), np.flatnonzero(used)


@kernel
def _quantize(
    dense: np.ndarray, min_weight: np.float32, scale: np.float32
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Keep the weights above `min_weight` as int8. Return each row's length, and the columns and values."""
    lengths = np.zeros(len(dense), np.int64)
    for row in range(len(dense)):
        count = 0
        for child in range(dense.shape[1]):
            count += abs(dense[row, child]) > min_weight
        lengths[row] = count
    indices, weights, entry = np.empty(lengths.sum(), np.uint8), np.empty(lengths.sum(), np.int8), 0
    for row in range(len(dense)):
        for child in range(dense.shape[1] if lengths[row] else 0):
            if abs(dense[row, child]) > min_weight:
                indices[entry], weights[entry] = child, np.rint(dense[row, child] / scale)
                entry += 1
    return lengths, indices, weights


@inplace_kernel
def _expand_node(
    samples: CsrArrays,
    rows: np.ndarray,
    path_probabilities: np.ndarray,
    node: tuple[np.ndarray, ...],
    sums: np.ndarray,
    results: tuple[np.ndarray, ...],
) -> None:
    """Score a node's children for some samples, and insert each into the top labels or the next beam.

    `sums` is scratch space, which is all 0 before and after.
    """
    indptr, indices, data = samples
    bitmap, node_indptr, node_indices, weights, scales, bias, children = node
    top_labels, top_scores, beam_nodes, beam_scores = results
    for i in range(len(rows)):
        row = rows[i]
        for entry in range(indptr[row], indptr[row + 1]):
            word, bit, value = np.uint32(indices[entry] >> 5), 1 << (indices[entry] & 31), data[entry]
            if word < len(bitmap) and bitmap[word, 0] & bit:
                weight_row = bitmap[word, 1] + count_ones(bitmap[word, 0] & (bit - 1))
                for j in range(np.uint64(node_indptr[weight_row]), np.uint64(node_indptr[weight_row + 1])):
                    sums[node_indices[j]] += value * np.float32(weights[j])
        for position in range(len(children)):
            child, margin = children[position], sums[position] * scales[position] + bias[position]
            probability = path_probabilities[i] / (np.float32(1) + np.exp(min(-margin, np.float32(20))))
            sums[position] = 0
            kept, scores = (top_labels, top_scores) if child >= 0 else (beam_nodes, beam_scores)
            rank = scores.shape[1] - 1
            if probability > scores[row, rank]:
                while rank > 0 and scores[row, rank - 1] < probability:
                    kept[row, rank], scores[row, rank] = kept[row, rank - 1], scores[row, rank - 1]
                    rank -= 1
                kept[row, rank], scores[row, rank] = abs(child), probability


LABEL_TREE = Learner(
    fit_label_tree,
    {"cost": Hyperparameter(0.1, 0.35, 2, log=True), "sharpness": Hyperparameter(3, 6, 12, log=True)},
    ranks=True,
)
