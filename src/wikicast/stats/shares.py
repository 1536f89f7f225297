"""95% confidence intervals for a binomial proportion, and for the difference between two."""

from typing import NamedTuple

import numpy as np

_Z = 1.959964


class ShareInterval(NamedTuple):
    """Proportions with the ends of their confidence intervals."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def share_interval(hits: np.ndarray, trials: np.ndarray) -> ShareInterval:
    """Compute Wilson's score interval. It is NaN where there are no trials."""
    trials = np.where(trials > 0, trials, np.nan)
    middle = (hits + _Z**2 / 2) / (trials + _Z**2)
    half_width = _Z * np.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return ShareInterval(
        hits / trials, np.maximum(middle - half_width, 0), np.minimum(middle + half_width, 1)
    )


def share_change(now: ShareInterval, before: ShareInterval) -> ShareInterval:
    """Compute Newcombe's interval for the difference of two independent proportions."""
    change = now.value - before.value
    return ShareInterval(
        change,
        change - np.hypot(now.value - now.low, before.high - before.value),
        change + np.hypot(now.high - now.value, before.value - before.low),
    )
