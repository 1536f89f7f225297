"""A cohort's outcomes beside those drawn for people like them, with 90% intervals."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wikicast.community.cohorts.hurdle import DRAWS
from wikicast.io.json_model import JsonModel

COVERAGE = 0.9
MIN_ACTIVE_FOR_RATIO = 5


class CohortEffect(JsonModel):
    """A count, its expected value, and their difference with its 90% interval."""

    actual: int
    expected: float
    effect: float
    low: float
    high: float


class EditRatio(JsonModel):
    """The geometric mean of actual over expected edits, among the members who edited, with its 90% interval.

    Each person counts equally, so one busy person's luck does not hide a change in everyone.
    """

    value: float
    low: float
    high: float


class EditEffects(NamedTuple):
    """All that follows from the members' edit counts."""

    edits: CohortEffect
    active: CohortEffect
    ratio: EditRatio | None  # None if too few members edited


def _central_range(draws: np.ndarray) -> np.ndarray:
    """Find the 5% and 95% mid-quantiles (Parzen 2004). Plain quantiles of small counts cover too much."""
    values, counts = np.unique(draws, return_counts=True)
    mid_distribution = (np.cumsum(counts) - counts / 2) / len(draws)
    return np.interp([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], mid_distribution, values)


def count_effect(actual: int, draws: np.ndarray) -> CohortEffect:
    """Compare a count with draws of what it might have been."""
    expected, (least, most) = round(float(draws.mean()), 2), _central_range(draws)
    return CohortEffect(
        actual=actual,
        expected=expected,
        effect=round(actual - expected, 2),
        low=round(actual - max(most, expected), 2),
        high=round(actual - min(least, expected), 2),
    )


def edit_effects(actual: np.ndarray, blocks: Iterable[np.ndarray]) -> EditEffects:
    """Compare each member's `actual` edits with draws, which come in blocks of DRAWS x members."""
    edits, active, log_excess = np.zeros((3, DRAWS))
    usual_logs = []
    for block in blocks:
        is_active, logs = block > 0, np.log(np.maximum(block, 1))
        usual_logs.append(logs.sum(axis=0) / np.maximum(is_active.sum(axis=0), 1))
        edits += block.sum(axis=1)
        active += is_active.sum(axis=1)
        log_excess += ((logs - usual_logs[-1]) * is_active).sum(axis=1)
    edited, ratio = actual > 0, None
    if edited.sum() >= MIN_ACTIVE_FOR_RATIO and active.any():
        observed = np.mean(np.log(actual[edited]) - np.concatenate(usual_logs)[edited])
        least, most = _central_range(log_excess[active > 0] / active[active > 0])
        value, low, high = np.exp(observed - np.array([0, most, least])).round(2)
        ratio = EditRatio(value=value, low=low, high=high)
    return EditEffects(count_effect(int(actual.sum()), edits), count_effect(int(edited.sum()), active), ratio)
