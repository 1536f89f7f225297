import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import lightgbm
import numpy as np
import pytest
from forecast_support import fitted, fitted_on_simulated, simulated
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from sklearn.tree import DecisionTreeRegressor
from support import ROOT

from wikicast.forecast.evaluation.repredict import repredictor
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.encoding import EncodedSamples, FeatureEncoder, bin_features, find_edges
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.models import boosters, trees
from wikicast.forecast.models import softplus as softplus_model
from wikicast.forecast.models.base import FOLDS, TrainingResult, cross_fit
from wikicast.forecast.models.batches import load_pool, save_batch, train_batch
from wikicast.forecast.models.forest import LEAF, BinnedForest
from wikicast.forecast.models.registry import MODELS, ModelKind
from wikicast.forecast.models.tree_kernels import draw_bag
from wikicast.io.storage import storable
from wikicast.runtime.fingerprint import fingerprint
from wikicast.stats.links import softplus
from wikicast.stats.trees import lightgbm_trees

SEEDS = st.integers(0, 2**32)


def inputs_of(bins):
    return EncodedSamples(bins, np.empty((0, bins.shape[1])), *np.zeros((2, bins.shape[1]), np.float32))


def walk(tree, codes):
    node = 0
    while tree.feature[node] != LEAF:
        node = int(tree.child[node]) + (codes[tree.feature[node]] > tree.cut[node])
    return tree.value[node]


@pytest.fixture(scope="module")
def matrix():
    return fitted_on_simulated().fit_.matrix


@given(SEEDS, st.integers(1, 9), st.integers(40, 200))
def test_a_tree_that_sees_every_feature_is_scikit_learns(seed, columns, node_size):
    rng = np.random.default_rng(seed)
    bins = rng.integers(0, 256, (columns, 1500), np.uint8)
    target = (bins[0] / 64 + rng.random(1500)).astype(np.float32)
    bag = draw_bag(1500, 700, seed)
    tree = trees.grow(bins, target, bag, trees.TreeParameters("strong", columns, 700, node_size, seed))
    peer = DecisionTreeRegressor(min_samples_split=node_size + 1, random_state=0).fit(
        bins.T[bag], target[bag]
    )
    found = tree.predict(inputs_of(bins))
    np.testing.assert_allclose(found[bag], peer.predict(bins.T[bag]), atol=1e-5)
    assert found.tolist() == [walk(tree, codes) for codes in bins.T]
    assert tree.is_valid(columns)


@pytest.mark.parametrize("columns", [9, 10, 99])
def test_cuts_that_peel_off_few_rows_give_scikit_learns_tree_at_any_depth(columns):
    """Such nodes take their histograms from their ancestors, up to a depth that the longest chain passes."""
    rng = np.random.default_rng(columns)
    kind = rng.integers(3 * columns, size=9000)
    bins = ((kind == np.arange(columns)[:, None]) ^ (np.arange(columns)[:, None] % 2)).astype(np.uint8)
    target = np.append(rng.uniform(5, 30, columns), np.zeros(2 * columns))[kind] + rng.random(9000)
    bag = draw_bag(9000, 6000, 0)
    tree = trees.grow(
        bins, target.astype(np.float32), bag, trees.TreeParameters("strong", columns, 6000, 1, 0)
    )
    peer = DecisionTreeRegressor(random_state=0).fit(bins.T[bag], target[bag])
    assert peer.get_depth() == columns
    assert tree.feature[tree.feature != LEAF].tolist() == peer.tree_.feature[peer.tree_.feature >= 0].tolist()
    np.testing.assert_allclose(tree.predict(inputs_of(bins)), peer.predict(bins.T), atol=1e-4)


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1), SEEDS)
def test_any_values_fall_in_the_bins_of_a_binary_search(known, seed):
    close = np.random.default_rng(seed).normal(7, 1e-4, 400)
    values = np.concatenate([known, close]).astype(np.float32)
    edges = find_edges(values[::2])
    assert (bin_features(values[None], np.arange(1), edges[None]) == np.searchsorted(edges, values)).all()


def test_prediction_across_blocks_of_rows():
    rng = np.random.default_rng(0)
    bins = rng.integers(0, 20, (5, 40_003), np.uint8)
    hyperparameters = trees.TreeParameters("weak", features_per_node=2, bag_size=900, node_size=30, seed=1)
    tree = trees.grow(bins, rng.random(40_003, np.float32), draw_bag(40_003, 900, 0), hyperparameters)
    assert tree.predict(inputs_of(bins))[::7].tolist() == [walk(tree, codes) for codes in bins.T[::7]]


@pytest.mark.parametrize("changed", [[], [0], [1, 3], [0, 1, 2, 3]])
def test_predicting_again_after_a_shuffle_is_predicting_afresh(changed):
    rng = np.random.default_rng(0)
    bins, parameters = rng.integers(0, 40, (4, 500), np.uint8), trees.TreeParameters("weak", 2, 300, 3, 0)
    forest = BinnedForest.mean(
        [
            trees.grow(bins, rng.random(500, np.float32), draw_bag(500, 300, seed), parameters)
            for seed in range(5)
        ]
    )
    shuffled = bins.copy()
    shuffled[changed] = bins[changed][:, rng.permutation(500)]
    predict = repredictor(forest, inputs_of(bins))
    found = predict(inputs_of(shuffled), np.isin(range(4), changed))
    assert found.tolist() == forest.predict(inputs_of(shuffled)).tolist()
    assert predict(inputs_of(bins), np.zeros(4, bool)).tolist() == forest.predict(inputs_of(bins)).tolist()


def test_bags_are_exact_even_and_without_replacement():
    draws = [draw_bag(20, 5, seed) for seed in range(4000)]
    assert all(len(bag) == len(set(bag)) == 5 for bag in draws)
    assert np.bincount(np.concatenate(draws)) / 4000 == pytest.approx(0.25, abs=0.03)


def test_the_published_distributions_of_hyperparameters():
    rng = np.random.default_rng(0)
    draws = [trees.draw_parameters(2_000_000, 175, rng) for _ in range(4000)]
    for strength, share, most in (("weak", 0.65, 10), ("medium", 0.25, 50), ("strong", 0.1, 175)):
        counts = [
            hyperparameters.features_per_node
            for hyperparameters in draws
            if hyperparameters.strength == strength
        ]
        assert len(counts) / 4000 == pytest.approx(share, abs=0.02)
        assert (min(counts), max(counts)) == pytest.approx((1, most), abs=most // 50)
    bags = np.array([hyperparameters.bag_size for hyperparameters in draws])
    nodes = np.array([hyperparameters.node_size for hyperparameters in draws]) / bags
    assert np.quantile(bags / 2_000_000, [0, 0.5, 1]) == pytest.approx([0.01, 0.255, 0.5], abs=0.01)
    assert np.quantile(nodes, [0, 0.5, 1]) == pytest.approx([0, 0.01, 0.02], abs=0.0005)


@given(SEEDS, st.sampled_from([1, 2, 256, 257, 5000]))
def test_bins_keep_order_and_lose_nothing_when_they_can(seed, distinct):
    values = np.random.default_rng(seed).permutation(np.arange(5000) % distinct).astype(np.float32) ** 2
    edges = find_edges(values)
    features = np.zeros((len(POSITION), 5000), np.float32)
    features[POSITION["age_days"]] = values
    samples = replace(
        draw_samples(fitted_on_simulated().timeline_, 0, 153), editors=np.arange(5000), features=features
    )
    codes = FeatureEncoder(("age_days",), edges[None], None).encode(samples).bins[0]
    assert (codes == np.searchsorted(edges, values)).all()
    assert len(set(codes)) == distinct if distinct <= 256 else len(set(codes)) > 120


def test_a_converted_booster_predicts_as_lightgbm_does():
    rng = np.random.default_rng(0)
    bins, used = rng.integers(0, 256, (6, 2000), np.uint8) // np.uint8(40), np.array([1, 3, 4])
    data = lightgbm.Dataset(bins[used].T.astype(float), bins[3] * (bins[1] > 0) + rng.random(2000))
    booster = lightgbm.train({"verbose": -1, "use_missing": False, "num_threads": 1}, data, 20)
    forest = boosters.as_forest(lightgbm_trees(booster), used)
    np.testing.assert_allclose(forest.predict(inputs_of(bins)), booster.predict(bins[used].T), atol=1e-4)
    assert forest.is_valid(6)


def test_softplus_regression_finds_scipys_minimum():
    rng = np.random.default_rng(0)
    terms, start, weight, ridge = (
        rng.normal(size=(4, 500)),
        rng.normal(size=500),
        rng.random(500),
        np.full(4, 3.0),
    )
    target = np.maximum(terms[0] - terms[2] + rng.normal(size=500), 0)

    def loss(b):
        return weight @ (np.logaddexp(0, start + b @ terms) - target) ** 2 + ridge @ b**2

    found = softplus_model.fit_softplus(terms, start, target, weight, ridge)
    assert found == pytest.approx(optimize.minimize(loss, np.zeros(4)).x, abs=0.005)


@pytest.mark.parametrize("kind", ["trees", "boosters", "smooth"])
def test_blend_holds_out_whole_editors(matrix, kind):
    before = next(train_batch(matrix, kind, range(1), 1)).held_out()
    unseen = ~np.isnan(before) if kind == "trees" else matrix.editor % FOLDS == 0
    assert not set(matrix.editor[unseen]) & set(matrix.editor[~unseen])
    after = next(train_batch(replace(matrix, target=matrix.target + unseen), kind, range(1), 1)).held_out()
    assert unseen.any() and (after[unseen] == before[unseen]).all()


def test_herring_holds_out_exactly_the_rows_outside_the_bag(tmp_path):
    matrix, pool, _ = fitted_on_simulated(method="herring").fit_
    save_batch(tmp_path / "first", pool[:4])
    save_batch(tmp_path / "second", pool[4:])
    for number, (member, load) in enumerate(load_pool([tmp_path / "first", tmp_path / "second"], matrix, 0)):
        assert member.name == f"trees {number}"
        bag = draw_bag(len(matrix), member.hyperparameters["bag_size"], member.hyperparameters["seed"])
        rest = np.setdiff1d(range(len(matrix)), bag)
        held_out = load()
        assert np.isnan(held_out[bag]).all()
        assert (held_out[rest] == member.predictor.predict(matrix)[rest].astype(np.float16)).all()


@pytest.mark.parametrize("shift", [-1.5, 1.5])
def test_softplus_regressions_follow_a_community_that_the_prior_misjudges(matrix, shift):
    matrix = replace(matrix, target=softplus(matrix.prior_logit + shift))
    held_out = softplus_model.train(matrix, np.random.default_rng(0)).held_out
    assert (
        np.abs(held_out - matrix.target).mean() < 0.35 * np.abs(matrix.prior_forecast - matrix.target).mean()
    )


@pytest.mark.parametrize("kind", ["trees", "boosters", "smooth"])
def test_editing_one_kind_of_member_retrains_no_other(kind, monkeypatch):
    def digests():
        fingerprint.cache_clear()
        train = ROOT / "workflow/scripts/forecast/train_batch.py"
        found = {name: fingerprint(train, f"forecast/models/{own.module}.py") for name, own in MODELS.items()}
        return found | {"matrix": fingerprint(train.with_name("build_matrix.py"))}

    before, read = digests(), Path.read_bytes
    edited = {"trees": ("trees", "tree_kernels")}.get(kind, (MODELS[kind].module,))
    monkeypatch.setattr(
        Path,
        "read_bytes",
        lambda path: read(path) + b"#" * (path.parent.name == "models" and path.stem in edited),
    )
    after = digests()
    fingerprint.cache_clear()
    assert [name for name in before if before[name] != after[name]] == [kind]


@storable("tests.Constant")
class Constant:
    uses_bins = False
    value: float

    @classmethod
    def mean(cls, models):
        return cls(float(np.mean([model.value for model in models])))

    def predict(self, inputs):
        return np.full(len(inputs), self.value)

    def is_valid(self, binned_features):
        return True


@pytest.mark.slow
def test_a_new_kind_of_model_takes_one_module_and_one_line(monkeypatch, tmp_path):
    def train(matrix, rng):
        rows = np.arange(len(matrix))
        return TrainingResult(*cross_fit(matrix, rows, lambda part: Constant(matrix.target[part].mean())), {})

    monkeypatch.setitem(sys.modules, "wikicast.forecast.models.constant", SimpleNamespace(train=train))
    monkeypatch.setitem(MODELS, "constant", ModelKind("constant", "Constants", count=1))
    forecaster = fitted(*simulated(), weights="equal", trees=0, boosters=0, smooth_models=0)
    assert forecaster.settings.forecast.member_batches() == ["constant/0-0"]
    forecaster.save(tmp_path / "model")
    _, constant = ForecastModel.load(tmp_path / "model").ensemble.members
    assert constant.predictor.value == pytest.approx(forecaster.fit_.matrix.target.mean(), rel=0.05)
