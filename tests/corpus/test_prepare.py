import random
from itertools import combinations
from string import ascii_lowercase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.duplicates import find_groups
from wikicast.corpus.prepare import prepare
from wikicast.corpus.settings import PrepareSettings
from wikicast.errors import WikicastError


def prose(count, length, seed=0, letters=ascii_lowercase):
    draw = random.Random(seed)
    words = ["".join(draw.choices(letters, k=draw.randint(2, 9))) for _ in range(3000)]
    often = np.cumsum(1 / np.arange(5, 3005)).tolist()
    return [" ".join(draw.choices(words, cum_weights=often, k=length)) for _ in range(count)]


def groups_of(texts):
    return find_groups(Documents.from_rows(Document("", text) for text in texts)).tolist()


def vector_groups(matrix):
    rows = (sparse.csr_array(row[None]) for row in matrix)
    return find_groups(
        Documents.from_rows(Document("", None, row.indices, row.data) for row in rows)
    ).tolist()


CHANGES = [
    str,
    str.upper,
    lambda text: f"{text} (2nd edition)",
    lambda text: text.replace(" ", ", "),
    lambda text: text.partition(" ")[2],
    lambda text: f"{text[:20]}x{text[21:]}",
]


@pytest.mark.parametrize(
    ("length", "letters"), [(12, ascii_lowercase), (300, "αβγδεζηθικλ"), (12, "東京電車山川本日語")]
)
def test_copies_with_small_changes_join_their_original_and_nothing_else_does(length, letters):
    texts = prose(200, length, letters=letters)
    copies = [change(text) for change, text in zip(CHANGES * 10, texts, strict=False)]
    assert groups_of(texts + copies) == [*range(200), *range(60)]


def test_groups_agree_with_comparing_every_pair():
    texts = prose(60, 30)
    texts += [
        " ".join(a.split()[:at] + b.split()[at:])
        for at, a, b in zip(range(30), texts, texts[30:], strict=False)
    ]
    groups, words = groups_of(texts), [set(text.split()) for text in texts]
    for a, b in combinations(range(len(texts)), 2):
        shared = len(words[a] & words[b]) / len(words[a] | words[b])
        assert shared < 0.8 or groups[a] == groups[b]
        assert shared > 0.2 or groups[a] != groups[b]


def test_small_steps_do_not_chain_into_one_group():
    words = " ".join(prose(50, 10)).split()
    groups = groups_of(" ".join(words[at : at + 12]) for at in range(480))
    assert max(abs(at - first) for at, first in enumerate(groups)) < 24


def test_a_shared_formula_does_not_make_copies():
    texts = [f"{name} is a village in the northern district of the county." for name in prose(300, 3)]
    assert len(set(groups_of(texts))) > 290


def test_many_reprints_stay_one_group():
    first, *others = prose(300, 40)
    assert groups_of([f"{first} Reprint {at}" for at in range(25)] + [first] * 99 + others)[:124] == [0] * 124


@pytest.mark.parametrize(("width", "density"), [(2000, 0.01), (40, 1), (80, 0.3)])
def test_vectors_with_a_little_noise_are_copies(width, density):
    draw = np.random.default_rng(0)
    matrix = sparse.random_array((200, width), density=density, rng=draw).toarray()
    noisy = matrix[:50] * draw.normal(1, 0.005, (50, width))
    assert vector_groups(np.vstack([matrix, noisy])) == [*range(200), *range(50)]


def test_vectors_of_few_features_are_copies_only_if_equal():
    matrix = np.random.default_rng(0).random((300, 2))
    assert vector_groups(np.vstack([matrix, matrix[:1]])) == [*range(300), 0]


@given(st.lists(st.text("ab \0!語😀", max_size=8), max_size=8))
def test_equal_texts_always_share_a_group_named_by_its_first_row(texts):
    groups = groups_of(texts)
    assert all(groups[first] == first <= at for at, first in enumerate(groups))
    assert [groups[texts.index(text)] for text in texts] == groups


TEXTS = prose(40, 10)
TRUTH = [["a", "b", "c", "d", "e"][at % 3 :][: 1 + at % 4] for at in range(40)]
LISTED = [Document(f"d{at}", TEXTS[at], labels=TRUTH[at]) for at in range(40)]
LONG = [row._replace(labels=[label]) for row in LISTED for label in row.labels]
SINGLE = [row._replace(labels=row.labels[:1]) for row in LISTED]
FIXES = [row._replace(labels=["e"]) for row in LISTED[:8]]


def prepared(rows, **settings):
    return prepare(Documents.from_rows(rows), PrepareSettings(**settings))


@pytest.mark.parametrize("time_ordered", [False, True])
def test_copies_are_held_out_together(time_ordered):
    copies = [row._replace(id=f"copy of {row.id}", text=row.text.title()) for row in LISTED]
    found = prepared(LISTED + copies, test_share=0.25, time_ordered=time_ordered)
    assert found.held_out == 20
    assert not set(map(str.lower, found.train.texts)) & set(map(str.lower, found.set_aside.texts))
    assert found.train.groups.tolist() == [*range(30)] * 2


@pytest.mark.parametrize(
    "rows",
    [LONG, sorted(LONG, key=lambda row: row.labels), random.Random(0).sample(LONG, len(LONG))],
    ids=["by document", "by label", "shuffled"],
)
def test_a_row_for_each_label_is_merged(rows, caplog):
    caplog.set_level("INFO", "wikicast")
    found = prepared(rows)
    assert dict(zip(found.train.ids, map(sorted, found.train.labels), strict=True)) == {
        row.id: row.labels for row in LISTED
    }
    assert f"{len(LONG) - 40} rows with the id and text of another add their labels" in caplog.text


def test_one_row_with_two_labels_does_not_turn_the_others_into_corrections():
    assert prepared([*LONG, Document("x", "words", labels=["a", "b"])]).train.labels == [*TRUTH, ["a", "b"]]


def test_a_later_row_corrects_a_list_of_labels(caplog):
    caplog.set_level("INFO", "wikicast")
    found = prepared([*LISTED, *FIXES, LISTED[9]._replace(labels=None)])
    assert found.train.labels == [["e"]] * 8 + TRUTH[8:]
    assert (found.skipped, found.repeated_rows) == ({"corrected": 8, "repeated": 1}, "last")
    assert "8 rows are replaced by a later one" in caplog.text and "left out" not in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        SINGLE + FIXES,
        LONG + FIXES,
        sorted(LISTED + FIXES, key=lambda row: row.id),
        LISTED + [row._replace(labels=["e"]) for row in LISTED[:30]],
    ],
)
def test_repeats_that_could_be_either_are_asked_about(rows):
    with pytest.raises(WikicastError, match=r"as id 'd0' does: \['a'\] then \['e'\]; set `repeated_rows"):
        prepared(rows)
    assert prepared(rows, repeated_rows="last").train.labels[0] == ["e"]
    assert prepared(rows, repeated_rows="merge").train.labels[0] == ["a", "e"]
