"""Finding labels' names in texts, trusting them, and the labels' relations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tagging_support import matrix, split, texts

from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.tagging.models.lexical import index
from wikicast.tagging.models.lexical.index import (
    MENTION_COVERAGE,
    MENTIONS,
    PASSAGE_COVERAGE,
    TITLE_COVERAGE,
    WINDOW_COVERAGE,
    NameIndex,
)
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.models.lexical.matching import NameMatcher
from wikicast.tagging.models.lexical.model import fit_lexical_model
from wikicast.tagging.models.lexical.ngrams import extract_ngrams
from wikicast.tagging.models.lexical.relations import LabelRelations

FILLER = " lorem ipsum" * 5


def measured(name, text):
    finder = NameIndex.of([name, "unrelated"], [text])
    return finder.match_features(finder.analyze([text]), matrix([[1, 0]]))[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Kreiselpumpe", "Auslegung von Kreiselpumpen"),
        ("Wasserkraft", "Das Laufwasserkraftwerk"),
        ("Kommunikation", "On communication"),
        ("Jüdischer Friedhof", "Jüdische Friedhöfe"),
        ("kirjallisuus", "suomalaisesta kirjallisuusopista"),
        ("Rail_transport", "RAIL TRANSPORT today"),
        ("도서관", "대학도서관의 역할"),
        ("역사", "한국근대역사를 배우다"),
        ("공공 도서관", "공공도서관에서"),
        ("DNA", "DNA의 구조"),
        ("코로나19", "코로나19로 인한 변화"),
        ("机器学习", "这是机器学习的书"),
    ],
)
def test_a_name_is_found_through_inflection_and_compounds(name, text):
    assert measured(name, text)[WINDOW_COVERAGE] >= MENTION_COVERAGE


@pytest.mark.parametrize(
    ("name", "text"), [("1990", "in 1999"), ("C", "a cat"), ("Pump", "pulp"), ("도서관", "수도 서울의 관광")]
)
def test_a_near_miss_is_no_match(name, text):
    assert measured(name, text)[WINDOW_COVERAGE] < 0.5


def test_an_index_from_before_hangul_bigrams_matches_as_it_did():
    four_grams = extract_ngrams(["도서관"], hangul_bigrams=False).keys
    same_hash = extract_ngrams(["도서관", "Bücher 1990"]).keys[2:]
    assert len(four_grams) == 2 and set(four_grams).isdisjoint(extract_ngrams(["도서관"]).keys)
    assert (same_hash == extract_ngrams(["Bücher 1990"], hangul_bigrams=False).keys).all()
    finder = NameIndex.of(["도서관"], ["도서관"])
    stored = NameIndex(finder.vocabulary, finder.ngrams, finder.weights, finder.windows, finder.postings)
    assert stored.analyze(["대학도서관의"]).indptr.tolist() == [0, 5]
    assert (stored.analyze(["도서관"]).columns == finder.vocabulary.columns(four_grams)).all()


def test_a_long_text_is_read_to_its_end_and_words_far_apart_are_no_name():
    text = f"Title\nsolar {FILLER} energy {FILLER * 500} wind power {FILLER * 50} wind power"
    apart, late = measured("solar energy", text), measured("wind power", text)
    assert (apart[PASSAGE_COVERAGE], apart[MENTIONS]) == (pytest.approx(1), 0)
    assert (late[TITLE_COVERAGE], late[WINDOW_COVERAGE], late[MENTIONS]) == (0, pytest.approx(1), 2)


WORDS = st.sampled_from(["ab", "abde", "abdef", "defgh", "bdefg", "ghab", "mnop", "x"])


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=3), min_size=1, max_size=6), st.lists(WORDS, max_size=12)
)
def test_shares_and_finds_are_those_of_the_definition(names, text):
    def grams(words):
        return [f" {word} "[at : at + 4] for word in words for at in range(max(len(word) - 1, 1))]

    def share(name, words):
        weights = {
            gram: np.log1p(len(names) / sum(gram in grams(own) for own in names)) for gram in grams(name)
        }
        return sum(weights[gram] for gram in weights if gram in grams(words)) / sum(weights.values())

    finder = NameIndex.of([" ".join(name) for name in names], [" ".join(text)])
    reading = finder.analyze([" ".join(text)])
    measures, found = (
        finder.match_features(reading, matrix([[1] * len(names)])),
        finder.candidates(reading).indices,
    )
    for at, name in enumerate(names):
        windows = (text[first : first + len(name) + 2] for first in range(len(text) + 1))
        assert measures[at, WINDOW_COVERAGE] == pytest.approx(
            max(share(name, own) for own in windows), abs=1e-3
        )
        assert measures[at, PASSAGE_COVERAGE] == pytest.approx(share(name, text), abs=1e-3)
        # In between, it depends on which of the name's n-grams are indexed.
        if not index.CANDIDATE_COVERAGE - 1e-3 < share(name, text) < 0.801:
            assert (at in found) == (share(name, text) > index.CANDIDATE_COVERAGE)


CONCEPTS = Concepts.from_rows(
    [
        Concept("planet", [Name("Mercury (planet)", "en"), Name("Merkur", "de")], broader=["sky", "gone"]),
        Concept("sky", [Name("Astronomy", "en"), Name("Stargazing", "en", False)], broader=["planet"]),
        Concept("moon", [Name("Moon")], broader=["sky"], related=["tide"]),
        Concept("tide"),
    ]
)


def test_the_label_table_keeps_the_training_columns_and_explains_by_the_best_name():
    table = make_label_table(["own name", "sky"], CONCEPTS)
    assert table.labels == ["own name", "sky", "planet", "moon", "tide"]
    assert table.texts == ["own name", "Astronomy", "Mercury (planet), Merkur", "Moon", ""]
    matcher = NameMatcher(NameIndex.of(table.names, ["x"]), table.name_labels)
    found = matcher.matching_words(
        ["Nights of stargazing at Mercury", "", "x"], [np.arange(5), np.array([1]), np.arange(0)]
    )
    assert list(found) == [[[], ["stargazing"], ["mercury"], [], []], [[]], []]


def test_relatives_are_told_apart_even_in_a_cycle():
    relations = LabelRelations.of(make_label_table([], CONCEPTS))
    everyone, moon = np.arange(4, dtype=np.int32)[None], np.array([[2]], np.int32)
    features = relations.features(everyone, moon, np.ones((1, 4, 1), np.float32), np.zeros(4))[0]
    assert features[:, 3].tolist() == pytest.approx([1, 1, 1, 0]), "the moon's ancestors"
    assert (features[:, 6] > 0).tolist() == [False, False, True, True], "what it is related to"


def test_a_name_is_trusted_as_far_as_other_documents_bear_it_out():
    labels = [["Volcano"], ["Geyser"]] * 20 + [["Geyser", "Introduction"]]
    documents = texts(*[f"An introduction to the {own[0]}" for own in labels], labels=labels)
    lexical = fit_lexical_model(documents, split(labels, folds=3), None)
    ranked = lexical.member.rank(lexical.matcher.transform(texts("Introduction to a volcano")))
    assert [lexical.labels[at] for at in ranked.labels[0, :2]] == ["Volcano", "Introduction"]
    assert ranked.scores[0, 0] > 0.9 > 0.1 > ranked.scores[0, 1]
    # Held out, the one document that has the label must not have raised the name's record.
    last = lexical.predictions.heldout[-1:]
    assert last.scores[0, last.labels[0].tolist().index(2)] < ranked.scores[0, 1]
    assert not lexical.relations.listed.any()


def test_codes_are_not_matched():
    labels = [[f"QA{at % 7}"] for at in range(40)]
    assert fit_lexical_model(texts(*["some words"] * 40, labels=labels), split(labels, folds=2), None) is None
