"""The splits, the pool, the search, both stackings, selection and the decision."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from support import ROOT
from tagging_support import PAPER, matrix, split

from wikicast.errors import WikicastError
from wikicast.stats.logistic import fit_logistic
from wikicast.tagging.cross_validation import holdout
from wikicast.tagging.ensemble import boosting
from wikicast.tagging.ensemble.decision import BestExpectedF1, fit_decision
from wikicast.tagging.ensemble.selection import select_in_rounds, select_members
from wikicast.tagging.evaluation import metrics
from wikicast.tagging.matrices import lookup
from wikicast.tagging.models.base import Hyperparameter, get_learner
from wikicast.tagging.models.forest import Forest
from wikicast.tagging.models.member import train_member
from wikicast.tagging.models.registry import LEARNERS
from wikicast.tagging.plan import TOPIC_MODELS, DecisionPlan, EstimatorSpec, Transformation
from wikicast.tagging.planning import make_plan
from wikicast.tagging.puurula_read import voting
from wikicast.tagging.puurula_read.search import gaussian_search
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.settings import TaggingSettings


def pool(settings, seed):
    return make_plan(settings, seed).members


@pytest.mark.slow
def test_the_published_splits_are_in_order_only_for_time():
    labels = [["a"]] * 68857
    ordered, shuffled = (split(labels, folds=None, time_ordered=order) for order in (True, False))
    assert ordered.folds[0][0].tolist() == list(range(58857))
    assert [(fold[0], len(fold)) for fold in ordered.development] == [
        (58857 + 1000 * at, 1000) for at in range(5)
    ]
    assert ordered.heldout.tolist() == list(range(63857, 68857))
    assert 30000 < shuffled.heldout.mean() < 39000
    assert sorted(np.concatenate([*shuffled.folds[0], *shuffled.development])) == list(range(68857))


def test_too_many_labels_are_refused(monkeypatch):
    monkeypatch.setattr(holdout, "MAX_LABELS", 2)
    with pytest.raises(WikicastError, match="3 different labels, past the limit of 2"):
        split([["a", "b"], ["c"]], folds=2)


@pytest.mark.parametrize("folds", [None, 3])
def test_no_held_out_score_comes_from_a_model_that_saw_the_document(folds):
    """Each document has a word of its own and a random label, which only a leak could reveal."""
    labels = [[str(label)] for label in np.random.default_rng(0).integers(4, size=600)]
    splits, counts = split(labels, folds=folds), matrix(np.eye(600))
    member, predictions = train_member(
        EstimatorSpec("words", "l2-svm", Transformation("relevance")), counts, splits
    )
    assert lookup(splits.truth[splits.heldout], predictions.heldout.labels[:, :1]).mean() < 0.35
    assert lookup(splits.truth, member.rank(counts).labels[:, :1]).mean() > 0.99


def test_exclusive_subsets_share_no_document():
    splits, counts = split([["a"]] * 100, folds=None), matrix(np.eye(100))
    specs = [
        EstimatorSpec("words", "bayes", Transformation("direct"), subset=(at, 3), number=at)
        for at in range(3)
    ]
    members = [train_member(spec, counts, splits)[0] for spec in specs]
    seen = [member.classifier.groups[0].scorer.model.weights.nonzero()[0] for member in members]
    assert sorted(np.concatenate(seen)) == splits.folds[0][0].tolist()


@pytest.mark.parametrize("method", ["stack", "puurula-read"])
def test_a_larger_pool_starts_with_the_smaller_one(method):
    small, large = (pool(TaggingSettings(method=method, classifiers=size), 3) for size in (30, 220))
    assert list(large.items())[:30] == list(small.items())
    drawn = [spec for spec in large.values() if spec.randomized]
    assert len(drawn) > 90
    assert all(0.05 <= share <= 0.8 for spec in drawn for share in (spec.feature_share, spec.document_share))


def test_the_default_published_pool_has_every_feature_set_and_learner():
    settings = TaggingSettings(method="puurula-read")
    assert set(make_plan(settings, 0).vectorizers) == {"words", "pairs", *TOPIC_MODELS}
    scorers = {name for name in LEARNERS if not get_learner(name).ranks}
    assert {spec.learner for spec in pool(settings, 0).values()} == scorers - {
        "network",
        "neighbours",
    }


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"topic_sweeps": 5, "folds": 2, "explain": True}, []),
        ({"top_share": 0.4}, ["deciding"]),
        ({"size_penalty": 0.01}, ["combining"]),
        ({"classifiers": 4}, ["vectorizers", "members"]),
        ({"search_batch": 2}, ["members"]),
        ({"refit": False}, ["splits"]),
    ],
)
def test_a_setting_reaches_only_the_stages_that_it_affects(change, stages):
    before, after = (make_plan(TaggingSettings(**PAPER | own), 0)._asdict() for own in ({}, change))
    assert [stage for stage in before if before[stage] != after[stage]] == stages


@pytest.mark.slow
def test_the_registry_is_light_and_knows_every_learner_of_every_pool():
    """The Snakefile reads the registry and the plans, at every start."""
    code = "import sys, wikicast.tagging.planning, wikicast.tagging.models.registry; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "scipy", "sklearn"} & set(imported.split())
    specs = [
        *pool(TaggingSettings(classifiers=40, embeddings="any"), 0).values(),
        *pool(TaggingSettings(method="puurula-read", classifiers=40), 0).values(),
    ]
    assert {spec.resolve(many).learner for spec in specs for many in (False, True)} == set(LEARNERS)
    assert all((ROOT / "src/wikicast" / entry.source_file).is_file() for entry in LEARNERS.values())


def test_gaussian_search_finds_a_peak_within_the_bounds():
    tried = []

    def score(point):
        tried.append(point)
        return -((np.log(point["cost"]) - 2) ** 2) - (point["share"] - 5) ** 2

    ranges = {"cost": Hyperparameter(0.01, 1, 100, log=True), "share": Hyperparameter(0, 0.2, 1)}
    best = gaussian_search(score, ranges, 40, 20, np.random.default_rng(0))
    assert best == pytest.approx({"cost": np.exp(2), "share": 1}, rel=0.02)
    assert len(tried) == 801 and tried[0] == pytest.approx({"cost": 1, "share": 0.2})


def test_trees_as_arrays_predict_as_their_libraries_do():
    random = np.random.default_rng(0)
    rows = random.normal(size=(500, 5)).astype(np.float32).round(1)
    wanted = rows[:, 0] * rows[:, 1] + random.normal(size=500)
    forest = RandomForestRegressor(5, n_jobs=1).fit(rows, wanted)
    np.testing.assert_allclose(
        Forest.from_scikit_learn(forest.estimators_).predict(rows), forest.predict(rows), atol=1e-9
    )
    booster = lightgbm.train({"verbosity": -1, "num_threads": 1}, lightgbm.Dataset(rows, wanted), 20)
    np.testing.assert_allclose(
        Forest.from_lightgbm([booster]).predict(rows), booster.predict(rows), atol=1e-9
    )


def test_the_blend_is_a_logistic_regression():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 3))
    right = random.random(300) < expit(rows @ [2, -1, 0])
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9).fit(rows, right).coef_[0]
    np.testing.assert_allclose(fit_logistic(rows, right, np.zeros(3), 2)[0], expected, atol=1e-3)


def voters(*sets_of_members, width=4):
    dense = [[np.isin(range(width), labels) for labels in sets] for sets in sets_of_members]
    return [Ranked.of(np.array(rows, np.float32), width) for rows in dense]


def test_oracle_weights_and_the_vote():
    scores = np.array([[1, 0.5, 0], [1, 0.8, 0], [0.2, 0.5, 0]])
    np.testing.assert_allclose(
        voting.oracle_weights(scores), [[0.5, 0, 1 / 3], [0.5, 1, 1 / 3], [0, 0, 1 / 3]]
    )
    tallied = voting.tally(voters([[0, 1]], [[1, 2]], [[1, 3]]), np.array([[0.6], [0.3], [0.1]]), 4)
    np.testing.assert_allclose(tallied.matrix(4).toarray(), [[0.6, 1, 0.3, 0.1]], atol=1e-6)
    assert tallied.labels[tallied.near_top()].tolist() == [1, 0]


def test_meta_features():
    rankings = voters([[0, 1], [1]], [[0, 1], [2]], [[1, 2, 3], [2]])
    keys = voting.label_hashes(np.array([0, 1])).sum(keepdims=True)
    first = next(voting.MetaFeatures(keys, np.array([7]), False).transform(rankings, np.array([30, 40])))
    counts = np.array(
        [[30, 7, 2, 2, 2], [40, 0, 1, 1, 2]]
    )  # L0, frequency, size, votes, the modal set's votes
    shares = np.array([[1, 7 / 9, 1], [0, 1 / 3, 1]])  # agreement with the modal set and with all; top score
    pairwise = [[1, 1, 1 / 3], [1, 0, 0]]
    expected = np.hstack([counts, np.log1p(counts), shares, np.maximum(shares - 0.5, 0), pairwise])
    np.testing.assert_allclose(first, expected, rtol=1e-6)
    in_time = next(voting.MetaFeatures(keys, np.array([7]), True).transform(rankings, np.array([30, 40])))
    np.testing.assert_allclose(in_time[:, 13:21], [[0, 0, 0, 0, 0.5, 0, 0, 0], [0, 0, 0.5, 0.5, 0, 0, 0, 0]])


def specialists(folds, count=3000):
    """One member is right on short documents, one on long ones, and one guesses."""
    random = np.random.default_rng(0)
    splits = split([[str(label)] for label in random.integers(8, size=count)], folds=folds)
    truth = splits.truth[splits.heldout]
    lengths = random.integers(100, size=truth.shape[0])
    noise = random.random((3, *truth.shape)) ** 8
    knows = [lengths < 50, lengths >= 50, lengths < 0]
    scores = [
        np.where(own[:, None], 0.9 * truth.toarray() + 0.1 * guess, guess)
        for own, guess in zip(knows, noise, strict=True)
    ]
    return [Ranked.of(own, 8) for own in scores], lengths, splits, truth


@pytest.mark.slow
def test_weighted_votes_learn_whom_to_trust_and_when():
    rankings, lengths, splits, truth = specialists(None, 8000)
    model, heldout = voting.fit_weighted_vote(rankings, lengths, splits, 0)
    plain = voting.tally(rankings, np.ones((3, len(lengths))), 8)
    weighted, applied, unweighted = (
        metrics.mean_f1(truth, ranked.matrix(8, ranked.near_top()))
        for ranked in (heldout, model.combine(rankings, lengths), plain)
    )
    assert min(weighted, applied) > 0.9 > 0.7 > unweighted
    assert voting.vote_subset_scorer(rankings, lengths, splits, 0)([0, 1, 2]) == pytest.approx(
        weighted, abs=0.002
    )


def test_a_vote_recounted_from_the_one_before_equals_one_counted_afresh():
    rankings, lengths, splits, truth = specialists(None, 600)
    score = voting.vote_subset_scorer(rankings, lengths, splits, 0)
    weights = voting.fit_vote_weights(rankings, lengths, splits, 0)[1].astype(np.float32)
    ensembles = [[0, 1, 2], [1], [0, 2], [1, 2], [0], [0, 1]] * 20
    with ThreadPoolExecutor(3) as workers:
        found = list(workers.map(score, ensembles))
    assert found == found[:6] * 20 and score([]) == 0
    for members, value in zip(ensembles[:6], found[:6], strict=True):
        votes = [rankings[at].matrix(8, rankings[at].near_top()).toarray() for at in members]
        totals = (np.array(votes, float) * weights[members, :, None]).sum(axis=0)
        chosen = matrix(totals > totals.max(axis=1, keepdims=True) / 2)
        assert value == pytest.approx(metrics.mean_f1(truth, chosen))


@pytest.mark.slow
def test_the_boosted_stack_learns_whom_to_trust_and_finds_the_guesser_worthless():
    rankings, lengths, splits, truth = specialists(2)
    model, heldout = boosting.fit_boosted_stack(rankings, lengths, splits, 0)
    for ranked in (heldout, model.combine(rankings, lengths)):
        assert lookup(truth, ranked.labels[:, :1]).mean() > 0.97
    score = boosting.blend_subset_scorer(rankings, lengths, splits, 0)
    assert select_members(score, [0.002] * 3, restarts=2, steps=10, seed=0) == [0, 1]


def test_a_label_that_only_the_held_out_fold_has_is_no_candidate():
    """The member favours the labels that it never saw, which are sure to be in the fold."""
    labels = [[str(label)] for label in np.random.default_rng(0).integers(400, size=600)]
    splits = split(labels, folds=2)
    scores = np.random.default_rng(1).random(splits.truth.shape) / 100
    for learnt, held in splits.folds:
        scores[held] += 0.5 / (1 + splits.truth[learnt].sum(axis=0))
    heldout = boosting.fit_boosted_stack([Ranked.of(scores, 24)], np.ones(600), splits, 0)[1]
    for learnt, held in splits.folds:
        assert splits.truth[learnt].sum(axis=0)[heldout.labels[held]].min() > 0


@pytest.mark.slow
def test_stacked_scores_are_calibrated():
    """The member is far too sure of itself."""
    random = np.random.default_rng(0)
    logits = random.normal(-0.5, 1.5, (4000, 6))
    right = random.random(logits.shape) < expit(logits)
    logits, right = logits[right.any(axis=1)], right[right.any(axis=1)]
    splits = split([np.flatnonzero(row).astype(str).tolist() for row in right], folds=2)
    ranked = Ranked.of(expit(2.5 * logits[:, list(map(int, splits.labels))]), 6)
    heldout = boosting.fit_boosted_stack([ranked], np.ones(len(right)), splits, 0)[1]
    hits, fifth = lookup(splits.truth, heldout.labels).ravel(), (5 * heldout.scores.ravel()).astype(int)
    assert np.abs(np.bincount(fifth, hits - heldout.scores.ravel()) / np.bincount(fifth)).max() < 0.03


@given(st.integers(0, 1000))
def test_tabu_search_finds_the_best_subset_on_any_number_of_threads(seed):
    gains = np.random.default_rng(seed).normal(size=(7, 7))

    def score(members):
        return gains[np.ix_(members, members)].sum()

    subsets = [[0, *others] for size in range(7) for others in combinations(range(1, 7), size)]
    best = max(subsets, key=lambda members: score(members) - 0.3 * len(members))
    for threads in (1, 3):
        assert select_members(score, [0.3] * 7, restarts=8, steps=30, seed=0, threads=threads) == best
    assert select_members(score, [0.3] * 7, restarts=0, steps=30, seed=0) == list(range(7))


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=5))
def test_the_chosen_set_has_the_best_expected_f1(proba):
    ranked = Ranked.of(np.array([proba]), 5)
    outcomes = np.array(list(product([False, True], repeat=len(proba))))
    odds = np.where(outcomes, ranked.scores, 1 - ranked.scores).prod(axis=1)

    def expected(chosen):
        return odds @ (2 * (outcomes & chosen).sum(axis=1) / (outcomes.sum(axis=1) + chosen.sum()))

    assert expected(BestExpectedF1(0).choose(ranked)[0]) == pytest.approx(
        max(map(expected, outcomes[1:])), abs=1e-5
    )


@pytest.mark.slow
def test_each_aim_wins_its_own_measure():
    random = np.random.default_rng(0)
    proba = expit(random.normal(np.linspace(-1, -6, 12), 1.3, (20000, 12)))
    truth, ranked = matrix(random.random(proba.shape) < proba), Ranked.of(proba, 12)
    aims = ["mean", "micro", "macro"]
    tags = {
        aim: ranked.matrix(12, fit_decision(ranked, truth, DecisionPlan(aim)).choose(ranked)) for aim in aims
    }
    for aim in aims:
        assert max(aims, key=lambda other: getattr(metrics, f"{aim}_f1")(truth, tags[other])) == aim


@pytest.mark.parametrize(("size", "expected"), [(10, [0, 3, 7]), (60, [0, 7])])
def test_the_few_that_are_left_of_a_large_pool_are_selected_again(size, expected):
    def make_scorer(pool):
        # Member 3 seems useful only as long as the weights are those of the whole pool.
        worth = {0: 1, 7: 3, 3: 1 if len(pool) == size else -1}
        return lambda subset: sum(worth.get(pool[member], -1) for member in subset)

    kept, shares = select_in_rounds(make_scorer, np.zeros(size), restarts=1, steps=100, seed=0)
    assert kept == np.flatnonzero(shares).tolist() == expected and np.argmax(shares) == 7


@pytest.mark.parametrize(("worth_alone", "expected"), [(1, [0, 7]), (5, [0, 27])])
def test_a_large_pool_does_not_lose_to_its_first_members(worth_alone, expected):
    def make_scorer(pool):
        # Member 27 hides member 7, and looks better in the whole pool than it may be.
        worth = {0: 1, 7: -1 if 27 in pool else 3, 27: 9 if len(pool) == 30 else worth_alone}
        return lambda subset: sum(worth.get(pool[member], -1) for member in subset)

    assert select_in_rounds(make_scorer, np.zeros(30), restarts=1, steps=100, seed=0)[0] == expected
