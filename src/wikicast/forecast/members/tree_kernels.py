"""Growing regression trees on byte-binned, column-major features.

Indices in inner loops are unsigned: Numba checks every signed one for wrap-around.
"""

import numpy as np

from wikicast.runtime.kernels import kernel, subroutine

_LEAF = -1  # as in forest.py; Numba's cache would miss a change made there
BINS = 256
_ONE = np.uint64(1)


@subroutine
def _random_below(state: np.ndarray, limit: int) -> int:
    """SplitMix64, scaled to [0, limit) for a limit under 2**32."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def draw_bag(rows: int, size: int, seed: int) -> np.ndarray:
    """Exactly `size` of `rows` rows without replacement, ascending."""
    state = np.full(1, seed, np.uint64)
    bag = np.empty(size + 1, np.uint32)
    taken = 0
    for row in range(rows):
        bag[np.uint64(taken)] = row
        taken += _random_below(state, rows - row) < size - taken
    return bag[:size]


@subroutine
def _fill_histograms(
    bins: np.ndarray, features: np.ndarray, rows: np.ndarray, packed: np.ndarray, histograms: np.ndarray
) -> None:
    """Add up `packed` per bin. Four features share a pass, so that their cache misses overlap."""
    last = len(features) - 1
    for feature in features:
        histograms[feature] = 0
    for at in range(0, len(features), 4):
        # A short last group is padded with the spare histograms: a lone sum would wait on itself anyway.
        a, b, c, d = (
            features[at],
            features[min(at + 1, last)],
            features[min(at + 2, last)],
            features[min(at + 3, last)],
        )
        bins_a, bins_b, bins_c, bins_d = bins[a], bins[b], bins[c], bins[d]
        sums_a, sums_b = histograms[a], histograms[b if at + 1 <= last else -1]
        sums_c, sums_d = histograms[c if at + 2 <= last else -2], histograms[d if at + 3 <= last else -3]
        for position in range(np.uint64(len(rows))):
            row, value = rows[position], packed[position]
            code_a, code_b, code_c, code_d = bins_a[row], bins_b[row], bins_c[row], bins_d[row]
            sums_a[code_a] += value
            sums_b[code_b] += value
            sums_c[code_c] += value
            sums_d[code_d] += value


@subroutine
def _best_cut(histogram: np.ndarray, total: int, count_bits: int) -> tuple[float, int]:
    """The fall in squared error of the best cut, and the last bin to its left. Zero with no cut."""
    mask = (1 << count_bits) - 1
    count, mean = total & mask, (total >> count_bits) / (total & mask)
    best_gain, best_bin, left = 0.0, 0, 0
    for code in range(BINS):
        left += histogram[code]
        left_count = left & mask
        if left_count == count:
            break
        excess = (left >> count_bits) - mean * left_count
        spread = float(left_count) * (count - left_count)
        if excess * excess > best_gain * spread and histogram[code]:
            best_gain, best_bin = excess * excess / spread, code
    # Bins that are empty in this node go half to each side.
    next_bin = best_bin + 1
    while best_gain and not histogram[next_bin]:
        next_bin += 1
    return best_gain, (best_bin + next_bin - 1) // 2


@subroutine
def _partition(
    column: np.ndarray,
    cut: int,
    rows: np.ndarray,
    packed: np.ndarray,
    spare_rows: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, int]:
    """Move the rows at or under `cut` to the front, in order and branch-free. Returns their count and sum."""
    left, right, total = np.uint64(0), np.uint64(0), 0
    for position in range(np.uint64(len(rows))):
        row, value = rows[position], packed[position]
        goes_left = np.uint64(column[row] <= cut)
        rows[left], packed[left] = row, value
        spare_rows[right], spare[right] = row, value
        total += value * np.int64(goes_left)
        left += goes_left
        right += _ONE - goes_left
    for position in range(right):
        rows[left + position], packed[left + position] = spare_rows[position], spare[position]
    return np.int64(left), total  # type: ignore[return-value]


@subroutine
def _is_pure(packed: np.ndarray) -> bool:
    for value in packed:  # noqa: SIM110 (Numba has no generator expressions)
        if value != packed[0]:
            return False
    return True


@kernel
def grow_tree(
    bins: np.ndarray,
    target: np.ndarray,
    bag: np.ndarray,
    features: np.ndarray,
    features_per_node: int,
    node_size: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree on the rows `bag` of `bins` (features x rows), for a `target` in [0, 32).

    A node of at most `node_size` rows is a leaf. Returns each node's feature, cut, left child and mean;
    the right child follows the left one.
    """
    # One integer holds a row count in its low bits and a fixed-point sum above: one addition per
    # histogram update, and exact in any order.
    count_bits = int(np.log2(len(bag))) + 1
    scale = 2.0 ** min(58 - 2 * count_bits, 24)
    rows, packed = bag.copy(), np.empty(len(bag), np.int64)
    for position in range(len(bag)):
        packed[position] = (np.int64(target[bag[position]] * scale + 0.5) << count_bits) + 1
    spare_rows, spare = np.empty_like(rows), np.empty_like(packed)
    histograms = np.empty((len(bins) + 3, BINS), np.int64)
    state, order = np.full(1, seed, np.uint64), features.copy()

    most = 2 * len(bag)
    feature, cut = np.empty(most, np.int16), np.empty(most, np.uint8)
    child, value = np.empty(most, np.uint32), np.empty(most, np.float32)
    nodes = 1
    pending = [(0, 0, len(bag), packed.sum())]
    while pending:
        node, start, stop, total = pending.pop()
        feature[node], cut[node], child[node] = _LEAF, 0, 0
        value[node] = (total >> count_bits) / scale / (stop - start)
        if stop - start <= node_size or _is_pure(packed[start:stop]):
            continue
        best_gain, drawn = 0.0, 0
        # Draw on, one at a time, while none of the drawn features can split the node.
        while drawn < len(order) and not best_gain:
            upto = min(max(features_per_node, drawn + 1), len(order))
            for at in range(drawn, upto):
                other = at + _random_below(state, len(order) - at)
                order[at], order[other] = order[other], order[at]
            _fill_histograms(bins, order[drawn:upto], rows[start:stop], packed[start:stop], histograms)
            for candidate in order[drawn:upto]:
                gain, code = _best_cut(histograms[candidate], total, count_bits)
                if gain > best_gain:
                    best_gain, feature[node], cut[node] = gain, candidate, code
            drawn = upto
        if best_gain:
            left, left_total = _partition(
                bins[feature[node]], cut[node], rows[start:stop], packed[start:stop], spare_rows, spare
            )
            child[node] = nodes
            pending.append((nodes + 1, start + left, stop, total - left_total))
            pending.append((nodes, start, start + left, left_total))
            nodes += 2
    return feature[:nodes].copy(), cut[:nodes].copy(), child[:nodes].copy(), value[:nodes].copy()
