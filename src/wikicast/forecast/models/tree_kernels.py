"""Numba kernels that grow a CART regression tree from histograms of byte-binned, column-major features.

A node's rows are *entries*: a row's number in the high half of an integer, and its target, in fixed point, in
the low half. A histogram's bin holds a count of rows in its low bits and their sum above, so an update is one
addition, and is exact in any order. Indices in inner loops are unsigned: Numba checks every signed
one for wrap-around.
"""

import threading

import numpy as np

from wikicast.runtime.instructions import prefetch
from wikicast.runtime.kernels import frozen, inplace_kernel, subroutine

_LEAF = -1  # as in forest.py; Numba's cache would miss a change made there
BINS = 256
_ONE, _HALF, _LOW_HALF = np.uint64(1), np.uint64(32), np.uint64(2**32 - 1)
_PREFETCH_DISTANCE = np.uint64(64)  # entries
_CACHED_DEPTHS = 64  # the histograms of so many ancestors are kept
_SCANNED_BINS = 16  # between two checks of whether any rows are left
_MIN_ROWS_SAVED = 300  # rows; copying a histogram costs as much as adding these
_scratch = threading.local()


@subroutine
def _random_below(state: np.ndarray, limit: int) -> int:
    """SplitMix64, scaled to [0, limit) for a limit under 2**32."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@inplace_kernel
def _fill_bag(bag: np.ndarray, rows: int, size: int, state: np.ndarray) -> None:
    taken = 0
    for row in range(rows):
        bag[np.uint64(taken)] = row
        taken += _random_below(state, rows - row) < size - taken


def draw_bag(rows: int, size: int, seed: int) -> np.ndarray:
    """Draw exactly `size` of `rows` row numbers without replacement, ascending (Knuth's Algorithm S)."""
    bag = np.empty(size + 1, np.uint32)
    _fill_bag(bag, rows, size, np.full(1, seed, np.uint64))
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
            for code in range(BINS):
                sums_b[code] = sums_c[code] = sums_d[code] = 0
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
    start, stop = spans[depth, 0], spans[depth, 1]
    for slot in range(first, last):
        source = cached_depth[depth, order[slot]]
        if source < 0 or spans[source, 1] - spans[source, 0] > 2 * (stop - start) - _MIN_ROWS_SAVED:
            source = depth
            for code in range(BINS):
                histograms[depth, slot, code] = 0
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
        # One call in a loop, since the compiler's time grows with each place that it is inlined.
        is_subtracted = source != depth
        for side in range(1 + is_subtracted):
            low, high = start, stop
            if is_subtracted:
                low, high = (stop, spans[source, 1]) if side else (spans[source, 0], start)
            sign = -1 if is_subtracted else 1
            _add_entries(bins, order, slots[:count], entries[low:high], unit, sign, histograms[depth])


@subroutine
def _best_split(
    histogram: np.ndarray, total: int, count_bits: int, used: np.ndarray
) -> tuple[float, int, int]:
    """Return the best split's gain (0 if there is none), the last bin on its left, and the left's sum."""
    # Most bins of a small node are empty, so the others are first listed in `used`, without a branch.
    n_used, rest = np.uint64(0), total
    for first in range(0, BINS, _SCANNED_BINS):
        for code in range(np.uint64(first), np.uint64(first + _SCANNED_BINS)):
            used[n_used] = code
            n_used += np.uint64(histogram[code] != 0)
            rest -= histogram[code]
        if not rest:
            break
    mask = (1 << count_bits) - 1
    count, mean = total & mask, (total >> count_bits) / (total & mask)
    best_gain, best_at, best_left, left = 0.0, 0, 0, 0
    for at in range(np.int64(n_used) - 1):
        left += histogram[np.uint64(used[at])]
        left_count = left & mask
        excess = (left >> count_bits) - mean * left_count
        spread = float(left_count) * (count - left_count)
        if excess * excess > best_gain * spread:
            best_gain, best_at, best_left = excess * excess / spread, at, left
    # Bins that are empty in this node go half to each side.
    return best_gain, (used[best_at] + used[best_at + 1] - 1) // 2, best_left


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


@inplace_kernel
def _grow(
    bins: np.ndarray,
    entries: np.ndarray,
    count_bits: int,
    scale: float,
    features_per_node: int,
    node_size: int,
    state: np.ndarray,
    tree: tuple,
    path: tuple,
    scratch: tuple,
) -> int:
    """Fill the arrays of `tree` depth first, and return the number of nodes. See `grow_tree`."""
    feature, cut, child, value = tree
    histograms, spans, cached_depth, cached_slot, _, _ = path
    order, spare, used, pending = scratch
    unit, nodes, top = 1 << count_bits, 1, 0
    while top >= 0:
        node, start, total, depth = pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3]
        top -= 1
        stop = start + total % unit
        feature[node], cut[node], child[node] = _LEAF, 0, 0
        value[node] = (total >> count_bits) / scale / (stop - start)
        if stop - start <= node_size or _is_pure(entries[start:stop]):
            continue
        spans[depth, 0], spans[depth, 1] = start, stop
        for at in range(len(bins) if depth else 0):
            cached_depth[np.uint64(depth), at] = cached_depth[np.uint64(depth - 1), at]
            cached_slot[np.uint64(depth), at] = cached_slot[np.uint64(depth - 1), at]
        best_gain, left_total, drawn = 0.0, 0, 0
        # Draw on, one at a time, while none of the drawn features can split the node.
        while drawn < len(order) and not best_gain:
            upto = min(max(features_per_node, drawn + 1), len(order))
            for at in range(drawn, upto):
                other = at + _random_below(state, len(order) - at)
                order[at], order[other] = order[other], order[at]
            _fill_histograms(bins, order, drawn, upto, depth, entries, unit, path)
            for slot in range(drawn, upto):
                gain, code, left = _best_split(histograms[depth, slot], total, count_bits, used)
                if gain > best_gain:
                    best_gain, feature[node], cut[node], left_total = gain, order[slot], code, left
            drawn = upto
        if best_gain:
            _partition(bins[feature[node]], cut[node], entries[start:stop], spare)
            # Past the last depth, nodes take turns in its place, and their ancestors are those above it.
            child[node], below = nodes, min(depth + 1, _CACHED_DEPTHS)
            top += 2
            pending[top, 0], pending[top - 1, 0] = nodes, nodes + 1
            pending[top, 1], pending[top - 1, 1] = start, start + left_total % unit
            pending[top, 2], pending[top - 1, 2] = left_total, total - left_total
            pending[top, 3] = pending[top - 1, 3] = below
            nodes += 2
    return nodes


def _histograms(shape: tuple[int, ...]) -> np.ndarray:
    """Return this thread's scratch array. Mapping its memory anew would be a third of a small tree's time."""
    if getattr(_scratch, "shape", None) != shape:
        _scratch.shape, _scratch.histograms = shape, np.empty(shape, np.int64)
    return _scratch.histograms


def grow_tree(
    bins: np.ndarray, target: np.ndarray, bag: np.ndarray, features_per_node: int, node_size: int, seed: int
) -> tuple[np.ndarray, ...]:
    """Grow a tree on the rows `bag` of `bins` (features x rows), for a `target` in [0, 32).

    A node of at most `node_size` rows is a leaf. Returns each node's feature, cut, left child and mean;
    the right child follows the left one.
    """
    count_bits, depths, width = len(bag).bit_length(), _CACHED_DEPTHS + 1, len(bins)
    scale = 2.0 ** min(58 - 2 * count_bits, 24)
    fixed = (target.take(bag).astype(float) * scale + 0.5).astype(np.int64)
    entries = bag.astype(np.uint64) << _HALF | fixed.view(np.uint64)
    total = (int(fixed.sum()) << count_bits) + len(bag)
    tree = tuple(np.empty(2 * len(bag), dtype) for dtype in (np.int16, np.uint8, np.uint32, np.float32))
    # For the node at each depth of the path from the root: its histograms in the order drawn, and three
    # spare ones; its entries; and for each feature, the depth and slot of the nearest histogram on the path.
    path = (
        _histograms((depths, width + 3, BINS)),
        np.empty((depths, 2), np.int64),
        *np.full((2, depths, width), -1, np.int16),
        *np.empty((2, width), np.int64),
    )
    pending = np.empty((len(bag) + 1, 4), np.int64)  # a stack of each node's number, start, total and depth
    pending[0] = 0, 0, total, 0
    scratch = np.arange(width, dtype=np.uint16), np.empty_like(entries), np.zeros(BINS + 1, np.int64), pending
    state = np.full(1, seed, np.uint64)
    nodes = _grow(
        frozen(bins), entries, count_bits, scale, features_per_node, node_size, state, tree, path, scratch
    )
    return tuple(array[:nodes].copy() for array in tree)
