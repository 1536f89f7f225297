"""The error behind Herring's feature importance: the mean over the surviving trees, each out of bag."""

from collections.abc import Callable, Sequence

import numpy as np

from wikicast.forecast.models.base import CandidateModel, EnsembleMember


def out_of_bag_error(
    trees: Sequence[EnsembleMember], pool: Sequence[CandidateModel], rows: np.ndarray, target: np.ndarray
) -> Callable[[list[np.ndarray]], float]:
    """Make a function that gives the trees' mean out-of-bag squared error on some rows of the matrix.

    The function takes each tree's forecasts. They and `target` hold those rows alone.
    """
    held_out = {member.name: predict for member, predict in pool}
    is_out_of_bag = np.array([~np.isnan(held_out[tree.name]()[rows]) for tree in trees])
    counts = np.maximum(is_out_of_bag.sum(axis=1), 1)

    def error(forecasts: list[np.ndarray]) -> float:
        squares = (np.array(forecasts, float) - target) ** 2
        return float(np.mean((squares * is_out_of_bag).sum(axis=1) / counts))

    return error
