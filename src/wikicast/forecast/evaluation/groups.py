"""The groups of editors that are scored separately: newcomers, occasional and core editors."""

import numpy as np

from wikicast.forecast.features.definition import POSITION

NEWCOMER_DAYS, CORE_MONTHS = 180, 6
GROUPS = {
    "newcomers": f"first edit in the last {NEWCOMER_DAYS} days",
    "occasional": "everyone else",
    "core": f"older, and active in at least {CORE_MONTHS} months of the last year",
}


def group_of(features: np.ndarray) -> np.ndarray:
    """Name the group of each editor, from features of shape columns x editors."""
    is_new = features[POSITION["age_days"]] <= NEWCOMER_DAYS
    is_core = features[POSITION["active_months_365d"]] >= CORE_MONTHS
    return np.select([is_new, is_core], ["newcomers", "core"], "occasional")
