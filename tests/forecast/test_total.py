"""The total of the editors' forecasts, and its interval."""

import numpy as np
import pandas as pd
import pytest
from forecast_support import fitted_on_simulated
from hypothesis import given
from hypothesis import strategies as st
from support import shared

from wikicast import Forecaster
from wikicast.forecast.total import forecast_total


@given(st.lists(st.floats(0, 1e6), max_size=50))
def test_the_interval_holds_the_sum(means):
    total = forecast_total(means)
    assert total.editors == len(means) and total.value == pytest.approx(sum(means), abs=0.501)
    assert 0 <= total.low <= total.value <= total.high


def test_a_total_that_rests_on_few_editors_is_less_certain_and_none_is_certain():
    few, many, countless = (forecast_total(np.full(count, 4000 / count)) for count in (2, 400, 400_000))
    assert few.low < many.low < countless.low < 3000 and 5000 < countless.high < many.high < few.high


@pytest.mark.slow
def test_the_forecast_and_its_scores_give_the_same_total():
    forecaster = fitted_on_simulated(backtests=0)
    table, total, scores = forecaster.predict(), forecaster.total(), forecaster.metrics()["forecast"]
    assert (total["editors"], total["value"]) == (len(table), round(table["mean_edits"].sum()))
    (scored,) = scores["totals"].values()
    assert scored == pytest.approx(total | {"actual": scores["calibration"]["actual_edits"]}, abs=1)


def test_the_interval_allows_for_two_maintainers_who_slow_down():
    """They made 537 of an expected 2,248 commits, and the sum of `mean_edits` was 1.93 times the truth."""
    path, cutoff = shared("histories/large/homebrew_core.parquet"), pd.Timestamp("2014-06-01", tz="UTC")
    forecaster, edits = Forecaster(trees=20).fit(path, cutoff), pd.read_parquet(path)
    ahead = edits["timestamp"].between(cutoff, cutoff + pd.Timedelta(days=153), inclusive="left")
    actual, total = (ahead & edits["user"].isin(forecaster.predict()["user"])).sum(), forecaster.total()
    assert total["low"] <= actual < 0.6 * total["value"]
