"""The features that the stack computes for every candidate, beside their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize
from tagging_support import matrix, split, texts

from wikicast.tagging.ensemble import evidence
from wikicast.tagging.models.lexical.index import TITLE_COVERAGE, WINDOW_COVERAGE, NameIndex
from wikicast.tagging.models.lexical.matching import NameMatcher
from wikicast.tagging.vectorizers.tfidf import fit_tfidf


def matcher_of(names, labels):
    return NameMatcher(NameIndex.of(names, names), np.array(labels, np.int32))


@given(st.integers(0, 1000))
def test_associations_are_those_of_counting(seed):
    random = np.random.default_rng(seed)
    terms, truth = random.random((300, 12)) < 0.025, random.random((300, 5)) < 0.3
    new_terms, labels = random.random((6, 12)) < 0.2, random.integers(0, 7, (6, 4))
    found = evidence.TermAssociations.of(matrix(terms), matrix(truth)).features(matrix(new_terms), labels)

    truth = np.pad(truth, [(0, 0), (0, 2)])  # labels that no training document has
    for (row, place), label in np.ndenumerate(labels):
        rare = [term for term in terms.T[new_terms[row]] if term.sum() <= 9]
        both = np.array([np.sum(term & truth[:, label]) for term in rare])
        uses = np.array([term.sum() for term in rare])
        confidence, recall = both / (uses + 2), both / (truth[:, label].sum() + 2)
        expected = [
            max(confidence, default=0),
            sum(confidence**2),
            max(confidence * recall, default=0),
            sum(confidence * recall),
            max(recall * np.log(301 / (uses + 1)), default=0),
        ]
        assert found[row, place] ** 2 == pytest.approx(expected, abs=1e-5)


def test_a_label_is_described_by_its_best_name_however_poor():
    matcher = matcher_of(["motor car", "automobile", "cellular automaton"], [0, 0, 2])
    found = matcher.label_features(["An automobile\nof 1930", "Ships\nby cell"], np.array([[0, 1], [2, 1]]))
    assert found[0, 0, [TITLE_COVERAGE, WINDOW_COVERAGE]] == pytest.approx(1)
    assert 0 < found[1, 0, WINDOW_COVERAGE] < 0.3 and found[1, 0, TITLE_COVERAGE] == 0
    assert not found[:, 1].any()  # label 1 has no name


def test_a_held_out_title_is_no_evidence_for_its_own_label():
    labels = [[f"label {row // 2}"] for row in range(200)]
    documents = texts(*(f"w{row // 2}\ntext" for row in range(200)), labels=labels)
    splits, matcher = split(labels, folds=5), matcher_of(["other"], [0])
    model, heldout, _ = evidence.fit_evidence(documents, splits, matcher, None)
    own_labels = splits.truth.indices[splits.heldout, None]
    # Two documents have each word and its label. A held-out one may count only the other.
    twin_is_trained = np.zeros(200, bool)
    for train, test in splits.folds:
        twin_is_trained[test] = np.isin(test ^ 1, train)
    assert heldout.features(own_labels)[:, 0, 0] ** 2 == pytest.approx(twin_is_trained[splits.heldout] / 3)
    as_new = model.read(documents.take(splits.heldout), matcher)
    assert as_new.features(own_labels)[:, 0, 0] ** 2 == pytest.approx(2 / 4)


@given(st.integers(0, 1000), st.integers(1, 12))
def test_pruned_tfidf_keeps_each_documents_heaviest_terms(seed, max_terms):
    random = np.random.default_rng(seed)
    counts = matrix(random.uniform(1, 5, (8, 10)) * (random.random((8, 10)) < 0.7))
    whole = fit_tfidf(counts).transform(counts).toarray()
    expected = normalize(whole * (np.argsort(np.argsort(-whole)) < max_terms))
    found = fit_tfidf(counts, max_terms=max_terms).transform(counts).toarray()
    np.testing.assert_allclose(found, expected, atol=1e-6)
