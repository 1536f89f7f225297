import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.fingerprints import training_fingerprints, were_trained_on

TEXT = "The trams of Åbo ran from the castle to the cathedral, until the town sold all of them in 1972."


def recognised(train, *documents):
    fingerprints = training_fingerprints(Documents.from_rows(train))
    return were_trained_on(Documents.from_rows(documents), fingerprints).tolist()


@pytest.mark.parametrize(
    ("id", "text", "expected"),
    [
        ("other", TEXT, True),
        ("other", TEXT.upper().replace(" ", " \n").replace(",", " –"), True),
        ("b7", TEXT.replace("1972", "1973"), True),
        ("b7", f"A new title\n{TEXT}", True),
        ("b7", "Another record that happens to have the same id as the one about trams.", False),
        ("other", TEXT.replace("1972", "1973"), False),
        ("other", "C#", False),
        ("other", "?", False),
        ("other", "", False),
    ],
)
def test_which_documents_count_as_trained_on(id, text, expected):
    train = [Document("b7", TEXT), Document("b8", "C++"), Document("b9", "!")]
    assert recognised(train, Document(id, text)) == [expected]


def test_row_numbers_and_a_shared_opening_do_not_make_two_documents_one():
    assert recognised([Document("1", f"{TEXT} Rail")], Document("1", f"{TEXT} Music")) == [False]
    assert recognised([Document("5001", f"{TEXT} Rail")], Document("5001", f"{TEXT} Music")) == [True]


def test_vectors_are_recognised_by_their_values():
    vectors = [Document("", None, [0, 5], [1, value]) for value in (2, 3)]
    assert recognised(vectors[:1], *vectors) == [True, False]


def test_the_hashes_in_saved_models_keep_their_meaning():
    # The start of SHA-256("abc"), which is all that models of 0.2.0 hold.
    stored = np.array([0xBA7816BF8F01CFEA], np.uint64)
    assert were_trained_on(Documents.from_rows([Document("", "abc")]), stored).all()


TEXTS = st.lists(
    st.text("abAB .,", min_size=1, max_size=5).filter(lambda text: text.strip(" .,")), max_size=8
)


@given(TEXTS, TEXTS)
def test_against_comparing_the_letters(train, new):
    def letters(text):
        return [letter for letter in text.lower() if letter.isalpha()]

    found = recognised([Document("", text) for text in train], *(Document("", text) for text in new))
    assert found == [letters(text) in map(letters, train) for text in new]
