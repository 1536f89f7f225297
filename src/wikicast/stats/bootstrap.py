"""How much a statistic owes to which editors or documents happened to be there."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def resample(statistics: Callable[[np.ndarray], ArrayLike], units: int, times: int, seed: int) -> np.ndarray:
    """Statistics x `times`. They are told how often each unit was drawn; one seed gives the same draws."""
    rng = np.random.default_rng(seed)
    draws = (np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(times))
    return np.array([statistics(counts) for counts in draws]).T
