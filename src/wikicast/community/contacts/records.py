"""The plain facts of each editor's record, which the lists and their reasons rest on."""

import numpy as np
import pandas as pd

from wikicast.forecast.evaluation.groups import NEWCOMER_DAYS
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.kernels import positions_at
from wikicast.forecast.features.samples import ACTIVE_DAYS, Samples, edits_in
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard

MONTH_DAYS = 30
_FEATURES = (
    *("active_days_30d", "active_days_365d", "active_weeks_total", "longest_gap_days"),
    *("blocked", "blocked_days"),
)


def edits_by_month(timeline: AnyTimeline, editors: np.ndarray, end: int) -> np.ndarray:
    """Editors x the twelve 30-day periods before `end`, oldest first."""
    months = np.empty((len(editors), 12), np.int64)
    for shard, places, own in by_shard(timeline, editors):
        bounds = [positions_at(shard, end - back * MONTH_DAYS * DAY, own) for back in range(12, -1, -1)]
        months[places] = np.diff(bounds, axis=0).T
    return months


def records(timeline: Timeline, samples: Samples) -> pd.DataFrame:
    """A row for each of the samples, as things stood at their end."""
    editors, end = samples.editors, samples.end
    first, last = timeline.times[
        np.array([timeline.starts[editors], positions_at(timeline, end, editors) - 1])
    ]
    months = edits_by_month(timeline, timeline.first_editor + editors, end)
    age_days = (end - first) / DAY
    return pd.DataFrame(
        {
            "editor": timeline.first_editor + editors,
            "last_edit": last,
            "quiet_days": (end - last) / DAY,
            "age_days": age_days,
            # Whoever is there when the log opens is a founder, or a veteran whose past it lacks.
            "is_newcomer": (age_days <= NEWCOMER_DAYS) & (first >= timeline.first + MONTH_DAYS * DAY),
            "edits_last_year": edits_in(timeline, end - ACTIVE_DAYS * DAY, end, editors),
            "edits_last_horizon": samples.previous,
            "edits_last_month": months[:, -1],
            "edits_five_months_before": months[:, -6:-1].sum(axis=1),
            "edits_best_month": months.max(axis=1),
            "active_months": np.count_nonzero(months, axis=1),
            **{name: samples.features[POSITION[name]] for name in _FEATURES},
        }
    )


def with_shares(everyone: pd.DataFrame) -> pd.DataFrame:
    """Add `share_last_year` to the records of all who were active."""
    return everyone.assign(share_last_year=everyone["edits_last_year"] / everyone["edits_last_year"].sum())
