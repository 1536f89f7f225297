"""Herring's sequential solve for the weight of each tree."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wikicast.forecast.ensemble.moments import error_moments
from wikicast.forecast.ensemble.simplex import nearest_semidefinite, simplex_weights
from wikicast.forecast.models.base import CandidateModel
from wikicast.runtime.jobs import progress

_TREES_PER_BATCH = 50


def sequential_weights(
    pool: Sequence[CandidateModel], target: np.ndarray, threads: int = 1
) -> dict[int, float]:
    """Add one tree at a time, solve for the weights, and drop for good the trees of negligible weight.

    Returns the surviving trees' weights by their position in `pool`. Error moments are computed for a batch
    of trees at once, and only the survivors' out-of-bag predictions stay in memory.
    """
    weights: dict[int, float] = {}
    held_out: dict[int, np.ndarray] = {}
    with ThreadPoolExecutor(threads) as workers:
        for first in progress(range(0, len(pool), _TREES_PER_BATCH), "weighing batches of trees"):
            batch = range(first, min(first + _TREES_PER_BATCH, len(pool)))
            held_out = {tree: held_out[tree] for tree in weights}
            held_out |= zip(batch, workers.map(lambda tree: pool[tree].held_out(), batch), strict=True)
            moments = error_moments(list(held_out.values()), target, mapper=workers.map)
            row_of = {tree: row for row, tree in enumerate(held_out)}
            for added in batch:
                trees = [*weights, added]
                rows = [row_of[tree] for tree in trees]
                solved = simplex_weights(nearest_semidefinite(moments[np.ix_(rows, rows)]))
                weights = {tree: weight for tree, weight in zip(trees, solved, strict=True) if weight}
    return weights
