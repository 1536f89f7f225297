"""A community's size and health in each calendar month. docs/outlook.md defines the columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wikicast.community.periods import (
    ACTIVE_EDITS,
    MEASURES,
    PeriodCounts,
    month_names,
    month_start,
    months_between,
    tally,
)
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.stats.shares import share_change, share_interval

VERY_ACTIVE_EDITS = 100
BANDS = {"editors_1_4": 1, "editors_5_24": 5, "editors_25_99": 25, "editors_100_plus": VERY_ACTIVE_EDITS}
RETURN_DAYS = (30, 60)  # after the first edit; the end is left out
JOINED = "very_active_joined_"


class Concentration(NamedTuple):
    absence_factor: np.ndarray
    gini: np.ndarray


def _concentration(alike: pd.Series, periods: int) -> Concentration:
    """From how many editors made each number of edits in each month. NaN for a month without edits."""
    alike = alike.sort_index(ascending=[True, False])
    (month, edits), count = (alike.index.get_level_values(at).to_numpy() for at in (0, 1)), alike.to_numpy()
    editors, totals = (np.bincount(month, weights, periods) for weights in (count, count * edits))
    busier = np.cumsum(count) - count - (np.cumsum(editors) - editors)[month]
    made_by_busier = np.cumsum(count * edits) - count * edits - (np.cumsum(totals) - totals)[month]
    still_needed = np.ceil((totals[month] / 2 - made_by_busier) / edits)
    needed = np.bincount(month, still_needed.clip(0, count), periods)
    differences = np.bincount(month, (editors[month] - 2 * busier - count) * count * edits, periods)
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


def _very_active_by_year(months: PeriodCounts, calendar: np.ndarray) -> dict[str, np.ndarray]:
    rows = months.edits >= VERY_ACTIVE_EDITS
    joined = 1970 + calendar[months.period[months.is_first][months.editor[rows]]] // 12
    return {
        f"{JOINED}{year}": np.bincount(months.period[rows][joined == year], minlength=months.periods)
        for year in np.unique(joined)
    }


def _counts(shard: Timeline, months: PeriodCounts, calendar: np.ndarray) -> pd.DataFrame:
    """The columns that add up over shards."""
    is_active = months.edits >= ACTIVE_EDITS
    band = np.digitize(months.edits, list(BANDS.values())) - 1
    return pd.DataFrame(
        {
            **dict(zip(MEASURES, months.measures().T, strict=True)),
            "new_active_editors": months.total(is_active & months.is_first),
            "returning_active_editors": months.total(is_active & ~months.is_first),
            "retained_editors": months.total(~months.is_first & (np.diff(months.period, prepend=0) == 1)),
            **{name: months.total(band == at) for at, name in enumerate(BANDS)},
            "newcomers_retained": months.total(months.is_first & _came_back(shard)[months.editor]),
            **_very_active_by_year(months, calendar),
        }
    )


def monthly_table(timeline: AnyTimeline) -> pd.DataFrame:
    """The rows of monthly.csv: from the month of the first edit to the last that began before the cutoff."""
    calendar = months_between(timeline.first, timeline.cutoff - 1)
    ends = month_start(calendar + 1)
    counts, alike = [], []
    for shard in timeline.shards():
        months = tally(shard, ends)
        counts.append(_counts(shard, months, calendar))
        alike.append(pd.DataFrame({"month": months.period, "edits": months.edits}).value_counts())
    table = pd.concat(counts).groupby(level=0).sum().astype(np.int64).reset_index(drop=True)
    joined = sorted(table.filter(like=JOINED))
    retained = table.pop("newcomers_retained").where(ends + RETURN_DAYS[1] * DAY <= timeline.cutoff)
    concentration = _concentration(pd.concat(alike).groupby(level=[0, 1]).sum(), len(ends))
    columns = {
        "month": month_names(calendar),
        **table[list(MEASURES)],
        "partial": ends > timeline.cutoff,
        **table.drop(columns=[*MEASURES, *joined]),
        "newcomers_retained": retained.astype("Int64"),
        **_retention(retained, table["newcomers"]),
        "absence_factor": pd.array(concentration.absence_factor, "Int64"),
        "gini": concentration.gini,
        **table[joined],
    }
    return pd.DataFrame(columns).round(4)
