"""One community's row in the index."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, NamedTuple

import pandas as pd
from pydantic import BaseModel

from wikicast.community.outlook.series import MONTHS

Status = Literal["ok", "stale", "failed"]


class CommunityFigures(BaseModel, frozen=True):
    """A community's outlook for editors, and its health. The field names are part of a stored format."""

    cutoff: str
    last_edit: date | None
    verdict: str
    # These five are the fields of `YearAhead`.
    last: float | None
    value: float
    low: float
    high: float
    p_growth: float | None
    trend: float | None  # see `editor_trend`
    newcomers: int | None  # see `yearly_retention`
    newcomer_retention: float | None
    absence_factor: int | None  # the fewest people who made half of the last twelve whole months' edits
    elephant_factor: int | None  # the same for organisations


class ReportLink(NamedTuple):
    """The path of a community's report from the index, and whether it was made from the current results."""

    path: str
    is_current: bool


@dataclass(frozen=True)
class IndexRow:
    """A community in the index. It has `figures` if its status is "ok", and otherwise a `cause`."""

    name: str
    status: Status
    cutoff: str | None = None
    last_edit: date | None = None
    figures: CommunityFigures | None = None
    cause: str = ""
    caution: str = ""  # what speaks against the outlook in the tests on this community's past
    monthly_editors: Sequence[int] = ()  # in the last whole months, oldest first
    simulated: bool = False
    report: ReportLink | None = None
    previous: CommunityFigures | None = None  # the last figures that an earlier run had, apart from these
    days_behind: int | None = None  # from `data_end` to the latest one in the index

    @property
    def data_end(self) -> date | None:
        """The last day that counts: that of the last edit, or the cutoff's if the history goes on."""
        if self.last_edit and self.cutoff:
            return min(self.last_edit, date.fromisoformat(self.cutoff[:10]))
        return self.last_edit


def editor_trend(months: pd.DataFrame) -> float | None:
    """Compute the relative change in editors a month, from the year before last to the last year.

    `months` are whole months of monthly.csv. Returns None without two years, or if the first had no editor.
    """
    editors = months["editors"].to_numpy()
    before, last = editors[-2 * MONTHS : -MONTHS].sum(), editors[-MONTHS:].sum()
    return round(float(last / before - 1), 4) if len(editors) >= 2 * MONTHS and before else None


def yearly_retention(months: pd.DataFrame) -> tuple[int | None, float | None]:
    """Count the newcomers of the last twelve months whose retention is known, and the share who came back."""
    known = months.dropna(subset="newcomers_retained").tail(MONTHS)
    if known.empty:
        return None, None
    newcomers = int(known["newcomers"].sum())
    return newcomers, round(int(known["newcomers_retained"].sum()) / newcomers, 4) if newcomers else None


def _trouble(row: IndexRow) -> tuple[bool, float, str]:
    chance = row.figures.p_growth if row.figures else None
    return row.status == "ok", 1 if chance is None else chance, row.name


def ranked(rows: Iterable[IndexRow]) -> list[IndexRow]:
    """Sort the rows, failures first and then by rising chance of growth, and set their `days_behind`.

    Freshness is measured against the newest history and not against today, so that a rerun changes nothing.
    """
    ordered = sorted(rows, key=_trouble)
    newest = max((row.data_end for row in ordered if row.data_end), default=date.min)
    return [
        replace(row, days_behind=(newest - row.data_end).days) if row.data_end else row for row in ordered
    ]
