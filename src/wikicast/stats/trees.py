"""One decision tree as plain arrays, so that a saved model needs no library to apply it."""

from typing import Any, NamedTuple

import numpy as np

# LightGBM's options under which a result repeats, and `lightgbm_trees` can describe it.
LIGHTGBM_OPTIONS = {
    "max_bin": 63,
    "feature_pre_filter": False,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


class TreeArrays(NamedTuple):
    """One tree's nodes. A row goes right if its feature is above the threshold; a leaf is its own child."""

    depth: int
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


def lightgbm_trees(booster: Any) -> list[TreeArrays]:
    """Extract the trees whose values add up to a booster's score. A right child follows the left one."""
    trees = []
    for tree in booster.dump_model()["tree_info"]:
        queue, nodes = [(0, tree["tree_structure"])], []
        for own, (depth, node) in enumerate(queue):
            if "threshold" in node:
                nodes.append((node["split_feature"], node["threshold"], len(queue), len(queue) + 1, 0))
                queue += [(depth + 1, node["left_child"]), (depth + 1, node["right_child"])]
            else:
                nodes.append((0, 0, own, own, node["leaf_value"]))
        trees.append(TreeArrays(depth, *map(np.array, zip(*nodes, strict=True))))
    return trees
