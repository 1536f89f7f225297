"""Cohort retention: who keeps editing, by the period in which they joined."""

from typing import NamedTuple

import numpy as np

from wikicast.forecast.features.samples import edits_in
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline

MAX_COHORTS = 8
PERIODS = {7: "week", 30: "month", 91: "quarter", 365: "year"}


class CohortRetention(NamedTuple):
    """The share of each cohort of newcomers that is active in each later period."""

    period: str
    starts: np.ndarray  # of the period in which each cohort joined
    sizes: np.ndarray
    active: np.ndarray  # cohorts x periods after joining: the share with an edit; NaN in the future


def retention(timeline: AnyTimeline) -> CohortRetention:
    """Compute cohort retention, in periods that are counted back from the cutoff.

    The period is the longest of a week, month, quarter and year that fits four times into the history.
    """
    span_days = (timeline.cutoff - timeline.first) // DAY
    days = max((days for days in PERIODS if span_days >= 4 * days), default=7)
    count = min(span_days // days + 1, MAX_COHORTS + 1)
    starts = timeline.cutoff - days * DAY * np.arange(count, 0, -1)
    joined, returned = np.zeros(count, np.int64), np.zeros((count, count), np.int64)  # periods x cohorts
    for shard in timeline.shards():
        cohort = np.searchsorted(starts, shard.times[shard.starts[:-1]], side="right") - 1
        joined += np.bincount(cohort[cohort >= 0], minlength=count)
        for period, start in enumerate(starts.tolist()):
            is_active = edits_in(shard, start, start + days * DAY) > 0
            returned[period] += np.bincount(cohort[is_active & (cohort >= 0)], minlength=count)
    sizes, active = joined[:-1], np.full((count - 1, count - 1), np.nan)
    for period in range(1, count):
        earlier = np.arange(period)
        active[earlier, period - 1 - earlier] = returned[period, :period] / np.maximum(sizes[:period], 1)
    return CohortRetention(PERIODS[days], starts[:-1][sizes > 0], sizes[sizes > 0], active[sizes > 0])
