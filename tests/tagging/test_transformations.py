"""Each problem transformation against its definition, around a learner that is easy to repeat by hand."""

from collections import Counter
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tagging_support import matrix

from wikicast.tagging.models import linear
from wikicast.tagging.models.base import LearningTask, get_learner
from wikicast.tagging.models.registry import LEARNERS
from wikicast.tagging.models.transformations import (
    CHAIN_VALUE,
    distinct_sets,
    fit_classifier,
    label_groups,
    pruned_sets,
)
from wikicast.tagging.plan import Transformation
from wikicast.tagging.puurula_read.linear_chain import fit_linear_chain

KINDS = ["relevance", "chain", "powerset", "pruned-sets", "rakel", "rakeld", "chained-sets", "direct"]
RANDOM = np.random.default_rng(0)
LABELS = RANDOM.random((90, 6)) < [0.5, 0.4, 0.3, 0.3, 0.2, 0.1]
ROWS = LABELS @ RANDOM.random((6, 9)) ** 3 + 0.3 * RANDOM.random((90, 9))
KNOWN, TRUTH, NEW = ROWS[:70], LABELS[:70], ROWS[70:]


class MeanOfRows:
    """A learner that depends on every feature and every row."""

    link = "identity"

    def __init__(self, task):
        self.known, self.targets = task.features.toarray(), task.targets.toarray()

    def scores(self, features):
        return kernel_mean(self.known, self.targets, features.toarray()).astype(np.float32)


def kernel_mean(known, targets, new):
    weights = np.exp(-4 * ((new[:, None] - known) ** 2).sum(axis=2))
    return weights @ targets / weights.sum(axis=1, keepdims=True)


def likeliest_set(known, truth, new):
    sets, class_of = np.unique(truth, axis=0, return_inverse=True)
    return sets[kernel_mean(known, np.eye(len(sets))[class_of], new).argmax(axis=1)]


def scores(how, fit=MeanOfRows, generative=False):
    classifier = fit_classifier(
        LearningTask(matrix(KNOWN), matrix(TRUTH), np.ones(70), 0), how, fit, top_k=24, generative=generative
    )
    return classifier.rank(matrix(NEW)).matrix(6).toarray()


@pytest.mark.parametrize("generative", [False, True])
def test_binary_relevance_learns_each_label_alone(generative):
    expected = np.column_stack([kernel_mean(KNOWN, TRUTH[:, [label]], NEW) for label in range(6)])
    np.testing.assert_allclose(
        scores(Transformation("relevance"), generative=generative), expected, atol=1e-5
    )


def test_label_powerset_predicts_the_likeliest_set():
    np.testing.assert_array_equal(
        scores(Transformation("powerset", top_sets=1)), likeliest_set(KNOWN, TRUTH, NEW)
    )


def test_mixing_every_set_gives_each_labels_marginal():
    np.testing.assert_allclose(
        scores(Transformation("powerset", top_sets=64)), kernel_mean(KNOWN, TRUTH, NEW), atol=1e-5
    )


@pytest.mark.parametrize("kind", ["chain", "chained-sets"])
def test_a_chain_learns_from_true_labels_and_predicts_from_its_own(kind):
    how = Transformation(kind, group_size=2, top_sets=1)
    groups = label_groups(how, 6, False, 0)
    assert [len(group) for group in groups] == ([1] * 6 if kind == "chain" else [2] * 3)
    expected, known, new = np.zeros((20, 6)), KNOWN, NEW
    for group in groups:
        expected[:, group] = (kernel_mean if kind == "chain" else likeliest_set)(known, TRUTH[:, group], new)
        known = np.hstack([known, CHAIN_VALUE * TRUTH[:, group]])
        new = np.hstack([new, CHAIN_VALUE * (expected[:, group] > 0.5)])
    np.testing.assert_allclose(scores(how), expected, atol=1e-5)


@pytest.mark.parametrize(("kind", "holders"), [("rakel", 2), ("rakeld", 1)])
def test_rakel_averages_the_votes_of_small_powersets(kind, holders):
    how = Transformation(kind, group_size=3, top_sets=1)
    groups = label_groups(how, 6, False, 0)
    assert {len(group) for group in groups} == {3}
    assert np.bincount(np.concatenate(groups)).tolist() == [holders] * 6
    votes = np.zeros((20, 6))
    for group in groups:
        votes[:, group] += likeliest_set(KNOWN, TRUTH[:, group], NEW)
    np.testing.assert_allclose(scores(how), votes / holders)


@pytest.mark.parametrize(("groups", "block"), [(None, 256), (3, 256), (None, 4)])
@pytest.mark.parametrize(("logistic", "l1"), [(False, 0), (False, 0.3), (True, 0.3)])
def test_a_linear_chain_learnt_at_once_equals_one_learnt_link_by_link(logistic, l1, groups, block):
    # A second block takes the rows in another order, and agrees only once both have converged.
    epochs = 3 if block > 6 else 400
    fit = partial(
        linear.fit_dual, logistic=logistic, cost=1, l1=l1, epochs=epochs, block_size=block, min_weight=0
    )
    how, task = (
        Transformation("chain", max_groups=groups),
        LearningTask(matrix(KNOWN), matrix(TRUTH), np.ones(70), 0),
    )
    found = fit_linear_chain(task, how, fit, top_k=6).rank(matrix(NEW)).matrix(6).toarray()
    np.testing.assert_allclose(found, scores(how, fit), atol=1e-5 if block > 6 else 1e-3)
    assert abs(found - scores(Transformation("relevance"), fit)).max() > 0.005


def standing_for(labels, seen, prune, subsets):
    if seen[labels] > prune:
        return [labels]
    inside = [
        part for size in range(1, len(labels)) for part in combinations(labels, size) if seen[part] > prune
    ]
    return sorted(inside, key=lambda part: (-len(part), -seen[part], part))[:subsets]


label_sets = st.sets(st.integers(0, 4)).map(lambda labels: tuple(sorted(labels)))


@given(st.lists(label_sets, max_size=60), st.integers(0, 3), st.integers(0, 3))
def test_pruned_sets_come_back_as_their_largest_then_commonest_subsets(sets, prune, subsets):
    sets += [(0,)] * 4
    seen, set_of = distinct_sets(matrix(np.array([np.isin(range(5), labels) for labels in sets])))
    assert seen == Counter(sets)
    kept, standing = pruned_sets(seen, prune, subsets)
    expected = [standing_for(labels, Counter(sets), prune, subsets) for labels in sets]
    assert [[kept[number] for number in standing[at]] for at in set_of] == expected


def test_pruned_sets_learn_from_the_documents_that_came_back():
    sets = [tuple(np.flatnonzero(row)) for row in TRUTH]
    back = [
        (row, part) for row, labels in enumerate(sets) for part in standing_for(labels, Counter(sets), 2, 2)
    ]
    truth = np.array([np.isin(range(6), part) for _, part in back])
    expected = kernel_mean(KNOWN[[row for row, _ in back]], truth, NEW)
    np.testing.assert_allclose(
        scores(Transformation("pruned-sets", prune=2, top_sets=64)), expected, atol=1e-5
    )


@given(st.sampled_from(KINDS), st.integers(1, 300), st.integers(2, 12))
def test_a_limit_on_groups_still_covers_every_label(kind, count, most):
    groups = label_groups(Transformation(kind, max_groups=most), count, False, 0)
    assert set(np.concatenate(groups)) == set(range(count))
    assert len(groups) <= most + 1


@pytest.mark.parametrize("name", [name for name in LEARNERS if not get_learner(name).ranks])
def test_every_learner_composes_with_every_transformation(name):
    """Each label has its own word, but for one that is on every document and one that is on none."""
    truth = np.column_stack([np.eye(4)[np.arange(200) % 4], np.ones(200), np.zeros(200)])
    learner = get_learner(name)
    fit = partial(learner.fit, **learner.defaults)
    for kind in KINDS:
        task = LearningTask(matrix(truth[:, :4]), matrix(truth), np.ones(200), 0)
        classifier = fit_classifier(task, Transformation(kind), fit, top_k=6, generative=learner.generative)
        found = classifier.rank(matrix(np.eye(5, 4))).matrix(6).toarray()
        assert found[:4, :4].argmax(axis=1).tolist() == [0, 1, 2, 3], kind
        assert (found[:4, 4] > found[:4, 5]).all() and (found <= 1.0001).all(), kind
