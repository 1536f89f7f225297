"""The outlook: what it may know, what must always hold, and how its coefficients are learnt and chosen."""

from dataclasses import asdict
from functools import cache

import numpy as np
import pandas as pd
import pytest
from forecast_support import (
    CUTOFF,
    DAY,
    SECOND,
    edits_at,
    fitted_on_simulated,
    simulated,
    timeline_of,
    with_another_future,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import QuantileRegressor
from support import shared

from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.coefficients import shipped
from wikicast.community.outlook.forecast import Outlook, forecast_outlook, rolling_forecasts
from wikicast.community.outlook.series import read_series
from wikicast.community.outlook.training import fit_coefficients, fit_in_folds, training_set
from wikicast.community.periods import MEASURES
from wikicast.forecast.api import read_timeline
from wikicast.stats.quantiles import fit_quantile

MID_MONTH = CUTOFF + 14 * DAY


@cache
def steady(people=30, days=1500, seed=0, end=MID_MONTH):
    """Everyone edits at a rate of their own, from twice a year to every other day."""
    random = np.random.default_rng(seed)
    users = np.arange(people).repeat(random.poisson(days / np.geomspace(2, 180, people)))
    ago = pd.to_timedelta(random.integers(1, days * 86_400, len(users)), "s")
    return pd.DataFrame({"user": users, "timestamp": end - ago})


def outlook_of(edits, cutoff=MID_MONTH):
    return forecast_outlook(timeline_of(edits, cutoff))


def wide(outlook, end="value"):
    return outlook.table.pivot(index="month", columns="measure", values=end)[list(MEASURES)]


def test_the_forecaster_gives_twelve_months_and_nothing_from_the_cutoff_on_changes_them():
    forecaster = fitted_on_simulated()
    edits, blocks = with_another_future(*simulated())
    other = read_timeline(edits, CUTOFF, blocks=blocks)
    table = forecaster.outlook()
    assert list(table) == ["month", "measure", "value", "low", "high"]
    assert table["month"].tolist() == [
        str(month) for month in pd.period_range("2024-06", "2025-05", freq="M").repeat(4)
    ]
    pd.testing.assert_frame_equal(table, forecast_outlook(other).table)
    pd.testing.assert_frame_equal(forecaster.monthly(), monthly_table(other))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 10**8), st.sampled_from([1, 6, 500])), min_size=1),
    st.integers(0, 30 * 86_400 - 1),
    st.sampled_from([1, 30, 10**4]),
)
def test_any_history_gets_ordered_bands_and_measures_that_agree(bursts, elapsed, hurry):
    cutoff = CUTOFF + elapsed * SECOND
    rows = [(user, cutoff - (1 + ago // hurry) * SECOND) for user, ago, count in bursts]
    edits = pd.DataFrame(rows, columns=["user", "timestamp"])
    timeline = timeline_of(edits.loc[edits.index.repeat([count for *_, count in bursts])], cutoff)
    outlook, monthly = forecast_outlook(timeline), monthly_table(timeline)
    low, value, high = (wide(outlook, end) for end in ("low", "value", "high"))
    assert ((low >= 0) & (low <= value) & (value <= high)).all(axis=None)
    known = monthly.loc[monthly["partial"], list(MEASURES)].sum()
    assert (low.iloc[0] >= known).all()
    years = pd.DataFrame({measure: asdict(year) for measure, year in outlook.year.items()})
    assert years.loc[["low", "value", "high"]].astype(float).diff().min(axis=None) >= 0
    assert (years.loc["low"] >= (known / 12).round(2)).all()
    for table in (low, value, high, years.loc[["low", "value", "high"]]):
        assert table.eval("active_editors <= editors <= edits and newcomers <= editors").all()


@pytest.mark.parametrize("people", [30, 1000])
def test_a_steady_community_of_any_size_is_expected_to_stay_so(people):
    timeline = timeline_of(steady(people), MID_MONTH)
    outlook, usual = forecast_outlook(timeline), monthly_table(timeline)[-13:-1][["editors", "edits"]].mean()
    assert np.abs(np.log(wide(outlook)[usual.index] / usual)).max(axis=None) < 0.3
    for measure, mean in usual.items():
        year = outlook.year[measure]
        assert year.last == round(mean, 2) and year.low < mean < year.high and 0.1 < year.p_growth < 0.9


@pytest.mark.parametrize("first_day", [1, 28])
@pytest.mark.parametrize("months", [18, 36])
def test_a_large_community_that_opened_at_its_full_size_is_expected_to_keep_it(first_day, months):
    opened = CUTOFF - pd.DateOffset(months=months) + first_day * DAY
    timeline = timeline_of(steady(1500, days=(CUTOFF - opened).days, end=CUTOFF), CUTOFF)
    usual = monthly_table(timeline)[-6:][["editors", "edits"]].mean()
    assert np.abs(np.log(wide(forecast_outlook(timeline))[usual.index] / usual)).max(axis=None) < 0.2


def test_a_season_that_recurs_is_foreseen():
    edits = steady(100)
    in_summer = edits["timestamp"].dt.month.isin([7, 8])
    ahead = wide(outlook_of(edits[~in_summer | (edits["user"] % 4 == 0)]))["editors"]
    assert ahead[["2024-07", "2024-08"]].max() < 0.6 * ahead.drop(["2024-07", "2024-08"]).min()


@pytest.mark.parametrize("month", [3, 10])
@pytest.mark.parametrize("days_after", [-40, 14, 45])
def test_a_yearly_campaign_is_foreseen_and_raises_no_other_month(month, days_after):
    cutoff = pd.Timestamp(2024, month, 1, tz="UTC") + days_after * DAY
    usual = steady(60, end=cutoff)
    days = [
        pd.Timestamp(year, month, 1 + at % 28, tz="UTC") for year in range(2021, 2025) for at in range(200)
    ]
    visitors = pd.DataFrame({"user": 1000 + np.arange(len(days)), "timestamp": days})
    outlook = outlook_of(pd.concat([usual, visitors[visitors["timestamp"] < cutoff]]), cutoff)
    ahead, without = wide(outlook)["editors"], wide(outlook_of(usual, cutoff))["editors"]
    is_campaign = ahead.index.str.endswith(f"-{month:02}")
    low, high = (wide(outlook, end)["editors"][is_campaign].item() for end in ("low", "high"))
    assert 100 < low < 200 + without[is_campaign].item() < high < 500
    np.testing.assert_allclose(ahead[~is_campaign], without[~is_campaign], rtol=0.2)


def test_a_peak_that_came_once_is_not_expected_again():
    visitors = pd.DataFrame(
        {"user": 1000 + np.arange(200), "timestamp": pd.Timestamp("2023-10-05", tz="UTC")}
    )
    ahead = wide(outlook_of(pd.concat([steady(60), visitors])))["editors"]
    assert ahead["2024-10"] < 1.5 * ahead.median()


@pytest.mark.parametrize("name", ["tldr", "freebooks"])
def test_real_yearly_campaigns_fall_in_the_band(name):
    timeline = read_timeline(shared(f"histories/{name}.parquet"), "2025-12-01")
    series = read_series(timeline, timeline.cutoff)
    forecasts = rolling_forecasts(series, shipped().choose(timeline))
    septembers = np.arange(-52, 0, 12)  # 2021 to 2025, whose second month ahead is October
    low, high, actual = (each[septembers, 1] for each in (*forecasts.months[::2], series.outcomes()))
    in_band = dict(zip(MEASURES, ((low <= actual) & (actual <= high)).sum(axis=0), strict=True))
    assert min(in_band[measure] for measure in ("editors", "newcomers", "edits")) >= 3


def test_a_measure_that_is_almost_always_zero_gets_no_probability_of_growth():
    days = MID_MONTH - DAY * np.arange(1, 1500, 3)
    passers_by = outlook_of(pd.DataFrame({"user": np.arange(len(days)), "timestamp": days})).year
    assert passers_by["active_editors"].is_mostly_zero and passers_by["active_editors"].p_growth is None
    assert not passers_by["editors"].is_mostly_zero and 0 < passers_by["editors"].p_growth < 1


@pytest.mark.parametrize("active_edits", [1, 2, 10])
def test_the_threshold_of_active_editors_changes_that_measure_alone(active_edits):
    timeline = timeline_of(steady(100), MID_MONTH)
    own, default = (wide(forecast_outlook(timeline, each)) for each in (active_edits, 5))
    pd.testing.assert_frame_equal(own.drop(columns="active_editors"), default.drop(columns="active_editors"))
    by_month = steady(100).groupby([steady(100)["timestamp"].dt.strftime("%Y-%m"), "user"]).size()
    usual = (by_month >= active_edits).groupby(level=0).sum().median()
    assert own["active_editors"].median() == pytest.approx(usual, rel=0.2)


def test_a_backtest_does_not_score_a_month_that_was_mostly_known():
    assert {test.months_scored for test in outlook_of(steady(), MID_MONTH).backtests} == {12}
    late = MID_MONTH + 14 * DAY
    assert {test.months_scored for test in outlook_of(steady(end=late), late).backtests} == {11}


def test_a_split_month_closes_in_on_what_is_known():
    edits, end = steady(end=CUTOFF), CUTOFF - SECOND
    first = [outlook_of(edits, end - days * DAY).table.iloc[3] for days in (29, 10, 2, 0)]
    widths = [row["high"] - row["low"] for row in first]
    assert widths == sorted(widths, reverse=True) and widths[-1] <= 1
    assert first[-1]["value"] == (edits["timestamp"] >= pd.Timestamp("2024-05-01", tz="UTC")).sum()


def test_a_short_history_gets_wide_bands_and_no_comparison():
    def width(outlook):
        return np.log(outlook.year["edits"].high / outlook.year["edits"].low)

    days, months, years = (outlook_of(steady(days=days)) for days in (10, 150, 1500))
    assert width(days) > width(months) > 1.5 * width(years)
    assert (days.history_months, days.year["edits"].last, days.year["edits"].p_growth) == (0, None, None)
    assert not months.backtests and months.history_months == 4
    whole = monthly_table(timeline_of(steady(days=150), MID_MONTH))[1:-1]
    assert months.year["edits"].last == whole["edits"].mean()


def test_a_stray_edit_of_long_ago_does_not_make_a_history_long():
    young = steady(days=150)
    stray = pd.DataFrame({"user": [99], "timestamp": pd.Timestamp("1970-01-01", tz="UTC")})
    with_it, without = outlook_of(pd.concat([young, stray])), outlook_of(young)
    assert with_it.history_months == without.history_months
    np.testing.assert_allclose(wide(with_it, "high"), wide(without, "high"), rtol=0.05, atol=1)


@pytest.mark.parametrize("days", [200, 400, 900])
def test_a_dead_community_is_expected_to_stay_dead(days):
    dead = outlook_of(steady(), MID_MONTH + days * DAY)
    assert (wide(dead) == 0).all(axis=None) and wide(dead, "high")["editors"].max() <= 4
    assert all(
        year.value == 0 and (year.is_mostly_zero or year.p_growth < 0.5) for year in dead.year.values()
    )
    assert dead.year["editors"].high <= 4


def test_a_lone_editor_goes_on():
    alone = outlook_of(edits_at(me=MID_MONTH - DAY * np.arange(1, 1500, 3)))
    assert (wide(alone)[["editors", "newcomers"]] == [1, 0]).all(axis=None)
    assert wide(alone)["edits"].between(6, 14).all()


def test_a_backtest_is_the_outlook_of_an_earlier_cutoff_and_survives_its_files(tmp_path):
    outlook, monthly = (
        outlook_of(steady()),
        monthly_table(timeline_of(steady(), MID_MONTH)).set_index("month"),
    )
    assert [test.cutoff for test in outlook.backtests[::4]] == ["2023-06-15", "2022-06-15", "2021-06-15"]
    earlier = outlook_of(steady(), pd.Timestamp("2022-06-15", tz="UTC"))
    actual = monthly.loc[wide(earlier).index, list(MEASURES)]
    within = (wide(earlier, "low") <= actual) & (actual <= wide(earlier, "high"))
    errors = np.abs(np.log1p(wide(earlier)) - np.log1p(actual)).mean()
    for test in outlook.backtests[4:8]:
        assert asdict(earlier.year[test.measure]).items() <= asdict(test).items()
        assert test.actual == round(actual[test.measure].mean(), 2)
        assert test.months_in_band == within[test.measure].sum()
        assert test.error == round(errors[test.measure], 4)

    files = tmp_path / "outlook.csv", tmp_path / "outlook.json"
    outlook.save(*files)
    loaded = Outlook.load(*files)
    pd.testing.assert_frame_equal(loaded.table, outlook.table)
    assert (loaded.year, loaded.backtests) == (outlook.year, outlook.backtests)


def test_a_source_gets_coefficients_that_never_saw_it():
    edits = {name: steady(80, 500, seed) for seed, name in enumerate("abc")}
    timelines = {name: timeline_of(each, MID_MONTH) for name, each in edits.items()}
    pooled = fit_in_folds(timelines, folds=2)
    assert pooled.left_out == [[], ["a", "c"], ["b"]]
    assert pooled.choose(timeline_of(steady(80, 500, 9), CUTOFF)) is pooled.coefficients[0]
    assert pooled.choose(timeline_of(edits["c"], CUTOFF - 400 * DAY)) is pooled.coefficients[1]

    # The same days, so the same random draws, but three times the edits.
    busier = timelines | {"c": timeline_of(pd.concat([edits["c"]] * 3), MID_MONTH)}
    again = fit_coefficients(training_set(list(busier.values())), np.array([1]))
    for name, coefficients in pooled.coefficients[1].items():
        np.testing.assert_allclose(again[name], coefficients, atol=2e-4)

    both = timeline_of(pd.concat([edits["a"], edits["b"]]), MID_MONTH)
    assert pooled.choose(both) is None
    unlearnt = rolling_forecasts(read_series(both, both.cutoff), None).year_ahead(-1, 3)
    assert unlearnt.low < unlearnt.last < unlearnt.high


def test_the_shipped_coefficients_recognise_a_real_source():
    timeline = read_timeline(shared("histories/postmarketos.parquet"), "2020-01-01")
    chosen = shipped().coefficients.index(shipped().choose(timeline))
    assert "postmarketos" in shipped().left_out[chosen]


@pytest.mark.parametrize("quantile", [0.5, 0.9])
def test_quantile_regression_agrees_with_linear_programming(quantile):
    random = np.random.default_rng(0)
    rows, weight = np.c_[np.ones(600), random.normal(size=600)], random.uniform(0.5, 2, 600)
    target = rows @ [1, -2] + random.exponential(size=600)
    exact = QuantileRegressor(quantile=quantile, alpha=0, fit_intercept=False).fit(rows, target, weight)
    np.testing.assert_allclose(fit_quantile(rows, target, weight, quantile, 1e-6), exact.coef_, atol=0.05)
