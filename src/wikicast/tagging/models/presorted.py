"""A regression tree, grown a level at a time, from sparse positive features that are sorted only once."""

import numpy as np

from wikicast.runtime.kernels import kernel
from wikicast.stats.forest import Forest
from wikicast.tagging.matrices import Matrix, Rows, row_numbers, rows_of, transposed

# Rounding alone must not split a node whose rows are all alike.
_LEAST_GAIN = 1e-9


def grow(features: Matrix, outputs: np.ndarray, weights: np.ndarray, leaf: int, depth: int) -> Forest:
    """The splits that most lower the squared error of `outputs`, rows by any number. Leaves hold no value."""
    by_feature = transposed(features)
    starts, rows, values = rows_of(by_feature)
    # Positive floats are in the order of their bits, so one sort of integers orders every feature's values.
    keys = row_numbers(by_feature).astype(np.int64) << 32 | (2**31 - 1 - values.view(np.int32))
    order = np.argsort(keys, kind="stable")
    weighted = np.column_stack([weights, outputs * weights[:, None]])
    grown = _grow((starts, rows[order], values[order]), np.ascontiguousarray(weighted), leaf, depth)
    levels, split_on, thresholds, children = grown
    return Forest(
        np.zeros(1, np.uint32), np.array([levels]), split_on, thresholds, children, np.zeros(len(children))
    )


@kernel
def _grow(
    columns: Rows, weighted: np.ndarray, leaf: int, depth: int
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """`columns` has each feature's rows, largest value first. `weighted` is a row's weight, then outputs."""
    starts, rows, values = columns
    count, width = weighted.shape
    most = 2 * (count // leaf) + 1
    split_on, thresholds = np.zeros(most, np.uint32), np.zeros(most)
    children, node_of = np.empty((most, 2), np.uint32), np.zeros(count, np.uint32)
    sums, sizes, best = np.zeros((most, width)), np.zeros(most, np.int64), np.zeros(most)
    above, passed, latest = np.zeros((most, width)), np.zeros(most, np.int64), np.zeros(most, np.float32)
    children[0], first, end, levels = 0, 0, 1, 0
    while levels < depth:
        for row in range(count):
            if node_of[row] >= first:
                sizes[node_of[row]] += 1
                for k in range(width):
                    sums[node_of[row], k] += weighted[row, k]
        for node in range(first, end):
            best[node] = _LEAST_GAIN + (sums[node, 1:] ** 2).sum() / sums[node, 0]
        for feature in range(len(starts) - 1):
            # After a feature's entries come each node's zeros, as one more step.
            for at in range(starts[feature], starts[feature + 1] + end - first):
                zeros = at - starts[feature + 1]
                source = np.uint32(rows[at] if zeros < 0 else 0)
                own = np.uint32(node_of[source] if zeros < 0 else first + zeros)
                if own < first:
                    continue
                value = values[at] if zeros < 0 else np.float32(0)
                if leaf <= passed[own] <= sizes[own] - leaf and value < latest[own]:
                    high = low = 0.0
                    for k in range(1, width):
                        high += above[own, k] ** 2
                        low += (sums[own, k] - above[own, k]) ** 2
                    worth = high / above[own, 0] + low / (sums[own, 0] - above[own, 0])
                    if worth > best[own]:
                        best[own], split_on[own] = worth, feature
                        thresholds[own] = (np.float64(value) + latest[own]) / 2
                passed[own], latest[own] = passed[own] + 1 if zeros < 0 else 0, value
                for k in range(width):
                    above[own, k] = above[own, k] + weighted[source, k] if zeros < 0 else 0
        new_end = end
        for node in range(first, end):
            if thresholds[node] > 0:
                for side in range(2):
                    children[node, side] = children[new_end, 0] = children[new_end, 1] = new_end
                    new_end += 1
                for at in range(starts[split_on[node]], starts[split_on[node] + 1]):
                    if values[at] <= thresholds[node]:
                        break
                    if node_of[rows[at]] == node:
                        node_of[rows[at]] = children[node, 1]
        if new_end == end:
            break
        for row in range(count):
            node_of[row] = children[node_of[row], 0]
        first, end, levels = end, new_end, levels + 1
    return levels, split_on[:end].copy(), thresholds[:end].copy(), children[:end].copy()
