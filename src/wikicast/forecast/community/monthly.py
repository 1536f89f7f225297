"""A community's size and health in each calendar month. docs/outlook.md defines the columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wikicast.forecast.community.periods import (
    ACTIVE_EDITS,
    MEASURES,
    Tally,
    month_names,
    month_start,
    months_between,
    tally,
)
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.stats.shares import share_change, share_interval

VERY_ACTIVE_EDITS = 100
BANDS = {"editors_1_4": 1, "editors_5_24": 5, "editors_25_99": 25, "editors_100_plus": VERY_ACTIVE_EDITS}
RETURN_DAYS = (30, 60)  # after the first edit; the end is left out
JOINED = "very_active_joined_"


class Concentration(NamedTuple):
    absence_factor: np.ndarray
    gini: np.ndarray


def _concentration(months: Tally) -> Concentration:
    """NaN for a month without edits."""
    order = np.lexsort((-months.edits, months.period))
    month, edits = months.period[order], months.edits[order]
    editors, totals = months.total(), months.total(months.edits)
    busier = np.arange(len(month)) - (np.cumsum(editors) - editors)[month]
    made_by_busier = np.cumsum(edits) - edits - (np.cumsum(totals) - totals)[month]
    needed = np.bincount(month, 2 * made_by_busier < totals[month], months.periods)
    differences = np.bincount(month, (editors[month] - 1 - 2 * busier) * edits, months.periods)
    editors = np.where(editors, editors, np.nan)
    return Concentration(np.where(totals, needed, np.nan), differences / (editors * totals))


def _came_back(timeline: Timeline) -> np.ndarray:
    """For each editor, whether they edited within RETURN_DAYS of their first edit."""
    since = timeline.times - np.repeat(timeline.times[timeline.starts[:-1]], np.diff(timeline.starts))
    within = (since >= RETURN_DAYS[0] * DAY) & (since < RETURN_DAYS[1] * DAY)
    return np.logical_or.reduceat(within, timeline.starts[:-1])


def _retention(retained: pd.Series, newcomers: pd.Series) -> dict[str, np.ndarray]:
    share = share_interval(retained.to_numpy(), newcomers.to_numpy())
    change = share_change(
        share, share_interval(retained.shift(12).to_numpy(), newcomers.shift(12).to_numpy())
    )
    return {
        f"newcomer_retention{kind}{end}": values
        for kind, interval in (("", share), ("_change", change))
        for end, values in zip(("", "_low", "_high"), interval, strict=True)
    }


def _very_active_by_year(months: Tally, calendar: np.ndarray) -> dict[str, np.ndarray]:
    rows = months.edits >= VERY_ACTIVE_EDITS
    joined = 1970 + calendar[months.period[months.is_first][months.editor[rows]]] // 12
    return {
        f"{JOINED}{year}": np.bincount(months.period[rows][joined == year], minlength=months.periods)
        for year in np.unique(joined)
    }


def monthly_table(timeline: Timeline) -> pd.DataFrame:
    """The rows of monthly.csv: from the month of the first edit to the last that began before the cutoff."""
    calendar = months_between(timeline.first, timeline.cutoff - 1)
    ends = month_start(calendar + 1)
    months = tally(timeline, ends)
    is_active = months.edits >= ACTIVE_EDITS
    band = np.digitize(months.edits, list(BANDS.values())) - 1
    came_back = months.total(months.is_first & _came_back(timeline)[months.editor])
    retained = pd.Series(came_back).where(ends + RETURN_DAYS[1] * DAY <= timeline.cutoff)
    measures = dict(zip(MEASURES, months.measures().T, strict=True))
    concentration = _concentration(months)
    columns = {
        "month": month_names(calendar),
        **measures,
        "partial": ends > timeline.cutoff,
        "new_active_editors": months.total(is_active & months.is_first),
        "returning_active_editors": months.total(is_active & ~months.is_first),
        "retained_editors": months.total(~months.is_first & (np.diff(months.period, prepend=0) == 1)),
        **{name: months.total(band == at) for at, name in enumerate(BANDS)},
        "newcomers_retained": retained.astype("Int64"),
        **_retention(retained, pd.Series(measures["newcomers"])),
        "absence_factor": pd.array(concentration.absence_factor, "Int64"),
        "gini": concentration.gini,
        **_very_active_by_year(months, calendar),
    }
    return pd.DataFrame(columns).round(4)
