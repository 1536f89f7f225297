"""Regression trees on binned features, as plain arrays. Random trees and boosters are both stored so."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from wikicast.forecast.features.encoding import EncodedSamples
from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel

LEAF = -1
_UNREACHED = -1
_BLOCK_ROWS = 2048


@storable("forecast.BinnedForest")
class BinnedForest:
    """A sum of regression trees, which is added to the prior's forecast.

    The arrays hold the nodes of one tree after another, and `child` counts from the tree's root.
    """

    uses_bins: ClassVar[bool] = True

    roots: np.ndarray
    feature: np.ndarray  # the position of a binned feature, or LEAF
    cut: np.ndarray  # the last bin that goes left
    child: np.ndarray  # the left child; the right child follows it
    value: np.ndarray

    @classmethod
    def mean(cls, forests: Sequence[Self]) -> Self:
        """Average several forests into one."""
        firsts = np.cumsum([0, *(len(forest.value) for forest in forests[:-1])])
        return cls(
            np.concatenate([forest.roots + first for forest, first in zip(forests, firsts, strict=True)]),
            np.concatenate([forest.feature for forest in forests]),
            np.concatenate([forest.cut for forest in forests]),
            np.concatenate([forest.child for forest in forests]),
            np.concatenate([forest.value for forest in forests]) / np.float32(len(forests)),
        )

    def predict(self, inputs: EncodedSamples) -> np.ndarray:
        """Predict log1p(edits) for each row."""
        out = inputs.prior_forecast.copy()
        arrays = (inputs.bins, self.roots, self.feature, self.cut, self.child, self.value)
        deepest = np.diff(self.roots, append=len(self.feature)).max() // 2 + 2
        masks, pending = np.empty((deepest, _BLOCK_ROWS), np.uint8), np.empty(deepest, np.int64)
        _add_trees(out, masks, pending, *map(frozen, arrays))
        return out

    def is_valid(self, binned_features: int) -> bool:
        """Check that prediction, which checks no index, would stay inside the arrays and terminate."""
        nodes = len(self.value)
        sizes = np.diff(self.roots, append=nodes)
        layouts = [
            (array.dtype.name, array.shape) for array in (self.feature, self.cut, self.child, self.value)
        ]
        if layouts != [(dtype, (nodes,)) for dtype in ("int16", "uint8", "uint32", "float32")]:
            return False
        if self.roots.dtype != np.int64 or self.roots[0] or (sizes <= 0).any():
            return False
        inner, root_of = np.flatnonzero(self.feature != LEAF), np.repeat(self.roots, sizes)
        left, root = (root_of + self.child)[inner], root_of[inner]
        return bool(
            ((self.feature >= LEAF) & (self.feature < binned_features)).all()
            and ((left > inner) & (left + 1 < nodes)).all()
            and (root_of[left + 1] == root).all()
        )


@inplace_kernel
def _add_trees(
    out: np.ndarray,
    masks: np.ndarray,
    pending: np.ndarray,
    bins: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    cut: np.ndarray,
    child: np.ndarray,
    value: np.ndarray,
) -> None:
    """Add each tree's leaf value to `out`, for every row.

    A block of rows goes down a tree as a byte mask, dozens of rows to an instruction. Similar rows lie
    together in a matrix, so a block reaches few nodes. `masks` and `pending` are a stack of nodes to visit.
    """
    for start in range(0, len(out), _BLOCK_ROWS):
        first, size = np.uint64(start), np.uint64(len(out[start : start + _BLOCK_ROWS]))
        for root in roots:
            for row in range(size):
                masks[0, row] = 1
            pending[0], top = root, 0
            while top >= 0:
                node = pending[top]
                if node == _UNREACHED:
                    top -= 1
                elif feature[node] == LEAF:
                    leaf = value[node]
                    for row in range(size):
                        out[first + row] += leaf * np.float32(masks[top, row])
                    top -= 1
                else:
                    column, last_left = feature[node], cut[node]
                    any_left = any_right = np.uint8(0)
                    for row in range(size):
                        left = np.uint8(masks[top, row] & (bins[column, first + row] <= last_left))
                        right = np.uint8(masks[top, row] ^ left)
                        masks[top + 1, row], masks[top, row] = left, right
                        any_left, any_right = np.uint8(any_left | left), np.uint8(any_right | right)
                    pending[top] = root + child[node] + 1 if any_right else _UNREACHED
                    pending[top + 1] = root + child[node] if any_left else _UNREACHED
                    top += 1
