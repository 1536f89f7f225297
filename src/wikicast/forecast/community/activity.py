"""A community's past in periods counted back from the cutoff, oldest first."""

from typing import NamedTuple

import numpy as np

from wikicast.forecast.features.samples import ACTIVE_DAYS, edits_in
from wikicast.forecast.timeline.record import DAY, Timeline

MOST_COHORTS = 10
PERIODS = {7: "week", 30: "month", 91: "quarter", 365: "year"}


class Activity(NamedTuple):
    ends: np.ndarray
    edits: np.ndarray
    editors: np.ndarray


class Retention(NamedTuple):
    period: str
    starts: np.ndarray  # of the period in which each cohort joined
    sizes: np.ndarray
    active: np.ndarray  # cohorts x periods after joining: the share with an edit; NaN in the future


def _span_days(timeline: Timeline) -> int:
    return (timeline.cutoff - timeline.first) // DAY


def chart_period(timeline: Timeline) -> int:
    return 7 if _span_days(timeline) < 365 else 30


def edits_by_period(timeline: Timeline, editors: np.ndarray, days: int, periods: int) -> np.ndarray:
    """Editors x periods."""
    bounds = timeline.cutoff - days * DAY * np.arange(periods, -1, -1)
    own = (timeline.times[timeline.starts[editor] : timeline.starts[editor + 1]] for editor in editors)
    return np.array([np.diff(np.searchsorted(times, bounds)) for times in own])


def activity(timeline: Timeline, days: int) -> Activity:
    """Whole periods only: a partial first one would look like a lull."""
    ends = timeline.cutoff - days * DAY * np.arange(_span_days(timeline) // days)[::-1]
    counts = (edits_in(timeline, int(end) - days * DAY, int(end)) for end in ends)
    totals = np.array([(edits.sum(), np.count_nonzero(edits)) for edits in counts]).reshape(-1, 2)
    return Activity(ends.astype("datetime64[s]"), *totals.T)


def share_from_outside(timeline: Timeline, horizon_days: int) -> float | None:
    """The share of the last horizon's edits by people whom a forecast at its start would not have covered."""
    start = timeline.cutoff - horizon_days * DAY
    covered = edits_in(timeline, start - ACTIVE_DAYS * DAY, start) > 0
    edits = edits_in(timeline, start, timeline.cutoff)
    return float(edits[~covered].sum() / edits.sum()) if covered.any() and edits.any() else None


def retention(timeline: Timeline) -> Retention:
    days = max((days for days in PERIODS if _span_days(timeline) >= 4 * days), default=7)
    count = min(_span_days(timeline) // days + 1, MOST_COHORTS + 1)
    starts = timeline.cutoff - days * DAY * np.arange(count, 0, -1)
    cohort = np.searchsorted(starts, timeline.times[timeline.starts[:-1]], side="right") - 1
    sizes = np.bincount(cohort[cohort >= 0], minlength=count)[:-1]
    active = np.full((count - 1, count - 1), np.nan)
    for period in range(1, count):
        is_active = edits_in(timeline, int(starts[period]), int(starts[period]) + days * DAY) > 0
        returned = np.bincount(cohort[is_active & (cohort >= 0)], minlength=count)[:period]
        active[np.arange(period), period - 1 - np.arange(period)] = returned / np.maximum(sizes[:period], 1)
    return Retention(PERIODS[days], starts[:-1][sizes > 0], sizes[sizes > 0], active[sizes > 0])
