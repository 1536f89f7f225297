"""The default cutoff: the end of the last month that a history covers, or else just after its last edit."""

import numpy as np

from wikicast.history.activity import DailyActivity
from wikicast.history.readers.times import MICROSECONDS_A_DAY, SECOND

_YEAR = 365 * MICROSECONDS_A_DAY
_MIN_PRECEDENTS = 2  # one long pause may have been an outage


def _month_bounds(time: int) -> tuple[int, int]:
    """Return the starts of the UTC month that holds a time and of the next month, in microseconds."""
    month = np.datetime64(time, "us").astype("datetime64[M]")
    start, end = (month + np.arange(2)).astype("datetime64[us]").astype(np.int64).tolist()
    return start, end


def is_usual_pause(activity: DailyActivity, midnight: int) -> bool:
    """Tell whether the pause from the last edit to a later `midnight` is usual for the community.

    It is if at least two pauses in the year before had lasted as long by a midnight. Comparing
    midnights allows for communities that sleep then, and for exports with no time of day.
    """
    last_edit = activity.latest[-1]
    pause_starts, last_midnights = activity.latest[:-1], activity.day[1:] * MICROSECONDS_A_DAY
    pauses = (last_midnights - pause_starts)[last_midnights > last_edit - _YEAR]
    return bool(np.count_nonzero(pauses >= midnight - last_edit) >= _MIN_PRECEDENTS)


def default_cutoff(activity: DailyActivity, last_counted: int, exported_by: int) -> int:
    """Choose the cutoff for a history that sets none. All times are microseconds since 1970.

    A monthly export ends with its last edit, some time before the month does. If that pause is usual,
    the month is taken to be complete. `exported_by` is the latest time that the source can cover.
    """
    month_start, month_end = _month_bounds(int(activity.latest[-1]))
    if month_end <= exported_by + SECOND and is_usual_pause(activity, month_end):
        return month_end
    # Edits outside the chosen pages may show that months passed after the last edit that counts.
    return max(month_start, (last_counted // SECOND + 1) * SECOND)
