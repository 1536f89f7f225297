"""Each learner against its definition, written out densely, or against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from tagging_support import matrix

from wikicast.tagging.models import linear, network
from wikicast.tagging.models.base import LearningTask, probabilities
from wikicast.tagging.models.bayes import fit_bayes
from wikicast.tagging.models.neighbours import fit_centroids, fit_neighbours
from wikicast.tagging.models.solvers import INTERCEPT
from wikicast.tagging.models.tree import fit_tree
from wikicast.tagging.puurula_read.mixture import fit_mixture

seeds = st.integers(0, 1000)
shares = st.floats(0.05, 0.95)


def problem(seed, rows=24, words=12, classes=3):
    """Counts, each row's class, and new counts."""
    random = np.random.default_rng(seed)
    class_of = np.arange(rows + 6) % classes
    counts = random.poisson(random.gamma(0.7, 1, (classes, words))[class_of]).astype(float)
    counts[np.arange(len(counts)), random.integers(words, size=len(counts))] += 1
    return counts[:rows], class_of[:rows], counts[rows:]


def task(counts, class_of):
    return LearningTask(matrix(counts), matrix(np.eye(class_of.max() + 1)[class_of]), np.ones(len(counts)), 0)


def smooth(counts, parent, jelinek_mercer, discount=0, dirichlet=0):
    kept = np.where(counts > 0, np.maximum(0, counts - discount * counts**discount), 0)
    back_off = 1 - (1 - jelinek_mercer) * kept.sum() / (counts.sum() + dirichlet * len(counts))
    return (1 - back_off) * kept / kept.sum() + back_off * parent


def background(counts, uniform=0.2):
    return (1 - uniform) * counts.sum(axis=0) / counts.sum() + uniform / counts.shape[1]


def class_models(counts, class_of, *smoothing):
    return np.array(
        [smooth(counts[class_of == c].sum(axis=0), background(counts), *smoothing) for c in range(3)]
    )


def assert_posterior(scorer, new, log_joint, within=2e-4):
    found = probabilities(scorer.scores(matrix(new)), scorer.link)
    np.testing.assert_allclose(found, softmax(log_joint, axis=1), atol=within)


@given(seeds, shares, st.floats(0, 0.9), st.floats(0, 2))
def test_bayes_is_the_smoothed_multinomial(seed, jelinek_mercer, discount, dirichlet):
    counts, class_of, new = problem(seed, rows=23)
    smoothing = {"jelinek_mercer": jelinek_mercer, "discount": discount, "dirichlet": dirichlet}
    scorer = fit_bayes(task(counts, class_of), prior=0.7, sharpness=0.5, uniform=0.2, **smoothing)
    likelihood = new @ np.log(class_models(counts, class_of, *smoothing.values())).T
    assert_posterior(scorer, new, 0.5 * (likelihood + 0.7 * np.log(np.bincount(class_of))))


@given(seeds, shares, st.integers(1, 3))
def test_feedback_rescores_the_document_mixed_with_its_likeliest_classes(seed, share, top):
    counts, class_of, new = problem(seed)
    models = class_models(counts, class_of, 0.5)
    expanded = []
    for row in new:
        scores = np.log(models) @ row
        best = np.argsort(-scores)[:top]
        mix = softmax(scores[best]) @ models[best] * (row > 0)
        expanded.append((1 - share) * row + share * row.sum() * mix / mix.sum())
    options = {"jelinek_mercer": 0.5, "prior": 1, "sharpness": 1, "uniform": 0.2}
    scorer = fit_bayes(task(counts, class_of), feedback=share, feedback_classes=top, **options)
    assert_posterior(scorer, new, expanded @ np.log(models).T)


def mixture_by_definition(counts, class_of, new, own, tied, discount):
    parents = class_models(counts, class_of, tied)
    documents = np.array(
        [smooth(row, parents[c], own, discount) for row, c in zip(counts, class_of, strict=True)]
    )
    likelihood, sizes = new @ np.log(documents).T, np.bincount(class_of)
    means = [logsumexp(likelihood[:, class_of == c], axis=1) - np.log(sizes[c]) for c in range(3)]
    return np.transpose(means) + 0.5 * np.log(sizes)


@pytest.mark.parametrize("tied", [0.4, 1], ids=["tied document mixture", "kernel density"])
@given(seeds, shares, st.floats(0, 0.5))
def test_a_class_is_the_mean_of_its_documents(tied, seed, own, discount):
    counts, class_of, new = problem(seed, rows=23)
    options = {"document_smoothing": own, "class_smoothing": tied, "discount": discount}
    scorer = fit_mixture(task(counts, class_of), prior=0.5, sharpness=1, uniform=0.2, **options)
    assert_posterior(scorer, new, mixture_by_definition(counts, class_of, new, own, tied, discount))


def test_the_likeliest_documents_are_enough_for_a_mixture():
    counts, class_of, new = problem(1, rows=200, words=60)
    options = {"document_smoothing": 0.5, "class_smoothing": 0.5, "discount": 0, "exact": 20}
    scorer = fit_mixture(task(counts, class_of), prior=0.5, sharpness=1, uniform=0.2, **options)
    assert_posterior(scorer, new, mixture_by_definition(counts, class_of, new, 0.5, 0.5, 0), within=0.01)


@given(seeds)
def test_centroids_score_by_cosine(seed):
    counts, class_of, new = problem(seed)
    counts, new = normalize(counts), normalize(new)
    centroids = normalize([counts[class_of == c].mean(axis=0) for c in range(3)])
    assert_posterior(fit_centroids(task(counts, class_of), sharpness=4, prior=0), new, 4 * new @ centroids.T)


def test_neighbours_vote_by_similarity():
    random = np.random.default_rng(0)
    known, new, class_of = (
        normalize(random.random((30, 8))),
        normalize(random.random((5, 8))),
        np.arange(30) % 3,
    )
    votes = (new @ known.T) ** 2
    votes *= votes >= np.sort(votes)[:, [-4]]
    expected = votes @ np.eye(3)[class_of] / (votes.sum(axis=1, keepdims=True) + 0.25**2)
    found = fit_neighbours(task(known, class_of), count=4, power=2).scores(matrix(new))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def with_constant(rows):
    return np.column_stack([rows, np.full(len(rows), INTERCEPT)])


@pytest.mark.parametrize("logistic", [False, True])
def test_linear_models_reach_scikit_learns_optimum(logistic):
    counts, class_of, new = problem(2, rows=90, words=30)
    counts, new = normalize(counts), normalize(new)
    scorer = linear.fit_dual(
        task(counts, class_of), logistic=logistic, cost=2, balance=0.5, epochs=200, min_weight=0
    )
    peer = (LogisticRegression if logistic else LinearSVC)(
        C=2, fit_intercept=False, tol=1e-8, class_weight={True: 3**0.5, False: 1}
    )
    expected = [
        peer.fit(with_constant(counts), class_of == c).decision_function(with_constant(new)) for c in range(3)
    ]
    np.testing.assert_allclose(scorer.scores(matrix(new)).T, expected, atol=5e-3)


@pytest.mark.parametrize("logistic", [False, True])
def test_l1_models_meet_the_conditions_for_an_optimum(logistic):
    counts, class_of, _ = problem(3, rows=90, words=30)
    counts = normalize(counts)
    scorer = linear.fit_dual(
        task(counts, class_of), logistic=logistic, cost=2, l1=0.7, epochs=500, min_weight=0
    )
    signs, weights = 2 * np.eye(3)[class_of] - 1, scorer.weights.toarray()
    margins = signs * scorer.scores(matrix(counts))
    pull = (
        2 * counts.T @ (signs * (1 / (1 + np.exp(margins)) if logistic else 2 * np.maximum(1 - margins, 0)))
    )
    np.testing.assert_allclose(weights, np.sign(pull) * np.maximum(np.abs(pull) - 0.7, 0), atol=0.01)
    assert (weights == 0).mean() > 0.2


def test_sgd_takes_the_hinge_losss_steps():
    counts, class_of, new = problem(4)
    rows, signs, weights = with_constant(counts), 2 * np.eye(3)[class_of] - 1, np.zeros((13, 3))
    random = np.random.default_rng(0)
    for step, at in enumerate(np.concatenate([random.permutation(24) for _ in range(2)])):
        weights += (
            0.3 * (1 - step / 48) * np.outer(rows[at], signs[at] * (signs[at] * (rows[at] @ weights) < 1))
        )
    scorer = linear.fit_sgd(task(counts, class_of), rate=0.3, sharpness=1, epochs=2)
    np.testing.assert_allclose(scorer.scores(matrix(new)), with_constant(new) @ weights, atol=0.05)


def test_blocks_of_classes_and_subsampled_negatives_give_nearly_the_same_model():
    counts, class_of, new = problem(5, rows=600, words=80, classes=20)

    def scores(**options):
        whole = task(normalize(counts), class_of)
        return linear.fit_dual(whole, logistic=False, cost=0.5, epochs=40, **options).scores(
            matrix(normalize(new))
        )

    np.testing.assert_allclose(scores(block_size=8), scores(), atol=0.02)
    assert 0 < np.abs(scores(block_size=8, max_negatives=200) - scores()).mean() < 0.05


@pytest.mark.parametrize("by_softmax", [False, True])
def test_the_network_learns_what_no_linear_model_can(by_softmax):
    pairs = np.random.default_rng(0).integers(2, size=(2000, 2))
    rows, class_of = np.hstack([pairs, 1 - pairs]), pairs.sum(axis=1) % 2
    scorer = network.fit_network(task(rows, class_of), rate=0.2, input_dropout=0, softmax=by_softmax)
    proba = probabilities(scorer.scores(matrix(rows)), scorer.link)
    assert proba[np.arange(2000), class_of].min() > 0.9


def test_the_network_learns_from_a_sample_of_the_classes():
    class_of = np.arange(2000) % 40
    scorer = network.fit_network(task(np.eye(40)[class_of], class_of), rate=0.2, input_dropout=0, negatives=8)
    assert scorer.scores(matrix(np.eye(40))).argmax(axis=1).tolist() == list(range(40))


def test_the_tree_is_a_gini_tree():
    random = np.random.default_rng(0)
    rows = random.random((400, 4))
    class_of = (rows[:, 0] + rows[:, 1] + random.random(400)).astype(int)
    # Uneven weights leave no tie between splits, which each tree would break at random.
    weights = 0.5 + random.random(400)
    expected = DecisionTreeClassifier(min_samples_leaf=30).fit(rows, class_of, weights).predict_proba(rows)
    tree = fit_tree(task(rows, class_of)._replace(weights=weights), min_samples_leaf=30)
    np.testing.assert_allclose(tree.scores(matrix(rows)), expected, atol=1e-6)


@pytest.mark.parametrize("width", [1, 5, 16, 17, 64])
@pytest.mark.parametrize("name", ["L2_SVM", "L1_SVM", "L1_LOGISTIC", "SGD"])
def test_a_few_classes_learn_to_the_bit_what_they_learn_among_many(name, width):
    counts, class_of, _ = problem(0, rows=210, words=30, classes=70)
    many, learner = task(normalize(counts), class_of), getattr(linear, name)
    # A bias is never dropped as negligible, and it follows from every step before.
    found = learner.fit(many._replace(targets=many.targets[:, :width]), **learner.defaults).bias
    np.testing.assert_array_equal(found, learner.fit(many, **learner.defaults).bias[:width])
