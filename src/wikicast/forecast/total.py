"""The total edits of the editors who are forecast, with an 80% prediction interval.

The sum of `mean_edits` is the total's expected value. The truth can be far from it, since a few editors often
make most of the edits, and since a community's editors slow down together. So the variance of the log error
has two parts: one that all editors share, and the sum of their own, each proportional to the editor's mean to
the power 1.5 (a Tweedie variance function). benchmarks/totals.py fits the constants by pinball loss on half
of a set of real histories, and measures the coverage on the other half.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wikicast.io.json_model import JsonModel

VARIANCE_POWER = 1.5


class TotalSpread(NamedTuple):
    """The constants of the interval, which is [-skew s, +s] around log1p of the expected total."""

    shared: float  # the part of s^2 that no number of editors averages away
    individual: float  # the factor of the editors' own variances in s^2
    skew: float  # totals fall far short more often than they far exceed


FITTED_SPREAD = TotalSpread(shared=0.13, individual=16.5, skew=1.75)


class EditTotal(JsonModel):
    """The content of total.json: the edits that the forecast's editors will make together in the horizon."""

    editors: int
    value: int  # the sum of `mean_edits`
    low: int  # the 80% interval, both ends included
    high: int


def forecast_total(mean_edits: ArrayLike, spread: TotalSpread = FITTED_SPREAD) -> EditTotal:
    """Add up some editors' `mean_edits`, and give the sum an 80% prediction interval."""
    means = np.asarray(mean_edits, float)
    low, high = log_interval(means, spread)
    return EditTotal(
        editors=len(means),
        value=round(means.sum()),
        low=max(0, int(np.floor(np.expm1(low)))),
        high=int(np.ceil(np.expm1(high))),
    )


def log_interval(means: np.ndarray, spread: TotalSpread) -> tuple[float, float]:
    """Compute the 10% and 90% quantiles of log1p of the total, from each editor's expected edits."""
    total = means.sum()
    concentration = np.sum(means**VARIANCE_POWER) / (1 + total) ** 2
    scale = np.sqrt(spread.shared + spread.individual * concentration)
    return np.log1p(total) - spread.skew * scale, np.log1p(total) + scale
