"""Numba kernels that grow a CART regression tree from histograms of byte-binned, column-major features.

A node's rows are *entries*: a row's number in the high half of an integer, and its target, in fixed point, in
the low half. A histogram's bin holds a count of rows in its low bits and their sum above, so an update is one
addition, and is exact in any order. Indices in inner loops are unsigned: Numba checks every signed
one for wrap-around.
"""

import numpy as np

from wikicast.runtime.instructions import prefetch
from wikicast.runtime.kernels import kernel, subroutine

_LEAF = -1  # as in forest.py; Numba's cache would miss a change made there
BINS = 256
_ONE, _HALF, _LOW_HALF = np.uint64(1), np.uint64(32), np.uint64(2**32 - 1)
_PREFETCH_DISTANCE = np.uint64(64)  # entries
_CACHED_DEPTHS = 64  # the histograms of so many ancestors are kept
_MIN_ROWS_SAVED = 300  # rows; copying a histogram costs as much as adding these


@subroutine
def _random_below(state: np.ndarray, limit: int) -> int:
    """SplitMix64, scaled to [0, limit) for a limit under 2**32."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def draw_bag(rows: int, size: int, seed: int) -> np.ndarray:
    """Draw exactly `size` of `rows` row numbers without replacement, ascending (Knuth's Algorithm S)."""
    state = np.full(1, seed, np.uint64)
    bag = np.empty(size + 1, np.uint32)
    taken = 0
    for row in range(rows):
        bag[np.uint64(taken)] = row
        taken += _random_below(state, rows - row) < size - taken
    return bag[:size]


@subroutine
def _add_entries(
    bins: np.ndarray,
    features: np.ndarray,
    slots: np.ndarray,
    entries: np.ndarray,
    unit: int,
    sign: int,
    histograms: np.ndarray,
) -> None:
    """Add to the histograms of some `slots` of `features`. Four share a pass, and their cache misses."""
    unit, at, final = unit * sign, 0, np.uint64(len(entries) - 1)
    while len(slots) - at >= 3:
        a, b, c, d = slots[at], slots[at + 1], slots[at + 2], slots[min(at + 3, len(slots) - 1)]
        bins_a, bins_b, bins_c, bins_d = (
            bins[features[a]],
            bins[features[b]],
            bins[features[c]],
            bins[features[d]],
        )
        sums_a, sums_b, sums_c, sums_d = (
            histograms[a],
            histograms[b],
            histograms[c],
            histograms[d if d != c else -1],
        )
        for position in range(np.uint64(len(entries))):
            row, value = entries[position] >> _HALF, np.int64(entries[position] & _LOW_HALF) * unit + sign
            soon = entries[min(position + _PREFETCH_DISTANCE, final)] >> _HALF
            prefetch(bins_a, soon)
            prefetch(bins_b, soon)
            prefetch(bins_c, soon)
            prefetch(bins_d, soon)
            code_a, code_b, code_c, code_d = bins_a[row], bins_b[row], bins_c[row], bins_d[row]
            sums_a[code_a] += value
            sums_b[code_b] += value
            sums_c[code_c] += value
            sums_d[code_d] += value
        at += 4
    # Neighbouring rows share bins, so a lone sum would wait on itself: it is taken from four places at once.
    for slot in slots[at:]:
        column, sums, quarter = bins[features[slot]], histograms[slot], np.uint64(len(entries) // 4)
        sums_b, sums_c, sums_d = histograms[-1], histograms[-2], histograms[-3]
        if quarter < _MIN_ROWS_SAVED // 4:
            quarter = np.uint64(0)
        else:
            histograms[-3:] = 0
        for position in range(quarter):
            e, f = entries[position], entries[position + quarter]
            g, h = entries[position + quarter + quarter], entries[position + quarter + quarter + quarter]
            code_a, code_b, code_c, code_d = (
                column[e >> _HALF],
                column[f >> _HALF],
                column[g >> _HALF],
                column[h >> _HALF],
            )
            sums[code_a] += np.int64(e & _LOW_HALF) * unit + sign
            sums_b[code_b] += np.int64(f & _LOW_HALF) * unit + sign
            sums_c[code_c] += np.int64(g & _LOW_HALF) * unit + sign
            sums_d[code_d] += np.int64(h & _LOW_HALF) * unit + sign
        for code in range(BINS if quarter else 0):
            sums[code] += sums_b[code] + sums_c[code] + sums_d[code]
        for entry in entries[quarter * np.uint64(4) :]:
            sums[column[entry >> _HALF]] += np.int64(entry & _LOW_HALF) * unit + sign


@subroutine
def _fill_histograms(
    bins: np.ndarray,
    order: np.ndarray,
    first: int,
    last: int,
    depth: int,
    entries: np.ndarray,
    unit: int,
    path: tuple,
) -> None:
    """Fill a node's histograms for the features `order[first:last]`.

    Most splits remove few rows. So where an ancestor drew the same feature, the rows that have left since
    are subtracted from a copy of its histogram.
    """
    histograms, spans, cached_depth, cached_slot, sources, slots = path
    start, stop = spans[depth]
    for slot in range(first, last):
        source = cached_depth[depth, order[slot]]
        if source < 0 or spans[source, 1] - spans[source, 0] > 2 * (stop - start) - _MIN_ROWS_SAVED:
            source = depth
            histograms[depth, slot] = 0
        else:
            own, theirs = histograms[depth, slot], histograms[source, cached_slot[depth, order[slot]]]
            for code in range(BINS):
                own[code] = theirs[code]
        sources[slot] = source
        cached_depth[depth, order[slot]], cached_slot[depth, order[slot]] = depth, slot
    for leader in range(first, last):
        source, count = sources[leader], 0
        if source < 0:
            continue
        for slot in range(leader, last):
            if sources[slot] == source:
                slots[count], sources[slot] = slot, -1
                count += 1
        if source == depth:
            _add_entries(bins, order, slots[:count], entries[start:stop], unit, 1, histograms[depth])
        else:
            _add_entries(
                bins, order, slots[:count], entries[spans[source, 0] : start], unit, -1, histograms[depth]
            )
            _add_entries(
                bins, order, slots[:count], entries[stop : spans[source, 1]], unit, -1, histograms[depth]
            )


@subroutine
def _best_split(histogram: np.ndarray, total: int, count_bits: int) -> tuple[float, int, int]:
    """Return the best split's gain (0 if there is none), the last bin on its left, and the left's sum."""
    mask = (1 << count_bits) - 1
    count, mean = total & mask, (total >> count_bits) / (total & mask)
    best_gain, best_bin, best_left, left = 0.0, 0, 0, 0
    for code in range(BINS):
        left += histogram[code]
        left_count = left & mask
        if left_count == count:
            break
        excess = (left >> count_bits) - mean * left_count
        spread = float(left_count) * (count - left_count)
        if excess * excess > best_gain * spread and histogram[code]:
            best_gain, best_bin, best_left = excess * excess / spread, code, left
    # Bins that are empty in this node go half to each side.
    next_bin = best_bin + 1
    while best_gain and not histogram[next_bin]:
        next_bin += 1
    return best_gain, (best_bin + next_bin - 1) // 2, best_left


@subroutine
def _partition(column: np.ndarray, cut: int, entries: np.ndarray, spare: np.ndarray) -> None:
    """Move the entries at or under `cut` to the front, in order and branch-free."""
    left, right = np.uint64(0), np.uint64(0)
    for position in range(np.uint64(len(entries))):
        entry = entries[position]
        goes_left = np.uint64(column[entry >> _HALF] <= cut)
        entries[left], spare[right] = entry, entry
        left += goes_left
        right += _ONE - goes_left
    rest = entries[left:]
    for position in range(right):
        rest[position] = spare[position]


@subroutine
def _is_pure(entries: np.ndarray) -> bool:
    for entry in entries:  # noqa: SIM110 (Numba has no generator expressions)
        if (entry ^ entries[0]) & _LOW_HALF:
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
    count_bits = int(np.log2(len(bag))) + 1
    scale, unit = 2.0 ** min(58 - 2 * count_bits, 24), 1 << count_bits
    entries, total = np.empty(len(bag), np.uint64), 0
    for position in range(len(bag)):
        fixed = int(target[bag[position]] * scale + 0.5)
        entries[position] = np.uint64(bag[position]) << _HALF | np.uint64(fixed)
        total += fixed * unit + 1
    spare, state, order = np.empty_like(entries), np.full(1, seed, np.uint64), features.copy()
    # For the node at each depth of the path from the root: its histograms in the order drawn, and three
    # spare ones; its entries; and for each feature, where the nearest histogram on the path is.
    histograms = np.empty((_CACHED_DEPTHS + 1, len(order) + 3, BINS), np.int64)
    spans = np.empty((_CACHED_DEPTHS + 1, 2), np.int64)
    cached_depth = np.empty((_CACHED_DEPTHS + 1, len(bins)), np.int16)
    cached_slot = np.empty_like(cached_depth)
    path = (
        histograms,
        spans,
        cached_depth,
        cached_slot,
        np.empty(len(order), np.int64),
        np.empty(len(order), np.int64),
    )

    max_nodes = 2 * len(bag)
    feature, cut = np.empty(max_nodes, np.int16), np.empty(max_nodes, np.uint8)
    child, value = np.empty(max_nodes, np.uint32), np.empty(max_nodes, np.float32)
    nodes = 1
    pending = [(0, 0, total, 0)]
    while pending:
        node, start, total, depth = pending.pop()
        stop = start + total % unit
        feature[node], cut[node], child[node] = _LEAF, 0, 0
        value[node] = (total >> count_bits) / scale / (stop - start)
        if stop - start <= node_size or _is_pure(entries[start:stop]):
            continue
        spans[depth, 0], spans[depth, 1] = start, stop
        for at in range(len(bins)):
            cached_depth[depth, at] = cached_depth[depth - 1, at] if depth else -1
            cached_slot[depth, at] = cached_slot[depth - 1, at]
        best_gain, left_total, drawn = 0.0, 0, 0
        # Draw on, one at a time, while none of the drawn features can split the node.
        while drawn < len(order) and not best_gain:
            upto = min(max(features_per_node, drawn + 1), len(order))
            for at in range(drawn, upto):
                other = at + _random_below(state, len(order) - at)
                order[at], order[other] = order[other], order[at]
            _fill_histograms(bins, order, drawn, upto, depth, entries, unit, path)
            for slot in range(drawn, upto):
                gain, code, left = _best_split(histograms[depth, slot], total, count_bits)
                if gain > best_gain:
                    best_gain, feature[node], cut[node], left_total = gain, order[slot], code, left
            drawn = upto
        if best_gain:
            _partition(bins[feature[node]], cut[node], entries[start:stop], spare)
            # Past the last depth, nodes take turns in its place, and their ancestors are those above it.
            child[node], below = nodes, min(depth + 1, _CACHED_DEPTHS)
            pending.append((nodes + 1, start + left_total % unit, total - left_total, below))
            pending.append((nodes, start, left_total, below))
            nodes += 2
    return feature[:nodes].copy(), cut[:nodes].copy(), child[:nodes].copy(), value[:nodes].copy()
