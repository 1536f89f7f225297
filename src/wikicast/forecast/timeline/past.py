"""Refusing a timeline that lacks part of its past, in which editors would seem to leave or to be new."""

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.timeline.fingerprint import PER_PERIOD, PERIOD, fingerprint_periods, recognise
from wikicast.forecast.timeline.guards import refuse_gaps_since
from wikicast.forecast.timeline.record import DAY, Timeline, iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.runtime.jobs import NOTICE, log

MAX_MISSING = 0.05  # of the periods: pages get deleted, and accounts are declared bots
MIN_DAYS = 400
_REMEDY = "give the whole history or, if this is all of it, set whole_history to true"


def refuse_gaps(name: str, timeline: AnyTimeline, lag_days: int) -> None:
    """Raise for a gap in the last `lag_days`, or in the year before them, which decides who was active."""
    refuse_gaps_since(name, timeline.gaps, timeline.cutoff - (lag_days + 365) * DAY)


def refuse_missing_past(
    name: str, timeline: Timeline, first: int, cutoff: int, fingerprint: str | None
) -> None:
    """Raise if a timeline lacks much of the past that a saved model was trained with.

    The model's history ran from `first` to `cutoff`, in Unix seconds, and had the given fingerprint.
    """
    if fingerprint:
        if recognise(timeline, {name: fingerprint}):
            periods, counts = np.unique(fingerprint_periods(fingerprint), return_counts=True)
            busy = periods[(counts >= PER_PERIOD) & (periods < timeline.cutoff // PERIOD)]
            missing = busy[~np.isin(busy, timeline.times // PERIOD)] * PERIOD
            if len(missing) > MAX_MISSING * len(busy):
                raise WikicastError(
                    f"{name}: this history lacks {len(missing)} months of the past that the model was "
                    f"trained with, between {iso(missing[0])} and {iso(missing[-1] + PERIOD)}; {_REMEDY}"
                )
            return
        sampled = fingerprint_periods(fingerprint, by_minute_only=True)
        overlap = np.count_nonzero(
            (sampled > timeline.first // PERIOD) & (sampled < timeline.cutoff // PERIOD)
        )
        if overlap >= 2 * PER_PERIOD and (timeline.times % 1800).any():
            return  # it would have been recognised, so it is another community
    days, trained_days = (timeline.cutoff - timeline.first) // DAY, (cutoff - first) // DAY
    if timeline.first > first + PERIOD and days < trained_days:
        problem = (
            f"{name}: this history starts on {iso(timeline.first)[:10]} and covers {days} days, "
            f"but the model was trained with a past from {iso(first)[:10]}; {_REMEDY}"
        )
        if days < MIN_DAYS:
            raise WikicastError(problem)
        log.log(NOTICE, "%s", problem)
