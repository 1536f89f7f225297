"""A community's size and health in each calendar month: the table in monthly.csv."""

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
    """How unevenly each month's edits are shared.

    `absence_factor` is CHAOSS's contributor absence factor: the fewest people who made half of the edits.
    `gini` is the Gini coefficient of the editors' edit counts.
    """

    absence_factor: np.ndarray
    gini: np.ndarray


def _concentration(histogram: pd.Series, months: int) -> Concentration:
    """Compute both measures from the number of editors for each (month, edits). NaN for an empty month."""
    histogram = histogram.sort_index(ascending=[True, False])
    month, edits_each = (histogram.index.get_level_values(level).to_numpy() for level in (0, 1))
    people = histogram.to_numpy()
    edits = people * edits_each
    month_people, month_edits = (np.bincount(month, weights, months) for weights in (people, edits))

    # Rows are sorted busiest first, so these are running totals within each month.
    busier_people = np.cumsum(people) - people - (np.cumsum(month_people) - month_people)[month]
    busier_edits = np.cumsum(edits) - edits - (np.cumsum(month_edits) - month_edits)[month]

    still_needed = np.ceil((month_edits[month] / 2 - busier_edits) / edits_each)
    absence_factor = np.bincount(month, still_needed.clip(0, people), months)
    quieter_people = month_people[month] - busier_people - people
    pairwise_differences = np.bincount(month, (quieter_people - busier_people) * edits, months)
    return Concentration(
        absence_factor=np.where(month_edits, absence_factor, np.nan),
        gini=pairwise_differences / np.where(month_edits, month_people * month_edits, np.nan),
    )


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


def _additive_counts(
    shard: Timeline, months: PeriodCounts, calendar: np.ndarray, active_edits: int
) -> pd.DataFrame:
    """Count the columns that can be summed over shards."""
    is_active = months.edits >= active_edits
    band = np.digitize(months.edits, list(BANDS.values())) - 1
    return pd.DataFrame(
        {
            **dict(zip(MEASURES, months.measures(active_edits).T, strict=True)),
            "new_active_editors": months.total(is_active & months.is_first),
            "returning_active_editors": months.total(is_active & ~months.is_first),
            "retained_editors": months.total(~months.is_first & (np.diff(months.period, prepend=0) == 1)),
            **{name: months.total(band == at) for at, name in enumerate(BANDS)},
            "newcomers_retained": months.total(months.is_first & _came_back(shard)[months.editor]),
            **_very_active_by_year(months, calendar),
        }
    )


def monthly_table(timeline: AnyTimeline, active_edits: int = ACTIVE_EDITS) -> pd.DataFrame:
    """Build the rows of monthly.csv, from the month of the first edit to the last begun before the cutoff.

    An editor is active in a month with at least `active_edits` edits.
    """
    calendar = months_between(timeline.first, timeline.cutoff - 1)
    ends = month_start(calendar + 1)
    counts, histograms = [], []
    for shard in timeline.shards():
        months = tally(shard, ends)
        counts.append(_additive_counts(shard, months, calendar, active_edits))
        histograms.append(pd.DataFrame({"month": months.period, "edits": months.edits}).value_counts())
    table = pd.concat(counts).groupby(level=0).sum().astype(np.int64).reset_index(drop=True)
    joined = sorted(table.filter(like=JOINED))
    retained = table.pop("newcomers_retained").where(ends + RETURN_DAYS[1] * DAY <= timeline.cutoff)
    concentration = _concentration(pd.concat(histograms).groupby(level=[0, 1]).sum(), len(ends))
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
