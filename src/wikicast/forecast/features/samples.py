"""The editors active in the year before a date, what they had done, and what they did next."""

import numpy as np

from wikicast.forecast.features.kernels import describe, positions_at
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.io.storage import Mapped, storable

ACTIVE_DAYS = 365


@storable("forecast.Samples")
class Samples(Mapped):
    end: int
    horizon_days: int
    days_observed: float  # from the community's first edit to `end`; negative before it
    editors: np.ndarray  # positions in the timeline, ascending
    features: np.ndarray  # columns x editors
    previous: np.ndarray  # edits in [end - horizon, end)
    future: np.ndarray  # edits in [end, end + horizon), as far as the timeline reaches


def edits_in(timeline: Timeline, start: int, stop: int) -> np.ndarray:
    """Every editor's edits in [start, stop)."""
    return positions_at(timeline, stop) - positions_at(timeline, start)


def draw_samples(timeline: Timeline, lag_days: int, horizon_days: int) -> Samples:
    """Describe everyone with an edit in [end - 365 days, end), for an end `lag_days` before the cutoff."""
    end = timeline.cutoff - lag_days * DAY
    editors = np.flatnonzero(edits_in(timeline, end - ACTIVE_DAYS * DAY, end))
    return Samples(
        end=end,
        horizon_days=horizon_days,
        days_observed=(end - timeline.first) / DAY,
        editors=editors,
        features=describe(timeline, editors, end),
        previous=edits_in(timeline, end - horizon_days * DAY, end)[editors],
        future=edits_in(timeline, end, end + horizon_days * DAY)[editors],
    )
