"""Each editor's activity record: the counts that the contact lists and their reasons rest on."""

import numpy as np
import pandas as pd

from wikicast.forecast.evaluation.groups import NEWCOMER_DAYS
from wikicast.forecast.features.compute import positions_at
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.samples import ACTIVE_DAYS, Samples, edits_in
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard

MONTH_DAYS = 30
# What is usual for someone comes from at most this many months before the last, and at least that many.
_MAX_USUAL_MONTHS, _MIN_USUAL_MONTHS = 5, 3
_FEATURES = ("active_weeks_total", "longest_gap_days", "blocked", "blocked_days")


def edits_by_month(timeline: AnyTimeline, editors: np.ndarray, end: int) -> np.ndarray:
    """Count edits in the twelve 30-day periods before `end`. The shape is (editors, 12), oldest first."""
    months = np.empty((len(editors), 12), np.int64)
    for shard, rows, in_shard in by_shard(timeline, editors):
        bounds = [positions_at(shard, end - back * MONTH_DAYS * DAY, in_shard) for back in range(12, -1, -1)]
        months[rows] = np.diff(bounds, axis=0).T
    return months


def _recent_edits(timeline: Timeline, editors: np.ndarray, end: int, days: int) -> tuple[np.ndarray, ...]:
    """Find the edits in the `days` before `end`: each one's row in `editors`, and its timeline position."""
    firsts = positions_at(timeline, end - days * DAY, editors)
    counts = positions_at(timeline, end, editors) - firsts
    rows = np.repeat(np.arange(len(editors)), counts)
    offsets = firsts - (np.cumsum(counts) - counts)
    return rows, np.arange(len(rows)) + offsets[rows]


def _active_days(timeline: Timeline, editors: np.ndarray, end: int, days: int) -> np.ndarray:
    """Count the UTC dates with an edit in the `days` before `end`, as a reader of the history would.

    The model's features count 24-hour periods back from `end` instead, which can merge two dates.
    """
    rows, positions = _recent_edits(timeline, editors, end, days)
    dates = timeline.times[positions] // DAY
    is_new_date = (np.diff(rows, prepend=-1) != 0) | (np.diff(dates, prepend=0) != 0)
    # A window that does not end at midnight touches one date more than it has days.
    return np.bincount(rows[is_new_date], minlength=len(editors)).clip(max=days)


def _usual_month(months: np.ndarray, age_days: np.ndarray) -> np.ndarray:
    """Take the median edits of the months before the last, so that one burst does not count as usual.

    Only whole months since the first edit count. The result is 0 for someone with too few of them.
    """
    whole_months = np.minimum(age_days // MONTH_DAYS - 1, _MAX_USUAL_MONTHS)
    usual = np.zeros(len(months), np.int64)
    for count in range(_MIN_USUAL_MONTHS, _MAX_USUAL_MONTHS + 1):
        rows = whole_months == count
        usual[rows] = np.sort(months[rows, -1 - count : -1], axis=1)[:, (count - 1) // 2]
    return usual


def records(timeline: Timeline, samples: Samples) -> pd.DataFrame:
    """Build the activity record of each editor in `samples`, from the edits before `samples.end`."""
    editors, end = samples.editors, samples.end
    first_edit = timeline.times[timeline.starts[editors]]
    last_edit = timeline.times[positions_at(timeline, end, editors) - 1]
    months = edits_by_month(timeline, timeline.first_editor + editors, end)
    age_days = (end - first_edit) / DAY
    # Whoever is there when the log opens is a founder, or a veteran whose past it lacks.
    joined_later = first_edit >= timeline.first + MONTH_DAYS * DAY
    return pd.DataFrame(
        {
            "editor": timeline.first_editor + editors,
            "last_edit": last_edit,
            "quiet_days": (end - last_edit) / DAY,
            "age_days": age_days,
            "is_newcomer": (age_days <= NEWCOMER_DAYS) & joined_later,
            "edits_last_year": edits_in(timeline, end - ACTIVE_DAYS * DAY, end, editors),
            "edits_last_horizon": samples.previous,
            "edits_last_month": months[:, -1],
            "edits_usual_month": _usual_month(months, age_days),
            "edits_best_month": months.max(axis=1),
            "active_months": np.count_nonzero(months, axis=1),
            "active_days_30d": _active_days(timeline, editors, end, MONTH_DAYS),
            "active_days_365d": _active_days(timeline, editors, end, ACTIVE_DAYS),
            **{name: samples.features[POSITION[name]] for name in _FEATURES},
        }
    )


def with_shares(everyone: pd.DataFrame) -> pd.DataFrame:
    """Add `share_last_year`, each person's share of the edits, to the records of all active editors."""
    return everyone.assign(share_last_year=everyone["edits_last_year"] / everyone["edits_last_year"].sum())
