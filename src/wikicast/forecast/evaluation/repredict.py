"""Predict the same rows again after a few features have changed, redoing only what those features affect."""

from collections.abc import Callable

import numpy as np

from wikicast.forecast.features.encoding import EncodedSamples
from wikicast.forecast.models.base import Regressor
from wikicast.forecast.models.forest import BinnedForest
from wikicast.runtime.kernels import frozen, inplace_kernel

# Takes the changed inputs and a mask of the binned features that changed, and returns what `predict` would.
Repredictor = Callable[[EncodedSamples, np.ndarray], np.ndarray]


@inplace_kernel
def _walk_again(
    out: np.ndarray,
    nodes: np.ndarray,
    is_first_walk: bool,
    bins: np.ndarray,
    is_changed: np.ndarray,
    forest: tuple,
    parent: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Add each tree's leaf value to `out`. The first walk moves `nodes` (trees x rows) on to their leaves.

    A row keeps its old path down to the first split on a changed feature that now sends it the other way.
    `nearest` leads from each node up to the closest child of such a split, or to the root if there is none.
    """
    roots, feature, cut, child, value = forest
    for tree in range(len(roots)):
        root = np.uint64(roots[tree])
        nearest[root] = root
        for split in range(root, np.uint64(roots[tree + 1] if tree + 1 < len(roots) else len(feature))):
            if feature[split] >= 0:
                for below in range(root + child[split], root + child[split] + np.uint64(2)):
                    parent[below] = split
                    nearest[below] = below if is_changed[feature[split]] else nearest[split]
        for row in range(np.uint64(len(out))):
            node = np.uint64(nodes[tree, row])
            old = nearest[node]
            while old != root:
                above = parent[old]
                new = root + child[above] + np.uint64(bins[np.uint64(feature[above]), row] > cut[above])
                node, old = node if new == old else new, nearest[above]
            while feature[node] >= 0:
                node = root + child[node] + np.uint64(bins[np.uint64(feature[node]), row] > cut[node])
            out[row] += value[node]
            if is_first_walk:
                nodes[tree, row] = node


def _forest_repredictor(forest: BinnedForest, inputs: EncodedSamples) -> Repredictor:
    arrays = tuple(map(frozen, (forest.roots, forest.feature, forest.cut, forest.child, forest.value)))
    nodes = np.repeat(forest.roots.astype(np.uint32)[:, None], len(inputs), axis=1)
    parent, nearest = np.empty((2, len(forest.value)), np.uint32)

    def predict(changed: EncodedSamples, is_changed: np.ndarray, is_first_walk: bool = False) -> np.ndarray:
        out = changed.prior_forecast.copy()
        _walk_again(out, nodes, is_first_walk, frozen(changed.bins), is_changed, arrays, parent, nearest)
        return out

    predict(inputs, np.zeros(len(inputs.bins), bool), is_first_walk=True)
    return predict


def repredictor(model: Regressor, inputs: EncodedSamples) -> Repredictor:
    """Make a function that predicts for `inputs` with some features changed, exactly as the model would."""
    if isinstance(model, BinnedForest):
        return _forest_repredictor(model, inputs)
    unchanged = model.predict(inputs)

    def predict(changed: EncodedSamples, is_changed: np.ndarray) -> np.ndarray:
        is_affected = changed.log_features is not inputs.log_features or (
            model.uses_bins and is_changed.any()
        )
        return model.predict(changed) if is_affected else unchanged

    return predict
