"""Daily counts of active people (days.parquet), from which damage to a history is detected."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.parquet as pq

from wikicast.history.database import Database
from wikicast.history.readers.times import EPOCH, SECOND
from wikicast.io.files import StrPath

DAYS = "days.parquet"


def date_of(day: int) -> date:
    """Convert days since 1970 to a date."""
    return EPOCH.date() + timedelta(days=int(day))


@dataclass(frozen=True)
class DailyActivity:
    """A row for each UTC day on which a registered person edited, on any page.

    `editor_weeks` counts people rather than edits: a person adds the time since their previous
    active day, in weeks, but at most 1. Someone who edits every day thus adds 1 a week.
    """

    day: np.ndarray  # days since 1970, ascending
    editors: np.ndarray
    editor_weeks: np.ndarray
    edits: np.ndarray
    peak_minute: np.ndarray  # the most people whose first edit of the day fell in one minute
    peak_second: np.ndarray  # likewise, in one second
    latest: np.ndarray  # the day's last edit, in microseconds since 1970
    latest_counted: np.ndarray  # likewise within the chosen pages and namespaces, or 0

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a days.parquet."""
        table = pq.ParquetFile(path).read()
        return cls(**{name: table[name].to_numpy() for name in table.column_names})

    def select(self, rows: np.ndarray) -> "DailyActivity":
        """Keep the rows of a boolean mask."""
        return DailyActivity(**{name: values[rows] for name, values in vars(self).items()})

    def before(self, day: int) -> "DailyActivity":
        """Keep the days before `day`."""
        return self.select(self.day < day)


def write_daily_activity(db: Database, path: Path) -> None:
    """Write days.parquet from the view `daily_counts`.

    People's edits outside the chosen pages count here, since they too show that no data is missing.
    """
    days = db.sql(
        f"""WITH visits AS (
            SELECT editor, day, sum(edits) AS edits, min(earliest) // {SECOND} AS second,
                max(latest) AS latest, max(daily_counts.latest) FILTER (reason IS NULL) AS latest_counted,
                least(coalesce(day - lag(day) OVER (PARTITION BY editor ORDER BY day), 7), 7) AS days_away
            FROM daily_counts WHERE reason IS NULL OR reason IN ('other_namespace', 'other_page')
            GROUP BY editor, day
        ), seconds AS (
            SELECT day, second, count(*) AS editors, sum(days_away) AS days_away, sum(edits) AS edits,
                max(latest) AS latest, max(latest_counted) AS latest_counted
            FROM visits GROUP BY day, second
        ), minutes AS (
            SELECT day, sum(editors) AS editors, sum(days_away) AS days_away, sum(edits) AS edits,
                max(seconds.editors) AS peak_second, max(latest) AS latest,
                max(latest_counted) AS latest_counted
            FROM seconds GROUP BY day, second // 60
        )
        SELECT day, sum(editors)::BIGINT AS editors, sum(days_away) / 7 AS editor_weeks,
            sum(edits)::BIGINT AS edits, max(minutes.editors)::BIGINT AS peak_minute,
            max(peak_second) AS peak_second, max(latest) AS latest,
            coalesce(max(latest_counted), 0) AS latest_counted
        FROM minutes GROUP BY day ORDER BY day"""
    )
    pq.write_table(days.to_arrow_table(), path)
