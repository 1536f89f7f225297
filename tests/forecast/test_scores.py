import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import nbinom
from sklearn.metrics import roc_auc_score, root_mean_squared_log_error

from wikicast.forecast.contact_lists.lists import LIST_COLUMNS
from wikicast.forecast.ensemble.calibration import fit_calibration
from wikicast.forecast.ensemble.probabilities import (
    negative_binomial_cdf,
    negative_binomial_quantile,
    predictive_distribution,
)
from wikicast.forecast.evaluation import metrics
from wikicast.forecast.features.log_features import LOG_FEATURES


@given(st.integers(0, 2**32))
def test_resampled_statistics_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    edits, actual, draws = rng.integers(0, 4, (3, 80))
    expected = root_mean_squared_log_error(actual, edits, sample_weight=draws)
    assert metrics.rmsle(edits, actual)(draws) == pytest.approx(expected)
    assert metrics.auc(edits, actual > 0)(draws) == pytest.approx(
        roc_auc_score(actual > 0, edits, sample_weight=draws)
    )


@given(st.integers(0, 2**32))
def test_the_negative_binomial_is_scipys(seed):
    rng = np.random.default_rng(seed)
    level, mean, shape = rng.random(200), np.exp(rng.uniform(-8, 12, 200)), np.exp(rng.uniform(-4, 6, 200))
    success = shape / (shape + mean)
    count = negative_binomial_quantile(level, shape, success)
    assert count.tolist() == nbinom.ppf(level, shape, success).tolist()
    assert negative_binomial_cdf(count - 1, shape, success) == pytest.approx(
        nbinom.cdf(count - 1, shape, success)
    )


def test_calibration_recovers_a_known_distribution():
    rng = np.random.default_rng(0)
    level = rng.exponential(0.8, 30_000).clip(0, 5)
    probability, mean = 1 / (1 + np.exp(0.5 - np.log(level + 0.01) - level)), np.exp(1 + level)
    future = (rng.random(len(level)) < probability) * (1 + rng.negative_binomial(0.7, 0.7 / (0.7 + mean)))
    log_features = np.zeros((len(LOG_FEATURES), len(level)))
    coefficients = fit_calibration(level, log_features, future, np.ones(len(level)))
    found = pd.DataFrame(
        predictive_distribution(coefficients, level, log_features, np.zeros(len(level)), 153)
    )
    assert found["p_regular"].sum() == pytest.approx((future >= 5).sum(), rel=0.02)
    assert found["p_active"].to_numpy() == pytest.approx(probability, abs=0.02)
    assert found["mean_edits"].sum() == pytest.approx(future.sum(), rel=0.02)
    busy = (level > 2.5, (level > 1) & (level < 1.5))
    for rows in busy:
        assert pd.Series(future).between(found["edits_low"], found["edits_high"])[
            rows
        ].mean() == pytest.approx(0.81, abs=0.03)


def scored(cutoff, forecast_noise, lightgbm_noise=0.5):
    rng = np.random.default_rng(0)
    actual = rng.poisson(2, 300)
    edits, lightgbm = (
        np.abs(actual + noise * rng.normal(size=300)) for noise in (forecast_noise, lightgbm_noise)
    )
    columns = {"actual": actual, "edits": edits, "lightgbm": lightgbm, "persistence": rng.poisson(2, 300)}
    fixed = {"cutoff": cutoff, "p_active": 0.8, "edits_low": 1, "edits_high": 3, "mean_edits": 2.0}
    fixed |= dict.fromkeys(LIST_COLUMNS, False) | {"list": "", "quiet_days": 1.0, "edits_last_horizon": 2}
    return pd.DataFrame(columns | fixed | {"editor": range(300), "group": ["core", "newcomers"] * 150})


def measured(forecast, backtests, seed):
    by_cutoff = (
        {cutoff: metrics.score_cutoff(table, 153) for cutoff, table in rows.groupby("cutoff", sort=False)}
        if len(rows)
        else {}
        for rows in (forecast, backtests)
    )
    scores = (metrics.score_cutoffs(tables, seed) for tables in by_cutoff)
    return {
        name: own and own.model_dump() for name, own in zip(("forecast", "backtest"), scores, strict=True)
    }


def test_misses_in_opposite_directions_do_not_cancel():
    over, under = (scored(cutoff, 1).assign(actual=actual) for cutoff, actual in (("2019", 1), ("2018", 3)))
    found = measured(pd.DataFrame(), pd.concat([over, under]), 0)["backtest"]
    assert [found["calibration"][f"{kind}_edits"] for kind in ("expected", "actual", "missed")] == [
        1200,
        1200,
        600,
    ]
    assert [part["calibration"]["missed_edits"] for part in found["by_cutoff"].values()] == [300, 300]


def test_a_winning_baseline_is_named_first():
    found = measured(scored("2020", 1), scored("2019", 0.1), 0)
    assert found["forecast"]["baseline_wins"] == ["lightgbm"]
    assert found["forecast"]["verdict"].startswith("A baseline wins: the forecast lost to a tuned LightGBM")
    assert found["backtest"]["baseline_wins"] == [] and "wins" not in found["backtest"]["verdict"]
    assert list(found["backtest"]["groups"]) == ["newcomers", "core"]
    assert found["backtest"]["calibration"]["interval_coverage"] == pytest.approx(
        scored("", 0)["actual"].between(1, 3).mean(), abs=1e-4
    )


def test_repeating_the_same_editors_does_not_narrow_the_interval():
    once, thrice = (measured(pd.DataFrame(), pd.concat([scored("2019", 1)] * times), 0) for times in (1, 3))
    assert once["forecast"] is None
    assert once["backtest"]["rmsle"] == thrice["backtest"]["rmsle"]
    error = once["backtest"]["rmsle"]["forecast"]
    assert error["low"] < error["value"] < error["high"]


def test_resampling_a_part_of_many_editors_gives_the_interval_of_all(monkeypatch):
    rng = np.random.default_rng(0)
    rows = pd.concat([scored("2019", 1)] * 20).assign(editor=range(6000), fit=0, p_active=rng.random(6000))
    everyone = metrics.score_table(rows, 0)
    monkeypatch.setattr(metrics, "MAX_RESAMPLED_EDITORS", 1000)
    part = metrics.score_table(rows, 0)
    for found, expected in [(part.rmsle, everyone.rmsle), (part.auc, everyone.auc)]:
        found, expected = found["forecast"], expected["forecast"]
        assert found.value == expected.value and found.low < found.value < found.high
        assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.2)


def test_methods_are_compared_on_the_same_rows():
    early = scored("2018", 1, np.nan)
    assert measured(pd.DataFrame(), pd.concat([scored("2019", 1), early]), 0)["backtest"]["cutoffs"] == [
        "2019"
    ]
    assert list(measured(pd.DataFrame(), early, 0)["backtest"]["rmsle"]) == [
        "forecast",
        "persistence",
    ]
