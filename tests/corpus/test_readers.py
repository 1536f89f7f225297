import csv
import gzip
import json
import re
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from support import shared

from wikicast.corpus.documents import Documents
from wikicast.corpus.readers.read import read_documents, read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import ReadSettings
from wikicast.corpus.vocabulary.read import read_label_names
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError

ROWS = [
    ("007", 'Η γάτα, "said" he;\nand left', ["Cats", "Travel, local"]),
    ("b", "東京の電車", ["Trains"]),
    ("c", "Äänestys alkoi", ["Politics", "Cats"]),
]
FRAME = pd.DataFrame(ROWS, columns=["id", "text", "labels"])
JOINED = FRAME.assign(labels=FRAME["labels"].map("; ".join))


def read(path, **settings):
    return list(read_rows(DocumentSource(path, ReadSettings(**settings), labels="required")))


def texts(path, **settings):
    return [(row.id, row.text, row.labels) for row in read(path, **settings)]


def vectors(rows):
    return [(dict(zip(row.indices.tolist(), row.values.tolist(), strict=True)), row.labels) for row in rows]


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def workbook_with_a_title(path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Records")
    for row in [["Catalogue export"], [], ["ID", "Text", "Labels"], *JOINED.to_numpy().tolist()]:
        sheet.append(row)
    book.save(path)


WRITERS = {
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.jsonl.gz": lambda path: JOINED.to_json(path, orient="records", lines=True, force_ascii=False),
    "list.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "jsonl.txt": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.csv": lambda path: JOINED.to_csv(path, index=False),
    "python_lists.csv.bz2": lambda path: FRAME.to_csv(path),
    "numpy_lists.csv": lambda path: FRAME.assign(labels=FRAME["labels"].map(np.array)).to_csv(path),
    "excel.CSV": lambda path: JOINED.rename(columns=str.upper).to_csv(path, sep=";", encoding="utf-8-sig"),
    "a.tsv": lambda path: JOINED.to_csv(path, sep="\t", index=False),
    "unicode.txt": lambda path: JOINED.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "a.xlsx": workbook_with_a_title,
    "lists.parquet": FRAME.to_parquet,
    "categories.parquet": JOINED.astype("category").to_parquet,
    "bytes.parquet": FRAME.assign(text=FRAME["text"].map(str.encode)).to_parquet,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_documents(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert texts(tmp_path / name) == ROWS


WORDS = st.text(st.sampled_from("aZя語 ,;|\t\n\"'#<{="), max_size=12).map(lambda text: f"w{text}w")


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_survives_a_delimited_file(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("delimited") / "a.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        lines = [("labels", "title", "text"), *(("a|b", *row) for row in rows)]
        csv.writer(stream, delimiter=delimiter).writerows(lines)
    assert texts(path) == [(str(at), "\n".join(row), ["a", "b"]) for at, row in enumerate(rows, 1)]


def test_column_mapping(file):
    path = file("a.csv", "Nr,Kurz Text,Titel,Fach,Ort,C++,C#,text\n7,about,On,a/b,c,1,0,unused\n")
    settings = {"id_column": "nr", "text_columns": ["Titel", "kurz_text"], "label_separator": "/"}
    found = texts(path, label_columns=["Fach", "Ort"], flag_columns=["C#", "C++"], **settings)
    assert found == [("7", "On\nabout", ["a", "b", "c", "C++"])]


def test_numbers_as_ids_and_labels(tmp_path, file):
    pd.DataFrame({"id": [1, None], "text": ["a", None], "label": [3, None]}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert texts(tmp_path / "a.parquet") == [("1", "a", ["3"]), ("2", "", None)]
    path = file("a.jsonl", '{"id": 0, "text": "a", "labels": [0, 15.70, {"uri": "x", "label": "y"}]}')
    assert texts(path) == [("0", "a", ["0", "15.70", "x"])]


def test_ids_lose_the_decimals_that_pandas_adds(file):
    assert [row.id for row in read(file("a.csv", "id,text,labels\n1001.0,a,x\n,b,x\nA7,c,x"))] == [
        "1001",
        "2",
        "A7",
    ]
    assert [row.id for row in read(file("b.csv", "id,text,labels\n1.0,a,x\n1.1,b,x"))] == ["1.0", "1.1"]


def test_inner_objects_hold_text_too(file):
    record = {
        "text": "c",
        "metadata": {"abstract": "b", "title": "a", "isbn": 1},
        "x": {"y": "d"},
        "tags": ["z"],
    }
    path = file("a.jsonl", json.dumps(record))
    assert texts(path) == [("1", "a\nb\nc", ["z"])]
    assert texts(path, text_columns="x.y") == [("1", "d", ["z"])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,labels\nŁódź,x"),
        ("a.txt", "Łódź\t<x>"),
        ("a.jsonl", '{"text": "Łódź", "labels": ["x"]}'),
    ],
)
def test_a_given_encoding(file, name, content):
    assert texts(file(name, content.encode("cp1250")), encoding="cp1250") == [("1", "Łódź", ["x"])]


def test_a_record_without_labels_borrows_no_other_field(file):
    path = file("a.jsonl", '{"text": "a", "category": "book"}\n{"text": "b", "labels": ["x"]}')
    assert [row.labels for row in read(path)] == [None, ["x"]]


def test_annif(file):
    content = '"Quoted" start\t\n\n#1 hit, again\t<http://x.example/1> <urn:x:2>\r\nNo tab\n'
    content += '"Saved ""by"" Excel"\t<x:3>\nA\ttab\t<x:3>\t<x:4>\n'
    assert texts(file("a.tsv.gz", gzip.compress(content.encode()))) == [
        ("1", '"Quoted" start', []),
        ("2", "#1 hit, again", ["http://x.example/1", "urn:x:2"]),
        ("3", 'Saved "by" Excel', ["x:3"]),
        ("4", "A tab", ["x:3", "x:4"]),
    ]
    with_header = file("b.tsv", "text\tlabels\nwords\t<http://x.example/1>\n")
    assert texts(with_header) == [("1", "words", ["http://x.example/1"])]
    bare = file("c.tsv", "words\thttp://x.example/1  http://x.example/2  \n")
    assert texts(bare) == [("1", "words", ["http://x.example/1", "http://x.example/2"])]


def test_annif_as_a_spreadsheet_saves_it(file):
    content = (
        'One\t<x:1>\tchecked\n"Two\n""lines""\nor three"\t<x:1>, <x:2>\t\n"Open\t<x:2>\tno\nNone\t\tlater\n'
    )
    assert texts(file("a.tsv", content)) == [
        ("1", "One", ["x:1"]),
        ("2", 'Two\n"lines"\nor three', ["x:1", "x:2"]),
        ("3", '"Open', ["x:2"]),
        ("4", "None", []),
    ]


def test_fasttext(file):
    assert [row.labels for row in read(file("a.txt", "A title\n__label__a x\n__label__b y"))] == [
        [],
        ["a"],
        ["b"],
    ]
    assert texts(file("a.txt", '"__label__a A ""b"", c\0"')) == [("1", 'A "b", c', ["a"])]
    content = "__label__a __label__b Some words\nOthers, __label__a here\nNo label\n__label__c\tAfter a tab\n"
    assert texts(file("a.train", content)) == [
        ("1", "Some words", ["a", "b"]),
        ("2", "Others, here", ["a"]),
        ("3", "No label", []),
        ("4", "After a tab", ["c"]),
    ]


@given(st.integers(0, 1000), st.booleans())
def test_libsvm_reads_what_scikit_learn_writes(tmp_path_factory, seed, zero_based):
    path = tmp_path_factory.mktemp("libsvm") / "train.txt"
    features = sparse.hstack([np.ones((6, 1)), sparse.random(6, 30, 0.2, rng=seed)]).tocsr()
    labels = np.random.default_rng(seed).random((6, 4)) < 0.4
    dump_svmlight_file(features, labels, str(path), zero_based=zero_based, multilabel=True, comment="a note")
    documents = Documents.from_rows(read(path))
    found = documents.features(31 + (not zero_based)).toarray()[:, int(not zero_based) :]
    assert found == pytest.approx(features.toarray())
    assert documents.labels == [list(map(str, np.flatnonzero(row))) for row in labels]


def test_libsvm_as_people_write_it(file):
    path = file("a.txt", "4 9 3\n103,5 7:0.5 2:1e-0\n\n 3:2 # no label\n+1, 2.0\t4:0 5:1\n6\n")
    assert vectors(read(path)) == [
        ({2: 1, 7: 0.5}, ["103", "5"]),
        ({3: 2}, []),
        ({5: 1}, ["1", "2"]),
        ({}, ["6"]),
    ]


def arff(relation, attributes, data):
    lines = [f"@attribute {attribute}" for attribute in attributes]
    return "\n".join(["% a comment", f"@RELATION\t{relation}", *lines, "", "@data", data])


LABELS, FEATURES = ["'a b' {0,1}", "c {0,1}"], ["id numeric", "w {0,1}"]
MULAN = (
    '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="a b"><label name="c"/></label></labels>'
)


@pytest.mark.parametrize(
    "content",
    [
        arff("'x: -C 2 -split 1'", LABELS + FEATURES, "{0 1,2 0.5}\n\n{0 1, 1 1, 3 1}\n{}"),
        arff("'x: -C -2'", FEATURES + LABELS, "0.5,0,1,0\n0,1,1,1\n0,0,0,0"),
        arff(
            "'5%: -C 2' % why",
            ["'a b'{0,1}", "c{0,1} % it's", "day DATE 'yyyy-MM-dd HH'", "id real [0,1]", "w {0,1}"],
            "1,0,'2024-01-31 09',0.5,0, {2.5}\n1,1,?,0,1 % doubtful\n0,0,?,0,0,{1} %",
        ),
        arff("'x: -C 2'", LABELS + FEATURES, "{0 1,2 0.5}, {3}\n{0 1,1 1,3 1} % both\n{},{0.5}"),
        arff("x", FEATURES + LABELS, "{0 0.5,2 1}\n{1 1,2 1,3 1}\n{}"),
    ],
)
def test_arff_in_meka_and_mulan_conventions(file, content):
    file("x.xml", MULAN)
    expected = [({0: 0.5}, ["a b"]), ({1: 1}, ["a b", "c"]), ({}, [])]
    assert vectors(read(file("x-train.arff", content))) == expected


def test_arff_to_tag_is_matched_by_name(file):
    path = file(
        "new.arff", arff("'x: -C 2'", [*LABELS, "new numeric", *FEATURES[::-1]], "{0 ?,2 9,3 1,4 0.5}")
    )
    (batch,) = read_documents(path, feature_names=["id", "w"])
    assert batch.features(2).toarray().tolist() == [[0.5, 1]]


@pytest.mark.parametrize(
    ("name", "documents", "labels"), [("bibtex-train.arff", 4880, 159), ("Enron.arff", 1702, 53)]
)
def test_real_arff(name, documents, labels):
    rows = read(next(shared("formats/arff").glob(f"{name}*")))
    assert (len(rows), len(Counter(label for row in rows for label in row.labels))) == (documents, labels)


GOOD = '{"text": "a", "labels": ["x"]}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", GOOD + '\n{"text": "b", "lab', "line 3: not valid JSON"),
        ("a.jsonl", GOOD + '"words"', "line 2: not an object"),
        ("a.jsonl", GOOD + "[" * 100_000, "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a", "labels": [["x"]]}', "line 1: ['x'] is not a label"),
        ("a.jsonl", '{"text": {"en": "a"}, "labels": ["x"]}', "line 1: 'text' holds an object"),
        ("a.jsonl", '{"prose": "a", "labels": ["x"]}', "no column 'text'; the file has 'prose', 'labels'"),
        ("a.jsonl.gz", gzip.compress(GOOD.encode() * 500)[:-12], "cut short"),
        ("a.csv", "", "empty"),
        ("a.csv", "Export\n\ntext,genre\na,b\n", "no column 'labels'; the file has 'text', 'genre'"),
        ("a.csv", "text,tags,category\na,b,c\n", "could be in 'tags' or 'category'"),
        ("a.csv", "text,labels,labels\na,b,c\n", "two columns are called 'labels'"),
        ("a.csv", "text,labels\na,b\nc, d,e\n", "line 3: 3 cells"),
        ("a.csv", 'text,labels\na,"Twain, Mark"\nb,"Poe, Edgar"\n', "set label_separator"),
        ("a.csv", "text,labels\na,b;c\nd,e|f\n", "set label_separator"),
        ("a.xlsx", "not a workbook", "save it again"),
        ("a.parquet", "PAR1 and no more", "cut short"),
        ("a.tsv", "a\t<x:1>\n" * 100 + "b\tc\n", "line 101: 'c' is not a list of subjects"),
        ("a.libsvm", "1 1:1\n2 1:x\n", "line 2: '1:x' is not index:value"),
        ("a.libsvm", "1 1:1 1:2\n", "line 1: feature 1 is given twice"),
        ("a.libsvm", "1 1:1e99\n", "line 1: feature 1 is 1e+99"),
        ("a.libsvm", "1 4000000000:1\n", "past the limit"),
        ("a.arff", arff("x", LABELS + FEATURES, "{}"), "nothing says which attributes are labels"),
        ("a.arff", arff("'x: -C 9'", LABELS + FEATURES, "{}"), "-C 9 does not fit"),
        ("a.arff", arff("'x: -C 2'", LABELS + FEATURES, "{}\n{7 1}"), "line 10: not valid ARFF"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_bad_input_names_the_file_and_the_cause(file, name, content, message):
    with pytest.raises(WikicastError, match=f"{name}.*{re.escape(message)}"):
        read(file(name, content))


def test_documents_to_tag_stream_in_batches_without_labels(file):
    lines = [json.dumps({"text": f"w{at}", "labels": [["unreadable"]]}) for at in range(5000)]
    batches = read_documents(file("a.jsonl", "\n".join([*lines, "broken"])))
    first = next(batches)
    assert (len(first), first.texts[-1], set(first.labels)) == (4096, "w4095", {None})
    with pytest.raises(WikicastError, match="line 5001"):
        next(batches)


@pytest.mark.parametrize(
    ("name", "content", "overrides", "expected"),
    [
        ("a.txt", "Words, more\nText\n", {}, ["Words, more", "Text"]),
        ("a.tsv", "id\ttext\n7\tWords\n", {}, ["Words"]),
        ("a.txt", '{"text": "Words"}', {}, ["Words"]),
        ("a.csv", "Prose,text\nWords,No", {"text_columns": "prose"}, ["Words"]),
        ("a.txt", "text\nWords\n", {"format": "annif"}, ["text", "Words"]),
    ],
)
def test_a_models_format_is_the_last_resort_for_another_file(file, name, content, overrides, expected):
    (batch,) = read_documents(file(name, content), ReadSettings(format="annif"), overrides=overrides)
    assert batch.texts == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"text_colums": "a"}, "the nearest valid key is 'text_columns'"),
        ({"namespaces": "main"}, "namespaces"),
        ({"encoding": "klingon"}, "not an encoding"),
    ],
)
def test_a_mistyped_override_is_explained(file, overrides, message):
    with pytest.raises(WikicastError, match=f"--set: .*{message}"):
        read_documents(file("a.csv", "text\na"), overrides=overrides)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'label,name\nhttp://x.example/1,"Art, modern"\n2,Äly\n3,Unused\n'),
        ("a.csv", "Subjects\n\nBezeichnung;Nr\nArt, modern;http://x.example/1\nÄly;2\n"),
        ("a.csv", 'http://x.example/1,"Art, modern"\n2,Äly\n'),
        ("a.csv", 'uri,notation,label_fi,label_en\nhttp://x.example/1,7,Taide,"Art, modern"\n2,8,x,Äly\n'),
        ("a.csv", 'uri,notation,label_fi,label_sv\nhttp://x.example/1,QA1,,"Art, modern"\n2,Qb,Äly,x\n'),
        ("a.csv", 'Nr,Klasse,Benennung\nhttp://x.example/1,QA1,"Art, modern"\n2,QB,Äly\n'),
        ("a.tsv", "<http://x.example/1>\tArt, modern\n2\tÄly\t15.7\n"),
        ("a.jsonl", '{"id": "http://x.example/1", "label": "Art, modern"}\n{"id": 2, "label": "Äly"}'),
    ],
)
def test_label_names(file, name, content):
    named = read_label_names(file(name, content), {"http://x.example/1", "2", "nameless"})
    names = dict(zip(named.ids, Vocabulary(named).names(named.ids), strict=True))
    assert names == {"http://x.example/1": "Art, modern", "2": "Äly"}


def test_label_names_for_other_labels_are_refused(file):
    with pytest.raises(WikicastError, match="names none of the training labels, such as 'a'"):
        read_label_names(file("a.csv", "label,name\n1,One\n"), {"a"})
