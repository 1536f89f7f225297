"""Copies stay together, drift is found, and nothing is fitted on the rows that it is scored on."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tagging_support import f1_of, matrix, simulated, texts

from wikicast import Tagger
from wikicast.corpus.documents import Documents
from wikicast.tagging.cross_validation.holdout import make_splits
from wikicast.tagging.ensemble.combine import combine_members
from wikicast.tagging.models.member import OutOfFoldPredictions
from wikicast.tagging.plan import CombinePlan, SplitPlan, VectorizerPlan
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.build import fit_transform

TOWN = simulated(600)
ROWS = list(zip(TOWN.texts, TOWN.labels, strict=True))
METHODS = [{"fast": True}, {"method": "puurula-read", "classifiers": 2, "search_iterations": 1}]


def grouped(groups, labels):
    table = texts(*[""] * len(groups), labels=labels).table
    return Documents(table.append_column("group", pa.array(groups))), matrix(np.ones((len(groups), 1)))


def order_of(rows):
    documents = texts(*(text for text, _ in rows), labels=[labels for _, labels in rows])
    return make_splits(
        documents, fit_transform(VectorizerPlan("words"), documents, None)[1], SplitPlan(5)
    ).order


@given(st.lists(st.integers(0, 40), max_size=200), st.sampled_from([None, 2, 5, 20]), st.booleans())
def test_copies_are_never_parted_and_the_end_is_learnt_from_by_no_round(copies, folds, in_time):
    groups = np.array([*range(41), *copies])
    splits = make_splits(*grouped(groups, [["a"]] * len(groups)), SplitPlan(folds, time_ordered=in_time))
    for learnt, held in splits.folds:
        assert len(learnt) and len(held) and not set(groups[learnt]) & set(groups[held])
        assert not in_time or groups[learnt].max() < groups[splits.scored].min()
    for rows in splits.outer_folds:
        others = splits.without(rows).heldout
        assert sorted([*rows, *others]) == splits.heldout.tolist()
        assert not set(groups[rows]) & set(groups[others])


@pytest.mark.parametrize("settings", METHODS)
@pytest.mark.slow
def test_copies_of_documents_with_random_labels_score_as_chance_does(settings):
    labels = [[str(label)] for label in np.random.default_rng(0).integers(4, size=300)]
    editions = [text + ending for ending in ("", "", " 2nd edition") for text in TOWN.texts[:300]]
    assert Tagger(**settings).fit(editions, labels * 3).members_.validation.ensemble < 0.45


def new_words(text):
    return " ".join(word[::-1] for word in text.split())


CHANGES = {
    "words": lambda text, labels: (new_words(text), labels),
    "labels": lambda text, labels: (text, [*labels, "New"] if len(text) % 3 == 0 else labels),
    "meanings": lambda text, labels: (
        text,
        [{"Transport": "History", "History": "Transport"}.get(label, label) for label in labels],
    ),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.slow
def test_drift_is_found(change, dated):
    rows = ROWS[:420] + [CHANGES[change](*row) for row in ROWS[420:]]
    assert (
        order_of([(f"Note {at:04}. " * dated + text, labels) for at, (text, labels) in enumerate(rows)])
        == "drift"
    )


@pytest.mark.parametrize(
    "key",
    [
        lambda text, labels: 0,
        lambda text, labels: text,
        lambda text, labels: text.lower().removeprefix("the ").removeprefix("a "),
        lambda text, labels: labels,
        lambda text, labels: labels[len(text) % len(labels)][::-1],
    ],
    ids=["nothing", "title", "title without articles", "labels", "the code of one label"],
)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.slow
def test_a_sorted_file_is_not_taken_for_drift(key, reverse):
    rows = sorted(ROWS, key=lambda row: key(*row), reverse=reverse)
    assert (
        order_of(rows) == order_of([(text, [*labels, "Everywhere"]) for text, labels in rows]) == "shuffled"
    )


@pytest.mark.parametrize("settings", METHODS)
@pytest.mark.slow
def test_the_end_is_scored_blind_and_the_model_still_learns_from_it(settings):
    given = TOWN.texts[:540] + list(map(new_words, TOWN.texts[540:]))
    tagger = Tagger(**settings).fit(given, TOWN.labels)
    end = tagger.heldout_.filter(tagger.heldout_["scored"])
    first = end["row"][0].as_py()
    assert (tagger.members_.validation.order, end["row"].to_pylist()) == ("drift", list(range(first, 600)))
    assert (
        f1_of(end["tags"].to_pylist()[-60:], TOWN.labels[540:])
        < 0.4
        < 0.7
        < tagger.score(given[540:], TOWN.labels[540:])
    )

    other = Tagger(**settings).fit(given, TOWN.labels[:first] + TOWN.labels[first:][::-1]).heldout_
    assert other.filter(other["scored"]).equals(end)


@pytest.mark.slow
def test_members_that_guess_score_as_chance_does_once_combined():
    """Twenty guessers give the blend and the selection much noise to fit."""
    random = np.random.default_rng(0)
    documents, words = grouped(np.arange(150), [[str(at % 2)] for at in random.permutation(150)])
    splits = make_splits(documents, words, SplitPlan(3))
    guesses = [OutOfFoldPredictions("", "", Ranked.of(random.random((150, 2)) ** 3, 2), 1) for _ in range(20)]
    combination = combine_members(
        guesses,
        documents=documents,
        word_counts=words,
        splits=splits,
        plan=CombinePlan("boosting", 2, 10, 0, 0, 0),
    )

    def right(ranked, rows):
        return ranked.labels[:, 0] == splits.truth[rows].indices

    tried = [
        right(outer_fold.test, rows)
        for outer_fold, rows in zip(combination.outer_folds, splits.outer_folds, strict=True)
    ]
    assert np.concatenate(tried).mean() < 0.58 < right(combination.heldout, splits.heldout).mean()
