"""Calendar months, and a timeline's edits counted by editor and period."""

from dataclasses import dataclass

import numpy as np

from wikicast.forecast.timeline.record import DAY, Timeline

MEASURES = ("editors", "active_editors", "newcomers", "edits")
ACTIVE_EDITS = 5  # the default of the setting `active_edits`


def month_of(seconds: int | np.ndarray) -> np.ndarray:
    """Convert Unix times to month numbers: calendar months in UTC, counted from January 1970."""
    return np.asarray(seconds, "datetime64[s]").astype("datetime64[M]").astype(np.int64)


def months_between(first: int, last: int) -> np.ndarray:
    """List the month numbers from that of the Unix time `first` to that of `last`, inclusive."""
    return np.arange(int(month_of(first)), int(month_of(last)) + 1)


def month_start(months: int | np.ndarray) -> np.ndarray:
    """Convert month numbers to the Unix times at which they begin."""
    return np.asarray(months, "datetime64[M]").astype("datetime64[s]").astype(np.int64)


def month_names(months: np.ndarray) -> np.ndarray:
    """Format month numbers as text, such as 2024-01."""
    return months.astype("datetime64[M]").astype(str)


@dataclass(frozen=True)
class PeriodCounts:
    """Edit counts, with a row for each editor and period that has any. Sorted by editor, then by period."""

    periods: int
    editor: np.ndarray
    period: np.ndarray
    edits: np.ndarray
    days: np.ndarray  # UTC days with an edit
    is_first: np.ndarray  # the period holds the editor's first edit ever

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """Sum whole numbers, one for each row, by period. Without `values`, count the rows."""
        return np.bincount(self.period, values, self.periods).astype(np.int64)

    def measures(self, active_edits: int = ACTIVE_EDITS) -> np.ndarray:
        """Count the four measures in each period. Returns an array of shape (periods, MEASURES)."""
        counted = (None, self.edits >= active_edits, self.is_first, self.edits)
        return np.column_stack([self.total(values) for values in counted])


def tally(timeline: Timeline, ends: np.ndarray) -> PeriodCounts:
    """Count each editor's edits in each period.

    Period `p` stops just before the Unix time `ends[p]`. The first period holds all earlier edits.
    """
    period = np.searchsorted(ends, timeline.times, side="right")
    is_editors_first = np.zeros(len(period), bool)
    is_editors_first[timeline.starts[:-1]] = True

    def starts_a_run(values: np.ndarray) -> np.ndarray:
        changes = is_editors_first.copy()
        changes[1:] |= values[1:] != values[:-1]
        return changes

    starts_a_row = starts_a_run(period)
    rows = np.flatnonzero(starts_a_row)
    kept = period[rows] < len(ends)
    return PeriodCounts(
        periods=len(ends),
        editor=(np.cumsum(is_editors_first[rows]) - 1)[kept],
        period=period[rows][kept],
        edits=np.diff(rows, append=len(period))[kept],
        days=np.add.reduceat(starts_a_row | starts_a_run(timeline.times // DAY), rows, dtype=np.int64)[kept],
        is_first=is_editors_first[rows][kept],
    )
