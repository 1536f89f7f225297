"""monthly.csv against the obvious pandas."""

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at, timeline_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from wikicast.community.health.monthly import monthly_table
from wikicast.stats.shares import share_change, share_interval


def obvious(edits, cutoff, active_edits):
    edits = edits[edits["timestamp"] < cutoff]
    edits = edits.assign(month=edits["timestamp"].dt.strftime("%Y-%m"))
    first = edits.groupby("user")["timestamp"].min()
    days = (edits["timestamp"] - edits["user"].map(first)) / DAY
    came_back = set(edits.loc[(days >= 30) & (days < 60), "user"])
    rows, before = [], set()
    for month in pd.period_range(edits["month"].min(), f"{cutoff - SECOND:%Y-%m}", freq="M"):
        counts = edits.loc[edits["month"] == str(month), "user"].value_counts()
        new = set(first.index[first.dt.strftime("%Y-%m") == str(month)])
        active, end = set(counts.index[counts >= active_edits]), (month + 1).start_time.tz_localize("UTC")
        row = {
            "month": str(month),
            "editors": len(counts),
            "active_editors": len(active),
            "newcomers": len(new),
            "edits": counts.sum(),
            "partial": end > cutoff,
            "new_active_editors": len(active & new),
            "returning_active_editors": len(active - new),
            "retained_editors": len(before & set(counts.index)),
            "editors_1_4": counts.between(1, 4).sum(),
            "editors_5_24": counts.between(5, 24).sum(),
            "editors_25_99": counts.between(25, 99).sum(),
            "editors_100_plus": (counts >= 100).sum(),
            "newcomers_retained": len(new & came_back) if end + 60 * DAY <= cutoff else np.nan,
            "absence_factor": np.nan,
            "gini": np.nan,
        }
        if len(counts):
            row["absence_factor"] = list(counts.cumsum() >= counts.sum() / 2).index(True) + 1
            row["gini"] = np.mean([abs(a - b) for a in counts for b in counts]) / (2 * counts.mean())
        years = first[counts.index[counts >= 100]].dt.year.value_counts()
        rows.append(row | {f"very_active_joined_{year}": count for year, count in years.items()})
        before = set(counts.index)
    table = pd.DataFrame(rows)
    return table.fillna(dict.fromkeys(table.filter(like="joined"), 0))


# Bursts of edits on whole days, so that they meet the ends of months, bands and the days 30 to 60.
BURSTS = st.tuples(
    st.sampled_from("abcde"), st.integers(-200, 9), st.sampled_from([1, 4, 5, 24, 25, 99, 100])
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(BURSTS, max_size=25), st.sampled_from([0, 1, 9 * 86_400]), st.sampled_from([1, 5, 25]))
def test_every_column_equals_the_obvious_count(bursts, seconds, active_edits):
    rows = [
        (user, CUTOFF + day * DAY) for user, day, count in [("a", -180, 1), *bursts] for _ in range(count)
    ]
    edits, cutoff = pd.DataFrame(rows, columns=["user", "timestamp"]), CUTOFF + seconds * SECOND
    table = monthly_table(timeline_of(edits, cutoff), active_edits)
    expected = obvious(edits, cutoff, active_edits)
    assert set(table) - set(expected) == set(table.filter(like="newcomer_retention"))
    assert table["month"].tolist() == expected.pop("month").tolist()
    pd.testing.assert_frame_equal(table[list(expected)].astype(float), expected.astype(float), atol=1e-4)


def test_newcomers_are_compared_with_those_of_a_year_before_once_day_60_has_passed():
    def cohort(month, joined, back):
        start = pd.Timestamp(month, tz="UTC")
        late = 60 * DAY
        return {f"{month} {at}": [start, start + (30 * DAY if at < back else late)] for at in range(joined)}

    edits = edits_at(**cohort("2022-01", 80, 48), **cohort("2023-01", 70, 56))
    known = pd.Timestamp("2023-02-01", tz="UTC") + 60 * DAY
    early, row = (
        monthly_table(timeline_of(edits, cutoff)).set_index("month").loc["2023-01"].filter(like="newcomer")
        for cutoff in (known - SECOND, known)
    )
    assert early.dropna().to_dict() == {"newcomers": 70}
    wilson = binomtest(56, 70).proportion_ci(method="wilson")
    # 56/70 against 48/80 is the first example of Newcombe (1998).
    expected = [70, 56, 0.8, wilson.low, wilson.high, 0.2, 0.0524, 0.3339]
    assert row.tolist() == pytest.approx(expected, abs=1e-4)


def test_a_share_of_nobody_is_unknown():
    nobody, some = share_interval(np.zeros(1), np.zeros(1)), share_interval(np.ones(1), np.ones(1))
    assert np.isnan([nobody, share_change(some, nobody)]).all()
