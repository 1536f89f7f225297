"""Where a forecast starts when no cutoff is set."""

import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, SECOND
from history.communities import community

from wikicast.forecast.api import read_timeline
from wikicast.history.ingest import ingest

BUSY = community(a_day=6)
JULY = pd.Timestamp("2023-07-01", tz="UTC")


def before(moment, edits=BUSY):
    return edits[edits["timestamp"] < moment]


@pytest.mark.parametrize("a_day", [0.3, 6, 100])
def test_monthly_exports_end_with_their_months(tmp_path, a_day):
    edits = community(a_day=a_day, days=700)
    for month_end in pd.date_range("2024-02-01", periods=3, freq="MS", tz="UTC"):
        summary = ingest(before(month_end, edits), tmp_path)
        assert summary.last + SECOND < summary.default_cutoff == month_end
        assert not summary.has_edits_from(int(month_end.timestamp()))


def test_dates_without_a_time_of_day_end_with_their_month():
    edits = before(JULY).assign(timestamp=lambda table: table["timestamp"].dt.strftime("%Y-%m-%d"))
    assert read_timeline(edits).cutoff == JULY.timestamp()


@pytest.mark.parametrize("days_early", [3, 15, 29])
def test_an_export_made_within_a_month_ends_with_its_last_edit(days_early):
    edits = before(JULY - days_early * DAY)
    assert read_timeline(edits).cutoff == (edits["timestamp"].max() + SECOND).timestamp()


def test_a_month_that_is_not_over_is_never_taken_as_complete(tmp_path):
    now = pd.Timestamp.now("UTC").floor("s")
    edits = pd.DataFrame({"user": "Ann", "timestamp": [now - days * DAY for days in (0, 90, 180, 270)]})
    assert ingest(edits, tmp_path).default_cutoff == now + SECOND


def test_other_pages_show_that_months_have_passed():
    edits = BUSY.assign(namespace=(BUSY["timestamp"] > CUTOFF - 50 * DAY).astype(int))
    assert read_timeline(edits, namespaces=[0]).cutoff == CUTOFF.timestamp()


def test_a_cutoff_with_later_edits_at_hand_is_a_backtest(tmp_path):
    mistyped = pd.DataFrame({"user": ["E1"], "timestamp": [CUTOFF + 300 * DAY]})
    summary = ingest(pd.concat([BUSY, mistyped]), tmp_path)
    assert summary.has_edits_from(int(JULY.timestamp()))
    assert not summary.has_edits_from(int(CUTOFF.timestamp()))
