import csv
import re

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wikicast.io.spreadsheet import as_text, unguarded, write_csv

TEXTS = st.text("a1=+-@;,'\" \t\r\n\u00a0", max_size=8)


@settings(max_examples=150)
@given(TEXTS)
@example("Sport;=1+1;Music")
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_at(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_csv(path, [pd.DataFrame({"id": [1], "labels": [text]})])
    for separator in ",;\t":
        with path.open(newline="", encoding="utf-8") as stream:
            cells = [cell for row in csv.reader(stream, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r" *[=+\-@]", cell)]


@settings(max_examples=300)
@given(TEXTS)
def test_the_guard_can_be_undone(text):
    assert unguarded(as_text(text)) == text


def test_ordinary_text_is_left_alone():
    assert as_text("Sport;=1+1;Music") == "Sport;'=1+1;Music"
    assert (
        as_text("'t Hart; well-known;a=b")
        == unguarded("'t Hart; well-known;a=b")
        == "'t Hart; well-known;a=b"
    )
