from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from forecast_support import (
    CUTOFF,
    DAY,
    edits_at,
    fitted,
    fitted_on_simulated,
    simulated,
    with_another_future,
)
from history.servers import Server
from support import shared

from wikicast import Forecaster
from wikicast.errors import WikicastError
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.sample_index import SampleIndex
from wikicast.forecast.features.samples import draw_samples, sample_source
from wikicast.forecast.herring.bias_correction import fit_correction
from wikicast.forecast.outputs import write_forecast
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.editors import choose_editors

pytestmark = pytest.mark.slow
WAYS = {"blend": {}, "no prior": {"prior": "none"}, "herring": {"method": "herring"}}


def assert_sensible(table):
    assert list(table) == ["user", "edits", "p_active", "edits_low", "edits_high", "mean_edits", "p_drop"]
    assert len(table) and np.isfinite(table.drop(columns="user")).all(axis=None)
    rules = "0 <= edits_low <= edits <= edits_high and 0 < p_active < 1 and mean_edits >= edits"
    assert table.eval(rules).all() and (table["mean_edits"] >= table["p_active"] - 1e-4).all()


@pytest.mark.parametrize("way", WAYS)
def test_the_future_and_row_order_change_nothing_but_the_seed_does(way):
    edits, blocks = simulated()
    expected = fitted_on_simulated(**WAYS[way]).predict()
    assert_sensible(expected)
    deleted = edits[edits["timestamp"] < CUTOFF], blocks[blocks["start"] < CUTOFF]
    assert fitted(*deleted, **WAYS[way]).predict().equals(expected)
    assert fitted(*with_another_future(edits, blocks), **WAYS[way]).predict().equals(expected)
    assert not fitted(edits, blocks, seed=1, **WAYS[way]).predict().equals(expected)


@pytest.mark.parametrize("way", ["blend", "herring"])
def test_names_change_nothing_even_where_editors_began_on_the_same_day(way):
    edits, blocks = simulated()
    edits = edits[~edits["is_anonymous"] & ~edits["is_bot"]].drop(columns="revision_id")
    edits = edits.assign(timestamp=edits["timestamp"].dt.floor("7D"))
    names = np.union1d(edits["user"].dropna(), blocks["user"])
    other = dict(zip(names, np.random.default_rng(0).permutation(names), strict=True))
    renamed = (table.assign(user=table["user"].map(other)) for table in (edits, blocks))
    before, after = (fitted(*tables, backtests=1, **WAYS[way]) for tables in ((edits, blocks), renamed))
    expected = before.predict().assign(user=lambda table: table["user"].map(other))
    assert after.predict().set_index("user").sort_index().equals(expected.set_index("user").sort_index())
    assert after.metrics() == before.metrics()


def test_a_tree_depends_only_on_the_seed_and_its_number():
    few, many = (fitted_on_simulated(method="herring", **more).fit_.pool for more in ({}, {"trees": 60}))
    for one, other in zip(few, many[:6], strict=True):
        np.testing.assert_array_equal(one.held_out(), other.held_out())


def test_only_surviving_trees_are_kept_and_equal_weights_keep_all():
    solved = fitted_on_simulated(method="herring", trees=60).fit_.model.ensemble
    assert 1 < len(solved.members) < 40 and solved.weights.min() > 1e-10
    matrix, pool, model = fitted(*simulated(), method="herring", trees=60, weights="equal").fit_
    mean = np.mean([member.predictor.predict(matrix) for member, _ in pool], axis=0)
    np.testing.assert_allclose(model.ensemble.log_edits(matrix), mean, atol=1e-5)


@pytest.mark.parametrize("per_job", [1, 3, 8, 1000])
def test_batches_of_offsets_cover_every_fit_and_never_overlap(per_job):
    plan, drawn = ForecastSettings(offsets=20, offsets_per_job=per_job, horizon_days=100), {}
    for shift in (0, *plan.backtest_shifts()):
        ends = {batch: list(map(int, batch.split("-"))) for batch in plan.lag_batches(shift)}
        batches = {batch: range(first, last + 1, 30) for batch, (first, last) in ends.items()}
        assert set(plan.lags(shift)) <= set().union(*batches.values())
        assert all(
            len(lags) <= min(per_job, 20) and set(lags) & set(plan.lags(shift)) for lags in batches.values()
        )
        drawn |= batches
    assert sum(map(len, drawn.values())) == len(set().union(*drawn.values()))


def test_a_backtest_is_the_forecast_that_would_have_been_made():
    edits, blocks = simulated()
    edits = edits.assign(timestamp=edits["timestamp"].dt.floor("7D"))  # many editors then begin together
    backtest = fitted(edits, blocks, backtests=1).metrics()["backtest"]
    assert fitted(edits, blocks, CUTOFF - 180 * DAY, backtests=0).metrics()["forecast"] == backtest
    assert backtest["cutoffs"] == ["2023-12-04"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"horizon": 30}, "unknown key 'horizon'; the nearest valid key is 'horizon_days'"),
        ({"offsets": 0}, "offsets: input should be greater than or equal to 1, not 0"),
        ({"method": "herring", "trees": 0}, "with no prior and no member"),
        ({"prior": "none", "trees": 0, "smooth_models": 0}, "with no prior and no member"),
        ({"cutoff": "soon"}, "cutoff: 'soon' is not a date"),
    ],
)
def test_keywords_are_checked_as_the_config_is(keywords, message):
    with pytest.raises(WikicastError, match=f"^Forecaster: {message}"):
        Forecaster(**keywords)


def test_a_forecaster_fetches_a_url_once_and_checks_it_as_the_config_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edits = edits_at(steady=[CUTOFF - days * DAY for days in range(1, 61)])
    with Server(lambda request: (200, {}, edits.to_csv(index=False).encode())) as server:
        for _ in range(2):
            assert fitted(f"{server.url}/edits.csv").predict().equals(fitted(edits).predict())
        with pytest.raises(WikicastError, match="must know whom to reach"):
            fitted(f"{server.url}/api.php")
        with pytest.raises(WikicastError, match="holds a password"):
            fitted(f"{server.url.replace('//', '//me:secret@')}/edits.csv")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        ({}, {"trees": 200, "smooth": 4}),
        ({"trees": 3, "boosters": 1}, {"trees": 3, "boosters": 1, "smooth": 4}),
        ({"trees": 0, "smooth_models": 0}, {}),
        ({"method": "herring", "boosters": 1}, {"trees": 200}),
    ],
)
def test_a_method_has_its_own_members_and_those_asked_for(settings, kinds):
    edits = edits_at(**{str(step): [CUTOFF - days * DAY for days in range(1, 500, step)] for step in (2, 90)})
    forecaster = Forecaster(offsets=2, **settings).fit(edits)
    assert Counter(member.kind for member, _ in forecaster.fit_.pool) == kinds
    assert_sensible(forecaster.predict())


def test_a_forecaster_that_was_not_fitted_says_so():
    with pytest.raises(WikicastError, match="call fit"):
        Forecaster().predict()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "history",
    [
        {"alone": [200, 1]},
        {"a": [400, 1], "b": [400]},
        {name: range(1, 500, 7) for name in "abcdefghijkl"},
        {"last": [1]} | {f"once{days}": [days] for days in range(160, 400, 3)},
    ],
    ids=["one sample", "two editors", "nobody leaves", "nobody stays"],
)
def test_tiny_and_degenerate_communities(way, history):
    edits = edits_at(**{user: [CUTOFF - days * DAY for days in ago] for user, ago in history.items()})
    forecaster = fitted(edits, outages=[CUTOFF - 100 * DAY], **WAYS[way])  # the long silences are real
    table = forecaster.predict()
    assert_sensible(table)
    assert table["edits"].max() < 60
    assert np.isfinite(forecaster.importance()["importance"]).all()


def test_a_young_wiki_is_forecast_by_the_prior_and_refused_without_it():
    edits = edits_at(steady=[CUTOFF - days * DAY for days in range(1, 61)], gone=[CUTOFF - 55 * DAY])
    steady, gone = fitted(edits).predict().itertuples()
    assert 20 < steady.edits < 300 and steady.p_active > 0.9
    assert gone.edits < 1 and gone.p_active < 0.3
    with pytest.raises(WikicastError, match=r"covers 60 days .* more than 153"):
        fitted(edits, method="herring")


def test_a_longer_horizon_expects_more():
    tables = [fitted(*simulated(), horizon_days=days).predict() for days in (1, 30, 365)]
    for table in tables:
        assert_sensible(table)
    for column in ("p_active", "mean_edits"):
        totals = [table[column].sum() for table in tables]
        assert totals == sorted(totals)


@pytest.mark.parametrize(("name", "cutoff"), [("wikia_cocktails", "2012-06-01"), ("supertux", "2008-06-01")])
def test_small_real_communities_beat_the_best_constant(name, cutoff):
    edits = pd.read_parquet(shared(f"histories/{name}.parquet"))
    table = fitted(edits, cutoff=cutoff, offsets=32, trees=30, prior="none").predict()
    assert_sensible(table)
    days = (edits["timestamp"] - pd.Timestamp(cutoff, tz="UTC")) / DAY
    counts = edits.loc[days.between(0, 153), "user"].value_counts()
    actual = np.log1p(counts.reindex(table["user"], fill_value=0).to_numpy())
    assert np.mean((np.log1p(table["edits"]) - actual) ** 2) < actual.var()


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
def test_bias_correction_finds_the_share_of_quitters(share):
    timeline, draw = fitted_on_simulated().timeline_, sample_source(153)
    index = SampleIndex.count([timeline], (153, 183, 213), draw)
    offsets = [draw_samples(timeline, lag, 153) for lag in index.lags]
    features, future = (np.hstack([getattr(own, name) for own in offsets]) for name in ("features", "future"))
    probability = np.where(future == 0, share / np.sum(future == 0), (1 - share) / np.sum(future > 0))
    wanted = features[:, np.random.default_rng(0).choice(len(future), 3000, p=probability)]
    for setting in (share, "auto"):
        correction = fit_correction(timeline, index, draw, wanted, setting, np.random.default_rng(0))
        assert correction.chosen == pytest.approx(share, abs=0.04)
        *_, chosen = correction.ratios["total edits"].values()
        assert chosen == pytest.approx(np.ones(len(chosen)), abs=0.2)
    matrix = fitted_on_simulated(method="herring").fit_.matrix
    assert matrix.correction is None and len(matrix) == len(future)


def test_bias_correction_decides_what_is_trained_on():
    matrix = fitted(*simulated(), method="herring", quitter_share=0.3).fit_.matrix
    assert np.mean(matrix.future == 0) == pytest.approx(0.3, abs=0.01) and matrix.correction.chosen == 0.3


def test_importance_is_the_rise_in_out_of_bag_error():
    forecaster = fitted_on_simulated(method="herring")
    (matrix, pool, model), table = forecaster.fit_, forecaster.importance()
    assert (table["feature"] == "").sum() == 19 and len(table) == 19 + 175
    best = table[table["feature"] != ""].iloc[0]
    rng = np.random.default_rng(0)
    rng.permutation(len(matrix))
    bins, row = matrix.bins.copy(), model.ensemble.encoder.columns.index(best["feature"])
    bins[row] = bins[row, rng.permutation(len(matrix))]
    rises = []
    for member in model.ensemble.members:
        rest = ~np.isnan(pool[int(member.name.split()[1])].held_out())
        before, after = (
            np.mean((member.predictor.predict(inputs) - matrix.target)[rest] ** 2)
            for inputs in (matrix, replace(matrix, bins=bins))
        )
        rises.append(after - before)
    assert best["importance"] == pytest.approx(np.mean(rises), rel=1e-3)


def test_a_list_of_editors_narrows_the_rows_and_changes_none(tmp_path):
    everyone = fitted_on_simulated().predict()
    first, second = everyone["user"][:2]
    (tmp_path / "list.txt").write_text(
        f"User:{first.replace(' ', '_').upper()}\n\n{second}\nNobody\n{second}\n"
    )
    table = fitted(*simulated(), editors=tmp_path / "list.txt").predict()
    assert table.equals(everyone[:2])
    write_forecast(tmp_path / "submission.csv", table)
    assert pd.read_csv(tmp_path / "submission.csv").to_dict("list") == {
        "user_id": [first, second, "Nobody"],
        "solution": [*table["edits"], 0],
    }
    with pytest.raises(WikicastError, match="nobody on this list"):
        fitted(*simulated(), editors=["Nobody"]).predict()


def test_names_that_differ_in_case_are_different_people():
    names = np.array(["Ab", "AB", "007", "7"], object)
    assert choose_editors(names, np.arange(4), ["AB", "7"]).rows.tolist() == [1, 3]
    with pytest.raises(WikicastError, match="could be 'Ab' or 'AB'"):
        choose_editors(names, np.arange(4), ["ab"])


def test_names_are_safe_in_csv_exact_in_parquet_and_replaced_on_request(tmp_path):
    table = fitted_on_simulated().predict()[:2].assign(user=["=1+1", "NA"])
    write_forecast(tmp_path / "plain.csv", table)
    assert pd.read_csv(tmp_path / "plain.csv", keep_default_na=False)["user"].tolist() == ["'=1+1", "NA"]
    table = fitted_on_simulated(pseudonyms=True).predict()[:2].assign(user=["=1+1", "NA"])
    write_forecast(tmp_path / "shared.csv", table)
    write_forecast(tmp_path / "key.parquet", table)
    key = pd.read_parquet(tmp_path / "key.parquet")
    assert key["user"].tolist() == ["=1+1", "NA"]
    assert (
        pd.read_csv(tmp_path / "shared.csv")["user"].tolist()
        == key["pseudonym"].tolist()
        == ["Person 1", "Person 2"]
    )


def test_max_samples_thins_evenly():
    whole = fitted_on_simulated(method="herring").fit_.matrix
    thin = fitted(*simulated(), method="herring", max_samples=200).fit_.matrix
    assert len(thin) == 200 < len(whole)
    assert np.mean(thin.future == 0) == pytest.approx(np.mean(whole.future == 0), abs=0.07)
    assert set(thin.encoder.columns) <= set(list(POSITION)[:175])
