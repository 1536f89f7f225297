"""A timeline counted by editor and period, which is all that the monthly table and the outlook read."""

from dataclasses import dataclass

import numpy as np

from wikicast.forecast.timeline.record import DAY, Timeline

MEASURES = ("editors", "active_editors", "newcomers", "edits")
ACTIVE_EDITS = 5


def month_of(seconds: int | np.ndarray) -> np.ndarray:
    """Calendar months in UTC, counted from January 1970."""
    return np.asarray(seconds, "datetime64[s]").astype("datetime64[M]").astype(np.int64)


def months_between(first: int, last: int) -> np.ndarray:
    """From the month that holds one time to the month that holds the other."""
    return np.arange(int(month_of(first)), int(month_of(last)) + 1)


def month_start(months: int | np.ndarray) -> np.ndarray:
    return np.asarray(months, "datetime64[M]").astype("datetime64[s]").astype(np.int64)


def month_names(months: np.ndarray) -> np.ndarray:
    """As 2024-01."""
    return months.astype("datetime64[M]").astype(str)


@dataclass(frozen=True)
class PeriodCounts:
    """A row for each editor in each period with an edit of theirs, by editor and then by period."""

    periods: int
    editor: np.ndarray
    period: np.ndarray
    edits: np.ndarray
    days: np.ndarray  # UTC days with an edit
    is_first: np.ndarray  # the period holds the editor's first edit ever

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """Each period's sum of a whole number for each row, or its number of rows."""
        return np.bincount(self.period, values, self.periods).astype(np.int64)

    def measures(self, active_edits: int = ACTIVE_EDITS) -> np.ndarray:
        """Periods x MEASURES."""
        counted = (None, self.edits >= active_edits, self.is_first, self.edits)
        return np.column_stack([self.total(values) for values in counted])


def tally(timeline: Timeline, ends: np.ndarray) -> PeriodCounts:
    """Period `p` stops just before `ends[p]`, and the first one reaches back for ever."""
    period = np.searchsorted(ends, timeline.times, side="right")
    opens_editor = np.zeros(len(period), bool)
    opens_editor[timeline.starts[:-1]] = True

    def opens(values: np.ndarray) -> np.ndarray:
        changes = opens_editor.copy()
        changes[1:] |= values[1:] != values[:-1]
        return changes

    opens_row = opens(period)
    rows = np.flatnonzero(opens_row)
    kept = period[rows] < len(ends)
    return PeriodCounts(
        periods=len(ends),
        editor=(np.cumsum(opens_editor[rows]) - 1)[kept],
        period=period[rows][kept],
        edits=np.diff(rows, append=len(period))[kept],
        days=np.add.reduceat(opens_row | opens(timeline.times // DAY), rows, dtype=np.int64)[kept],
        is_first=opens_editor[rows][kept],
    )
