from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, Fit, edits_at, simulated, with_another_future
from support import shared

from wikicast.errors import WikicastError
from wikicast.forecast.evaluate.importance import permutation_importance
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.matrix import build_matrix, refuse_too_short
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.outputs import forecast_table, write_forecast
from wikicast.forecast.timeline.editors import choose_editors

WAYS = {"blend": {}, "no prior": {"prior": "none"}, "herring": {"method": "herring"}}


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    return {
        way: Fit(tmp_path_factory.mktemp("fit"), *simulated(), **settings) for way, settings in WAYS.items()
    }


def assert_sensible(table):
    assert list(table) == ["user", "edits", "p_active", "edits_low", "edits_high", "mean_edits"]
    assert len(table) and np.isfinite(table.drop(columns="user")).all(axis=None)
    rules = "0 <= edits_low <= edits <= edits_high and 0 < p_active < 1 and mean_edits >= edits"
    assert table.eval(rules).all() and (table["mean_edits"] >= table["p_active"] - 1e-4).all()


@pytest.mark.parametrize("way", WAYS)
def test_the_future_row_order_and_batches_change_nothing_but_the_seed_does(tmp_path, fits, way):
    edits, blocks = simulated()
    expected = fits[way].table
    assert_sensible(expected)
    deleted = edits[edits["timestamp"] < CUTOFF], blocks[blocks["start"] < CUTOFF]
    assert Fit(tmp_path, *deleted, **WAYS[way]).table.equals(expected)
    assert Fit(tmp_path, *with_another_future(edits, blocks), trees_per_job=1, **WAYS[way]).table.equals(
        expected
    )
    assert not Fit(tmp_path, edits, blocks, seed=1, **WAYS[way]).table.equals(expected)


def test_a_tree_depends_only_on_the_seed_and_its_number(tmp_path, fits):
    more = Fit(tmp_path, *simulated(), method="herring", trees=9, trees_per_job=4).pool
    for number in range(6):
        np.testing.assert_array_equal(more.held_out(number), fits["herring"].pool.held_out(number))


def test_only_surviving_trees_are_kept_and_equal_weights_keep_all(tmp_path):
    solved = Fit(tmp_path, *simulated(), method="herring", trees=60)
    assert 1 < len(solved.ensemble.members) < 40 and solved.ensemble.weights.min() > 1e-10
    equal = Fit(tmp_path, *simulated(), method="herring", trees=60, weights="equal")
    mean = np.mean([member.predictor.predict(equal.matrix) for member in equal.pool.members], axis=0)
    np.testing.assert_allclose(equal.ensemble.log_edits(equal.matrix), mean, atol=1e-5)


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
def test_tiny_and_degenerate_communities(tmp_path, way, history):
    edits = edits_at(**{user: [CUTOFF - days * DAY for days in ago] for user, ago in history.items()})
    fit = Fit(tmp_path, edits, **WAYS[way])
    assert_sensible(fit.table)
    assert fit.table["edits"].max() < 60
    assert np.isfinite(permutation_importance(fit.ensemble, fit.matrix, fit.pool, 0)["importance"]).all()


def test_a_young_wiki_is_forecast_by_the_prior_and_refused_without_it(tmp_path):
    edits = edits_at(steady=[CUTOFF - days * DAY for days in range(1, 61)], gone=[CUTOFF - 55 * DAY])
    steady, gone = Fit(tmp_path, edits).table.itertuples()
    assert 20 < steady.edits < 300 and steady.p_active > 0.9
    assert gone.edits < 1 and gone.p_active < 0.3
    offset = tmp_path / "153"
    matrix = build_matrix([offset], None, method="herring", max_samples=100, seed=0)
    with pytest.raises(WikicastError, match=r"covers 60 days .* more than 153"):
        refuse_too_short("wiki", matrix, Samples.load(offset))


def test_a_longer_horizon_expects_more(tmp_path):
    tables = [Fit(tmp_path, *simulated(), horizon_days=days).table for days in (1, 30, 365)]
    for table in tables:
        assert_sensible(table)
    for column in ("p_active", "mean_edits"):
        totals = [table[column].sum() for table in tables]
        assert totals == sorted(totals)


@pytest.mark.parametrize(("name", "cutoff"), [("wikia_cocktails", "2012-06-01"), ("supertux", "2008-06-01")])
def test_small_real_communities_beat_the_best_constant(tmp_path, name, cutoff):
    edits = pd.read_parquet(shared(f"histories/{name}.parquet"))
    table = Fit(tmp_path, edits, cutoff=cutoff, offsets=32, trees=30, prior="none").table
    assert_sensible(table)
    days = (edits["timestamp"] - pd.Timestamp(cutoff, tz="UTC")) / DAY
    counts = edits.loc[days.between(0, 153), "user"].value_counts()
    actual = np.log1p(counts.reindex(table["user"], fill_value=0).to_numpy())
    assert np.mean((np.log1p(table["edits"]) - actual) ** 2) < actual.var()


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
def test_bias_correction_sets_or_finds_the_share_of_quitters(fits, share):
    offsets = list(map(Samples.load, fits["herring"].offsets))
    features, future = (
        np.hstack([getattr(samples, name) for samples in offsets]) for name in ("features", "future")
    )
    chance = np.where(future == 0, share / np.sum(future == 0), (1 - share) / np.sum(future > 0))
    wanted = features[:, np.random.default_rng(0).choice(len(future), 3000, p=chance)]
    for setting in (share, "auto"):
        options = {"method": "herring", "max_samples": 10**6, "seed": 0}
        matrix = build_matrix(fits["herring"].offsets, None, quitter_share=setting, wanted=wanted, **options)
        assert np.mean(matrix.future == 0) == pytest.approx(share, abs=0.04)
        *_, chosen = matrix.correction["ratios"]["total edits"].values()
        assert chosen == pytest.approx(np.ones(len(chosen)), abs=0.2)
    assert fits["herring"].matrix.correction is None and len(fits["herring"].matrix) == len(future)


def test_importance_is_the_rise_in_out_of_bag_error(fits):
    fit = fits["herring"]
    table = permutation_importance(fit.ensemble, fit.matrix, fit.pool, seed=5)
    assert (table["feature"] == "").sum() == 19 and len(table) == 19 + 175
    best = table[table["feature"] != ""].iloc[0]
    rng = np.random.default_rng(5)
    rng.permutation(len(fit.matrix))
    bins, row = fit.matrix.bins.copy(), fit.ensemble.encoder.columns.index(best["feature"])
    bins[row] = bins[row, rng.permutation(len(fit.matrix))]
    rises = []
    for member in fit.ensemble.members:
        rest = ~np.isnan(fit.pool.held_out(int(member.name.split()[1])))
        before, after = (
            np.mean((member.predictor.predict(inputs) - fit.matrix.target)[rest] ** 2)
            for inputs in (fit.matrix, replace(fit.matrix, bins=bins))
        )
        rises.append(after - before)
    assert best["importance"] == pytest.approx(np.mean(rises), rel=1e-3)


def test_a_list_of_editors_narrows_the_rows_and_changes_none(tmp_path, fits):
    fit = fits["blend"]
    first, second = fit.table["user"][:2]
    (tmp_path / "list.txt").write_text(
        f"User:{first.replace(' ', '_').upper()}\n\n{second}\nNobody\n{second}\n"
    )
    table = forecast_table(fit.ensemble, fit.samples, fit.timeline.names(), str(tmp_path / "list.txt"))
    assert table.equals(fit.table[:2])
    write_forecast(tmp_path / "submission.csv", table)
    assert pd.read_csv(tmp_path / "submission.csv").to_dict("list") == {
        "user_id": [first, second, "Nobody"],
        "solution": [*table["edits"], 0],
    }
    with pytest.raises(WikicastError, match="nobody on this list"):
        forecast_table(fit.ensemble, fit.samples, fit.timeline.names(), ["Nobody"])


def test_names_that_differ_in_case_are_different_people():
    names = np.array(["Ab", "AB", "007", "7"], object)
    assert choose_editors(names, np.arange(4), ["AB", "7"]).rows.tolist() == [1, 3]
    with pytest.raises(WikicastError, match="could be 'Ab' or 'AB'"):
        choose_editors(names, np.arange(4), ["ab"])


def test_names_are_safe_in_csv_exact_in_parquet_and_replaced_on_request(tmp_path, fits):
    table = fits["blend"].table[:2].assign(user=["=1+1", "NA"])
    write_forecast(tmp_path / "plain.csv", table)
    assert pd.read_csv(tmp_path / "plain.csv", keep_default_na=False)["user"].tolist() == ["'=1+1", "NA"]
    write_forecast(tmp_path / "shared.csv", table, anonymous=True)
    write_forecast(tmp_path / "key.parquet", table, anonymous=True)
    key = pd.read_parquet(tmp_path / "key.parquet")
    assert key["user"].tolist() == ["=1+1", "NA"]
    assert (
        pd.read_csv(tmp_path / "shared.csv")["user"].tolist()
        == key["pseudonym"].tolist()
        == ["Person 1", "Person 2"]
    )


def test_max_samples_thins_evenly(fits):
    whole = fits["herring"].matrix
    thin = build_matrix(fits["herring"].offsets, None, method="herring", max_samples=200, seed=0)
    assert len(thin) == 200 < len(whole)
    assert np.mean(thin.future == 0) == pytest.approx(np.mean(whole.future == 0), abs=0.07)
    assert set(thin.columns) <= set(list(POSITION)[:175])
