"""Training from several files or a folder of full texts, and with a vocabulary."""

import csv
import json
from pathlib import Path

import pytest

from wikicast.config import load_config, refuse_inputs_among_results
from wikicast.corpus.files import train_paths
from wikicast.corpus.ingest import read_train, summarise
from wikicast.corpus.readers.read import read_documents
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import CorpusSettings, PrepareSettings, ReadSettings
from wikicast.corpus.simulate import simulate_documents
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.errors import WikicastError

TEXTS = [row.text for row in simulate_documents(24, 0)]
CONCEPTS = Concepts.from_rows(
    [
        Concept("u:a", [Name("Art")], ["1"]),
        Concept("u:b", [Name("Bank")]),
        Concept("u:c", [Name("Bank")]),
        Concept("u:old", replaced_by=["u:b"], deprecated=True),
    ]
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)


def write_rows(path, texts, labels):
    rows = ({"text": text, "labels": labels[at % len(labels)]} for at, text in enumerate(texts))
    write(path, "\n".join(map(json.dumps, rows)))


def read(train, concepts=None, **settings):
    first, *others = train_paths(CorpusSettings(train=train, **settings))
    source = DocumentSource(first, labels="required")
    prepared = read_train(source, PrepareSettings(), others=others, concepts=concepts)
    return prepared, summarise(prepared, source)


@pytest.mark.parametrize(
    "train", ["in", "in/*", "**/*.*s*", ["in/1.jsonl", "in/2.csv"], ["in/1.jsonl", "in"]]
)
def test_several_files_are_read_as_one(train):
    write_rows("in/1.jsonl", TEXTS[:12], [["a"], ["b"]])
    write("in/2.csv", "text,labels\n" + "".join(f'"{text}",a;b\n' for text in TEXTS[12:]))
    write_rows("in/new.jsonl", ["never learnt"], [["c"]])
    write("in/.DS_Store", "\0")
    prepared, summary = read(train, predict="in/new.jsonl")
    assert prepared.train.texts == TEXTS and prepared.train.ids == [str(at + 1) for at in range(24)]
    assert prepared.train.label_counts() == {"a": 18, "b": 18} and summary.numbered


def test_files_that_are_missing_or_unlike_are_explained():
    with pytest.raises(WikicastError, match=r"in/\*.csv: no file"):
        read("in/*.csv")
    write_rows("a.jsonl", TEXTS, [["a"], ["b"]])
    write("b.libsvm", "1 1:0.5\n")
    with pytest.raises(WikicastError, match=r"b\.libsvm: this holds vectors"):
        read(["a.jsonl", "b.libsvm"])


@pytest.mark.parametrize(
    "given",
    [{"train": ["a.csv", "results/tags/c/*.csv"]}, {"train": "a.csv", "exclude": "results/tags/c/tags.csv"}],
)
def test_an_input_among_the_results_is_refused_in_a_list_or_a_glob(given):
    write("results/tags/c/tags.csv", "")
    with pytest.raises(WikicastError, match="which a run overwrites"):
        refuse_inputs_among_results(load_config({"corpora": {"c": given}}))


def test_a_folder_of_full_texts():
    for at, text in enumerate(TEXTS):
        write(f"in/d{at:02}.txt", f"\ufeff{text}\r\n" * (2000 if at == 0 else 1))
        write(f"in/d{at:02}.key", "Art\n")
        if at % 2:
            write(f"in/d{at:02}.tsv", "<u:b>\tBank\n\n<u:c>\tBank\n")
    write("in/new.txt", "no subjects yet")
    record = {"metadata": {"title": "Title"}, "text": "Text", "subjects": [{"label": "Art"}, {"uri": "u:b"}]}
    write("in/e.json", json.dumps(record, indent=2))
    prepared, summary = read("in", CONCEPTS)
    train = prepared.train
    assert (train.ids[1], train.texts[1], train.labels[:2]) == ("d01", TEXTS[1], [["u:a"], ["u:b", "u:c"]])
    assert (train.ids[-1], train.texts[-1], train.labels[-1]) == ("e", "Title\nText", ["u:a", "u:b"])
    assert train.texts[0].count(TEXTS[0]) == 2000
    assert prepared.set_aside.ids == ["new"] and summary.format == "full_texts"
    assert [id for batch in read_documents("in") for id in batch.ids] == [*train.ids, "new"]
    (one,) = read_documents("in/d00.txt", ReadSettings(format="full_texts"))
    assert one.texts == train.texts[:1]


def test_labels_become_concepts_and_the_others_are_counted_and_listed():
    write_rows("a.jsonl", TEXTS, [["1", "art"], ["u:old", "=Nope"], ["Bank"], ["u:a", "u:b"]])
    prepared, summary = read("a.jsonl", CONCEPTS)
    assert prepared.train.labels[:3] == [["u:a"], ["u:b"], ["u:a", "u:b"]]
    assert (summary.documents, summary.labels, summary.skipped) == (18, 2, {"outside_the_vocabulary": 6})
    counts = {"matched": 5, "replaced": 1, "unknown": 1, "ambiguous": 1, "deprecated": 0, "uses_left_out": 12}
    assert vars(summary.vocabulary) == counts
    prepared.coverage.save("unmatched.csv")
    assert list(csv.reader(Path("unmatched.csv").read_text().splitlines()))[1:] == [
        ["'=Nope", "unknown", "6", ""],
        ["Bank", "ambiguous", "6", "u:b u:c"],
    ]


def test_another_vocabularys_labels_are_refused():
    write_rows("a.jsonl", TEXTS, [["x"], ["y"]])
    with pytest.raises(WikicastError, match="none of its labels, such as 'x', is a concept"):
        read("a.jsonl", CONCEPTS)
