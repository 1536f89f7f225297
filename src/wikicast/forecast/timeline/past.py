"""Whether a history has the past that a model was trained with. Without it, veterans look like newcomers."""

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.timeline.marks import PER_PERIOD, PERIOD, marked_times, recognise, tick_of
from wikicast.forecast.timeline.record import DAY, Timeline, iso
from wikicast.runtime.jobs import NOTICE, log

MOST_MISSING = 0.05  # of the periods: pages get deleted, and accounts are declared bots
FEWEST_DAYS = 400
_REMEDY = "give the whole history or, if this is all of it, set whole_history to true"


def refuse_missing_past(name: str, timeline: Timeline, first: int, cutoff: int, mark: str | None) -> None:
    """The model's own history ran from `first` to `cutoff`, and had that mark."""
    if mark:
        marked = marked_times(mark)
        if recognise(timeline, {name: mark}):
            periods, counts = np.unique(marked // PERIOD, return_counts=True)
            busy = periods[(counts >= PER_PERIOD) & (periods < timeline.cutoff // PERIOD)]
            missing = busy[~np.isin(busy, timeline.times // PERIOD)] * PERIOD
            if len(missing) > MOST_MISSING * len(busy):
                raise WikicastError(
                    f"{name}: this history lacks {len(missing)} months of the past that the model was "
                    f"trained with, between {iso(missing[0])} and {iso(missing[-1] + PERIOD)}; {_REMEDY}"
                )
            return
        overlap = np.count_nonzero((marked >= timeline.first) & (marked < timeline.cutoff))
        if overlap >= 2 * PER_PERIOD and DAY not in (tick_of(marked), tick_of(timeline.times)):
            return  # it would have been recognised, so it is another community
    days, trained_days = (timeline.cutoff - timeline.first) // DAY, (cutoff - first) // DAY
    if timeline.first > first + PERIOD and days < trained_days:
        problem = (
            f"{name}: this history starts on {iso(timeline.first)[:10]} and covers {days} days, "
            f"but the model was trained with a past from {iso(first)[:10]}; {_REMEDY}"
        )
        if days < FEWEST_DAYS:
            raise WikicastError(problem)
        log.log(NOTICE, "%s", problem)
