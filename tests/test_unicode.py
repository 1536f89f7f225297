import sys
import unicodedata
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikicast.io.unicode import normalize, stream_safe

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]


def longest_run_of_marks(text):
    runs = groupby(unicodedata.normalize("NFKD", text), key=lambda part: unicodedata.combining(part) > 0)
    return max((len(list(run)) for is_mark, run in runs if is_mark), default=0)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("aᾂ é→😀\u0316\u0301\u0344\u0f73\uff9e"), st.integers(1, 40))))
def test_only_runs_of_over_30_marks_are_changed(repeats):
    text = "".join(character * times for character, times in repeats)
    safe = stream_safe(text)
    assert longest_run_of_marks(safe) <= 30
    assert safe.replace("\u034f", "") == text
    assert (safe == text) == (longest_run_of_marks(text) <= 30)
    assert stream_safe(safe) == safe


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_text_normalises_as_in_the_standard_library(form):
    text = "García Ma\u0301rquez, SO₄²⁻ ﬁn Việt ｶﾞ བསྒྲུབས། בְּרֵאשִׁית " + "—" * 50
    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_run_of_any_mark_is_broken_up():
    characters = map(chr, range(sys.maxunicode + 1))
    marks = [one for one in characters if unicodedata.combining(unicodedata.normalize("NFKD", one)[0])]
    assert max(longest_run_of_marks(stream_safe("ᾂ" + mark * 40)) for mark in marks) == 30


def test_a_very_long_run_is_sorted_in_short_pieces():
    assert longest_run_of_marks(normalize("NFKC", "a" + "\u0316\u0301" * 100_000)) == 30
