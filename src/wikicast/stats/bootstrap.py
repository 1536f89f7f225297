"""The nonparametric bootstrap."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def resample(statistics: Callable[[np.ndarray], ArrayLike], units: int, times: int, seed: int) -> np.ndarray:
    """Evaluate `statistics` on bootstrap samples of `units` items, and return statistics x `times`.

    The function is given how often each item was drawn. The same seed gives the same samples.
    """
    rng = np.random.default_rng(seed)
    draws = (np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(times))
    return np.array([statistics(counts) for counts in draws]).T
