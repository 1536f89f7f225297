import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikicast.corpus.ingest import read_train
from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.errors import WikicastError
from wikicast.tagging.outputs import TaggedDocument, write_tags


def labels_of(folder, cells, **settings):
    pd.DataFrame({"text": "words", "labels": cells}).to_csv(folder / "a.csv")
    return [
        row.labels
        for row in read_rows(DocumentSource(folder / "a.csv", ReadSettings(**settings), "required"))
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a|b", "c"], [["a", "b"], ["c"]]),
        (["a,b", "c"], [["a", "b"], ["c"]]),
        (["art, music", "art", "music"], [["art", "music"], ["art"], ["music"]]),
        (["Twain, Mark; Rivers", "Poe, Edgar"], [["Twain, Mark", "Rivers"], ["Poe, Edgar"]]),
        (["12 7", "7", "12"], [["12", "7"], ["7"], ["12"]]),
        (["modern art", "folk music", "art"], [["modern art"], ["folk music"], ["art"]]),
        (["a\nb", " a ;; a; "], [["a", "b"], ["a"]]),
        (["15.70;15.7", "[1, 2]", "[]"], [["15.70", "15.7"], ["1", "2"], []]),
        (["<http://x.example/1> <http://x.example/2>"], [["http://x.example/1", "http://x.example/2"]]),
        (["caf\u00e9", "cafe\u0301"], [["café"], ["café"]]),
        (["sport", "NA", "#N/A", "NULL", ""], [["sport"], [], [], [], None]),
        (["12.0", "", "7.0"], [["12"], None, ["7"]]),
        (["15.0", "15.1"], [["15.0"], ["15.1"]]),
        (["EU", "NA"], [["EU"], ["NA"]]),
        (["<urn:a> <urn:b>", "<urn:a>"], [["urn:a", "urn:b"], ["urn:a"]]),
        (["{a,b}", '{"c, d",a}', "{}"], [["a", "b"], ["c, d", "a"], []]),
        (["R&amp;D", "R&D;Sport", "Q&notes"], [["R&D"], ["R&D", "Sport"], ["Q&notes"]]),
        (
            ["[Men's work, Women's work]", "[WIP] fix [ui]"],
            [["Men's work", "Women's work"], ["[WIP] fix [ui]"]],
        ),
        (["[Draft]", "a;[b]", "a"], [["[Draft]"], ["a", "[b]"], ["a"]]),
        (['{"choices": ["a, b", "c"]}', "a, b"], [["a, b", "c"], ["a, b"]]),
        (["{'a': 1.0, 'b': 0.0}", "[{'uri': 'c'}]", "character(0)"], [["a"], ["c"], []]),
        (
            ["艺术；新闻", "艺术、体育", "体育，新闻", "体育", "新闻"],
            [["艺术", "新闻"], ["艺术", "体育"], ["体育", "新闻"], ["体育"], ["新闻"]],
        ),
        (["C#", "F#", "HIV/AIDS", "Law & Order"], [["C#"], ["F#"], ["HIV/AIDS"], ["Law & Order"]]),
        (["Art/Old", "Art/New", "Art"], [["Art/Old"], ["Art/New"], ["Art"]]),
        (["&lt;a&gt;&lt;b&gt;", "[u'a', u'b']", "{a,NULL}"], [["a", "b"], ["a", "b"], ["a"]]),
        (["[a, b]", "[]", "a", "b", "c"], [["a", "b"], [], ["a"], ["b"], ["c"]]),
        (["[12a 7b]", "[7b]", "[]"], [["12a", "7b"], ["7b"], []]),
        (["Science/Tech", "Science", "101", "110"], [["Science/Tech"], ["Science"], ["101"], ["110"]]),
        (["68.31,68.2", "15.7"], [["68.31", "68.2"], ["15.7"]]),
    ],
)
def test_labels_in_a_cell(tmp_path, cells, expected):
    assert labels_of(tmp_path, cells) == expected


def label_lists(names):
    draw = random.Random(0)
    return [sorted(draw.sample(names, draw.choice([1, 1, 2, 3]))) for _ in range(80)]


WORDS = label_lists(["boats", "rail", "maps", "trams", "ports"])
NAMES = label_lists(["Science", "Fiction", "Science Fiction", "Women's health", "Poe, Edgar", "TCP/IP"])
MARKS = [",", ", ", ";", " | ", " ", "#", "/", "::", "、", "\t", "\r\n"]
WRITERS = {
    "json": json.dumps,
    "python": str,
    "tuple": lambda labels: str(tuple(labels)),
    "numpy": lambda labels: str(np.array(labels)),
    "r": lambda labels: f"c({json.dumps(labels)[1:-1]})" if labels[1:] else labels[0],
    "postgres": lambda labels: "{" + ",".join(f'"{own}"' if " " in own else own for own in labels) + "}",
    "airtable": lambda labels: ",".join(f'"{own}"' if "," in own else own for own in labels),
    "stack exchange": lambda labels: f"<{'><'.join(labels)}>",
    "bars": lambda labels: f"|{'|'.join(labels)}|",
    "label studio": lambda labels: json.dumps({"choices": labels}) if labels[1:] else labels[0],
}


@pytest.mark.parametrize("name", WRITERS)
def test_names_with_marks_in_them_survive_each_programs_lists(tmp_path, name):
    assert labels_of(tmp_path, list(map(WRITERS[name], NAMES))) == NAMES


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("slip", [None, ";", ","])
def test_a_separator_is_found_even_if_one_cell_has_another(tmp_path, mark, slip):
    cells = [*map(mark.join, WORDS), (slip or mark).join(["rail", "maps"])]
    assert labels_of(tmp_path, cells) == [*WORDS, ["rail", "maps"]]


def test_marks_in_words_do_not_outvote_the_spaces_between_them(tmp_path):
    lists = label_lists(["c", "c#", "c++", "tcp", "ip", "tcp/ip", "java"])
    assert labels_of(tmp_path, list(map(" ".join, lists))) == lists


@pytest.mark.parametrize(
    ("cells", "place", "example"),
    [
        (["Science", "Fiction", "Science Fiction"] * 9, 4, "Science Fiction"),
        (["a", "Route#5"], 3, "Route#5"),
        (["#boats", "#rail #maps"], 3, "#rail #maps"),
        (["EU", "US", "EU US", "EU UK", "US NZ"], 4, "EU US"),
        (["a", "政治、法律"], 3, "政治、法律"),
        (["1", "3,5"], 3, "3,5"),
        ([*map(",".join, WORDS), "Crime; its causes"], 82, "Crime; its causes"),
    ],
)
def test_an_unclear_cell_is_asked_about(tmp_path, cells, place, example):
    with pytest.raises(WikicastError, match=f"line {place}: '{example}' could be .* set label_separator"):
        labels_of(tmp_path, cells)
    assert labels_of(tmp_path, cells, label_separator="none")[place - 2] == [example]


@pytest.mark.parametrize(
    "cells",
    [
        ["[1, 0, 0]", "[0, 1, 1]"],
        ["[1. 0. 0.]"],
        ["0;1;0"],
        ["[1, 1]", "[0, 1]"],
        ["[0.9, 0.1, 0]"],
        ["0110", "1000"],
        ["[true, false, true]"],
    ],
)
def test_rows_of_ones_and_zeros_are_refused(tmp_path, cells):
    with pytest.raises(WikicastError, match=r"1s and 0s.*flag_columns"):
        labels_of(tmp_path, cells)


def test_labels_may_be_called_0_and_1(tmp_path):
    assert labels_of(tmp_path, ["[0]", "[0, 1]", "[1]"]) == [["0"], ["0", "1"], ["1"]]


def test_the_choice_is_announced(tmp_path, caplog):
    caplog.set_level("INFO", "wikicast")
    labels_of(tmp_path, list(map("#".join, WORDS)))
    read_train(DocumentSource(tmp_path / "a.csv", labels="required"), PrepareSettings())
    assert "a.csv: 5 labels, split at '#', such as '" in caplog.text


ODD = [
    "=1+1",
    "-",
    "-Wren-",
    "@home",
    "'=a",
    "+",
    "a;=b",
    "Poe, Edgar",
    "Poe",
    "Edgar",
    "a|b",
    "[x]",
    "a b",
    '"q"',
    "NA",
    "1.0",
]


@given(st.lists(st.lists(st.sampled_from(ODD), unique=True, min_size=1, max_size=3), min_size=1, max_size=6))
def test_our_own_tags_read_back(tmp_path_factory, lists):
    path = tmp_path_factory.mktemp("tags") / "tags.csv"
    write_tags(path, [TaggedDocument(f"={at}", own, [0.5] * len(own)) for at, own in enumerate(lists)])
    rows = read_rows(DocumentSource(path, ReadSettings(text_columns="id"), "required"))
    assert [(row.id, row.labels) for row in rows] == [(f"={at}", own) for at, own in enumerate(lists)]
