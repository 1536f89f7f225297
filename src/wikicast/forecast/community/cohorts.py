"""Who keeps editing, by the period in which they joined. Periods are counted back from the cutoff."""

from typing import NamedTuple

import numpy as np

from wikicast.forecast.features.samples import edits_in
from wikicast.forecast.timeline.record import DAY, Timeline

MOST_COHORTS = 8
PERIODS = {7: "week", 30: "month", 91: "quarter", 365: "year"}


class Retention(NamedTuple):
    period: str
    starts: np.ndarray  # of the period in which each cohort joined
    sizes: np.ndarray
    active: np.ndarray  # cohorts x periods after joining: the share with an edit; NaN in the future


def retention(timeline: Timeline) -> Retention:
    span_days = (timeline.cutoff - timeline.first) // DAY
    days = max((days for days in PERIODS if span_days >= 4 * days), default=7)
    count = min(span_days // days + 1, MOST_COHORTS + 1)
    starts = timeline.cutoff - days * DAY * np.arange(count, 0, -1)
    cohort = np.searchsorted(starts, timeline.times[timeline.starts[:-1]], side="right") - 1
    sizes = np.bincount(cohort[cohort >= 0], minlength=count)[:-1]
    active = np.full((count - 1, count - 1), np.nan)
    for period in range(1, count):
        is_active = edits_in(timeline, int(starts[period]), int(starts[period]) + days * DAY) > 0
        returned = np.bincount(cohort[is_active & (cohort >= 0)], minlength=count)[:period]
        active[np.arange(period), period - 1 - np.arange(period)] = returned / np.maximum(sizes[:period], 1)
    return Retention(PERIODS[days], starts[:-1][sizes > 0], sizes[sizes > 0], active[sizes > 0])
