import logging
from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from tagging_support import matrix, simulated, texts, vectors

from wikicast.tagging.matrices import dense_product, largest_per_row, lookup
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers import topics
from wikicast.tagging.vectorizers.pairs import fit_word_pair_vectorizer
from wikicast.tagging.vectorizers.terms import fit_term_vocabulary
from wikicast.tagging.vectorizers.text import Analyzer, fit_text_vectorizer
from wikicast.tagging.vectorizers.tfidf import fit_tfidf
from wikicast.tagging.vectorizers.tokens import tokenise
from wikicast.tagging.vectorizers.vectors import fit_numeric_vectorizer


def words_of(given):
    tokens = tokenise([given])
    return [tokens.text(at) for at in range(tokens.n_tokens)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("Die STRAẞE, 2. Teil!", ["die", "strasse", "2", "teil", "!"]),
        ("Ma\u0308nta\u0308n ﬁlmi", ["mäntän", "filmi"]),
        ("Ελληνικά ΆΡΘΡΑ", ["ελληνικά", "άρθρα"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("東京タワーtower", ["東", "京", "タ", "ワ", "ー", "tower"]),
        ("love😍😍it", ["love", "😍", "😍", "it"]),
        ("Biblio\u00adthek", ["bibliothek"]),
        (" \x00 ... ", []),
    ],
)
def test_tokens_in_any_script(given, expected):
    assert words_of(given) == expected


def columns_of(dense):
    """A matrix, up to the order of its columns."""
    return sorted(map(tuple, np.asarray(dense).T.tolist()))


def counted(terms_of_documents):
    tallies = [Counter(terms) for terms in terms_of_documents]
    return sorted(tuple(float(tally[term]) for tally in tallies) for term in set().union(*tallies))


@given(st.lists(st.text("abä c", max_size=25), min_size=1, max_size=6))
def test_counts_of_words_bigrams_and_character_grams(given):
    def terms(words):
        padded = [f" {word} " for word in words[:3]]
        grams = [
            ("gram", word[at : at + n]) for word in padded for n in (3, 4) for at in range(len(word) - n + 1)
        ]
        return [*words, *pairwise(words), *grams]

    documents = texts(*given)
    vectorizer = fit_text_vectorizer(
        documents, Analyzer(bigrams=True, min_n=3, max_n=4, ngram_words=3), 10_000
    )
    assert columns_of(vectorizer.transform(documents).toarray()) == counted(
        terms(own.split()) for own in given
    )


def test_batches_do_not_change_the_vocabulary_or_the_counts():
    documents, analyzer = simulated(60), Analyzer(bigrams=True, opening_boost=3)
    whole = fit_text_vectorizer(documents, analyzer, 200)
    one_by_one = [analyzer.analyze(tokenise([text]))[0] for text in documents.texts]
    vocabulary = fit_term_vocabulary(one_by_one, 200)
    assert 50 < len(vocabulary) <= 200 and vocabulary.keys.tolist() == whole.vocabulary.keys.tolist()
    counts = np.vstack([vocabulary.count(terms).toarray() for terms in one_by_one])
    np.testing.assert_array_equal(counts, whole.transform(documents).toarray())


@pytest.mark.slow
def test_a_text_is_counted_alike_among_texts_of_over_a_million_characters():
    vectorizer = fit_text_vectorizer(texts("bus tram"), Analyzer(), 10)
    counts = vectorizer.transform(texts(*["bus tram bus " * 15_000, "tram"] * 6)).toarray()
    assert np.sort(counts).tolist() == [[15_000, 30_000], [0, 1]] * 6


def test_a_text_is_cut_short_however_far_normalising_expands_it():
    assert len(tokenise(["\ufdfa" * 200_000]).code_points) == 400_000


def test_a_long_run_of_combining_marks_is_one_word():
    (word,) = words_of("a" + "\u0316\u0301" * 100_000)
    assert "\u0316" * 31 not in word, "the marks were sorted as one run, which takes quadratic time"


@given(st.floats(0, 1), st.floats(-1, 3))
def test_tunable_tf_idf(scale, lift):
    counts = np.random.default_rng(0).poisson(0.8, (30, 12))
    distinct, frequency = (counts > 0).sum(axis=1, keepdims=True), (counts > 0).sum(axis=0)
    expected = (
        np.log(1 + counts / distinct ** (1 - scale))
        / distinct**scale
        * np.log(np.maximum(1, lift + 30 / frequency))
    )
    for unit in (False, True):
        found = fit_tfidf(matrix(counts), length_scale=scale, lift=lift, normalize=unit).transform(
            matrix(counts)
        )
        np.testing.assert_allclose(found.toarray(), normalize(expected) if unit else expected, atol=1e-5)


def test_pairs_are_pruned_by_idf_and_count():
    counts = np.random.default_rng(0).poisson([2, 0.01] + [0.3] * 8, (60, 10))
    frequency = (counts > 0).sum(axis=0)
    paired = [word for word in range(10) if np.log(60 / frequency[word]) >= 1 and frequency[word] >= 3]
    pairs = [counts[:, pair].min(axis=1) for pair in combinations(paired, 2)]
    expected = np.column_stack([counts, *(pair for pair in pairs if np.count_nonzero(pair) >= 3)])
    assert 10 < expected.shape[1] < 10 + len(pairs)
    assert columns_of(
        fit_word_pair_vectorizer(matrix(counts)).transform(None, matrix(counts)).toarray()
    ) == columns_of(expected)


def test_gibbs_sampling_visits_each_assignment_as_often_as_its_posterior():
    owners, word_of, alpha = np.array([0, 0, 1]), np.array([0, 1, 1]), topics.ALPHA_SUM / 2
    states = list(product(range(2), repeat=3))

    def log_joint(state):
        by_document, by_word = np.zeros((2, 2)), np.zeros((2, 2))
        np.add.at(by_document, (owners, state), 1)
        np.add.at(by_word, (word_of, state), 1)
        own = gammaln(by_document + alpha).sum() + gammaln(by_word + topics.BETA).sum()
        return own - gammaln(by_word.sum(axis=0) + 2 * topics.BETA).sum()

    random, seen = np.random.default_rng(0), Counter()
    for _ in range(1500):
        state = random.integers(2, size=3)
        topics.sample_topics(owners, word_of, state, (2, 2), 3, random)
        seen[tuple(state)] += 1 / 1500
    np.testing.assert_allclose(
        [seen[state] for state in states], softmax(list(map(log_joint, states))), atol=0.04
    )


def test_topics_are_found_and_repeat():
    random, theme = np.random.default_rng(0), np.arange(400) % 20
    counts = matrix(random.poisson(3 * np.repeat(np.eye(20), 8, axis=1)[theme]))
    first, again = (
        topics.fit_topic_vectorizer(counts, 40, max_tokens=None, sweeps=40, seed=1)
        .transform(None, counts)
        .toarray()
        for _ in range(2)
    )
    np.testing.assert_array_equal(first, again)
    np.testing.assert_allclose(first.sum(axis=1), counts.sum(axis=1), rtol=0.02)
    similar = normalize(first) @ normalize(first).T
    assert similar[theme == theme[:, None]].mean() > 0.7 > 0.1 > similar[theme != theme[:, None]].mean()


def zipf_counts(count=1200, words=3000):
    random = np.random.default_rng(0)
    proba = 1 / np.arange(3, words + 3)
    counts = np.array(
        [random.multinomial(random.integers(30, 300), proba / proba.sum()) for _ in range(count)]
    )
    return counts[:, counts.any(axis=0)]


def textbook(tf):
    return lambda counts: normalize(tf(counts) * np.log(len(counts) / (counts > 0).sum(axis=0)))


@pytest.mark.parametrize("known", [1200, 800], ids=["own IDF", "IDF of a larger collection"])
@pytest.mark.parametrize(
    "transform",
    [
        lambda counts: TfidfTransformer().fit_transform(counts).toarray(),
        lambda counts: TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray(),
        textbook(np.log1p),
    ],
)
@pytest.mark.slow
def test_counts_are_recovered_from_tf_idf(transform, known):
    counts = zipf_counts()
    values = transform(counts).round(6)
    vectorizer = fit_numeric_vectorizer(vectors(values[:known]))
    found = vectorizer.transform(vectors(values)).toarray()
    true = counts[:, vectorizer.input_features(np.arange(found.shape[1]))]
    assert (found == true)[true > 0].mean() > 0.99


@pytest.mark.parametrize("unit", [False, True])
def test_other_vectors_are_passed_over_with_a_log_line(unit, caplog):
    random = np.random.default_rng(0)
    values = random.random((200, 80)) * (random.random((200, 80)) < 0.3)
    with caplog.at_level(logging.INFO, "wikicast"):
        assert fit_numeric_vectorizer(vectors(normalize(values) if unit else values)).recovery is None
    assert "not recovered" in caplog.text


def test_measurements_are_standardised_and_unseen_features_ignored():
    values = np.random.default_rng(0).normal([1000, -3, 0], [50, 0.01, 1], (100, 3))
    vectorizer = fit_numeric_vectorizer(vectors(values))
    found = vectorizer.transform(vectors(np.column_stack([values, np.ones(100)]))).toarray()
    assert found.min() >= 0
    np.testing.assert_allclose(
        found[:, :3] - found[:, 3:], (values - values.mean(axis=0)) / values.std(axis=0), atol=1e-3
    )


@given(st.integers(0, 1000), st.integers(1, 9))
def test_sparse_operations_match_dense_ones(seed, count):
    random = np.random.default_rng(seed)
    left, right = (
        random.random((7, 7)) * (random.random((7, 7)) < random.random((7, 1)) + 0.2) for _ in range(2)
    )
    np.testing.assert_allclose(dense_product(matrix(left), matrix(right)), left @ right, atol=1e-5)
    largest = left * (np.argsort(np.argsort(-left)) < count)
    for found in (largest_per_row(matrix(left), count), Ranked.of(left, count).matrix(7)):
        np.testing.assert_allclose(found.toarray(), largest, atol=1e-6)
        columns = random.integers(7, size=(7, 3))
        np.testing.assert_allclose(lookup(found, columns), np.take_along_axis(largest, columns, 1), atol=1e-6)
