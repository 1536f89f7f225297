"""Subject headings with subdivisions, from several thesauri."""

import json
import random

import numpy as np
import pytest
from pymarc import Field, MARCReader, Record, Subfield
from support import snakemake

from wikicast import Tagger
from wikicast.corpus.marc.thesauri import HeadingField, Headings
from wikicast.tagging.evaluation.saved import score_file
from wikicast.tagging.headings.index import HeadingIndex
from wikicast.tagging.headings.model import HeadingDecision
from wikicast.tagging.headings.scores import score_thesauri
from wikicast.tagging.predict import predict_file
from wikicast.tagging.ranked import Ranked

TOPICS = ["Bridges", "Fraud", "Lasers", "Rivers", "Schools", "Wheat"]
PLACES = [f"Place {number}" for number in range(40)]
FAST, LCSH = (HeadingField("650", "  ", (), source) for source in ("fast", "lcsh"))
INDEX = HeadingIndex(
    Headings(
        names={"lc:1": "Fraud", "fast:1": "Fraud", "fast:2": "Lasers--Testing"},
        fields={"lc:1": LCSH, "Fraud--Ohio": LCSH, "Rivers--Ohio": LCSH, "fast:1": FAST, "fast:2": FAST},
    )
)


def records(count, seed):
    """Texts that name their topic, and its subdivision if that is History, but never its place."""
    draw = random.Random(seed)
    for _ in range(count):
        topic, is_history = draw.choice(TOPICS), draw.random() < 0.4
        filler = " ".join(draw.sample([f"word{number}" for number in range(60)], 5))
        text = f"{topic} {'through the centuries' if is_history else 'today'} {filler}"
        yield text, topic, "History" if is_history else draw.choice(PLACES)


def test_a_main_heading_is_a_label_of_its_own_thesaurus():
    labels = ["Fraud--Ohio", "fast:1", "lc:1", "Rivers--Ohio", "fast:2", "Pandemic, 2020---History", "--a"]
    assert INDEX.main_labels(labels) == [
        "lc:1",
        "fast:1",
        "lc:1",
        "Rivers",
        "fast:2",
        "Pandemic, 2020-",
        "--a",
    ]
    assert INDEX.thesaurus("Rivers") == "lcsh"
    assert INDEX.with_implied(["Fraud--Ohio"], ["lc:1", "fast:1", "Rivers"]) == ["Fraud--Ohio", "lc:1"]


def test_a_main_heading_is_its_own_main_heading_even_if_thesauri_share_its_text():
    fields = {"lc:1": LCSH, "Fraud": LCSH, "Fraud--Ohio": FAST}
    index = HeadingIndex(Headings(names={"lc:1": "Fraud"}, fields=fields))
    assert index.main_labels(list(fields)) == ["lc:1"] * 3


def test_each_thesaurus_is_scored_apart():
    true, tags = [["Fraud--Ohio", "fast:1"], ["Rivers--Ohio"]], [["lc:1"], ["Rivers--Ohio", "fast:1"]]
    scores = score_thesauri(true, tags, INDEX)
    assert (scores.by_thesaurus["lcsh"].main_micro_f1, scores.by_thesaurus["lcsh"].micro_f1) == (1, 0.5)
    assert scores.by_thesaurus["fast"].main_micro_f1 == 0
    assert scores.overall.main_micro_f1 == pytest.approx(2 / 3)
    assert score_thesauri([["a"]], [["a"]], HeadingIndex()) is None


@pytest.mark.parametrize(
    ("scores", "tags"),
    [
        ([0.9, 0.6, 0.5], [1, 2]),
        ([0.9, 0.6, 0.3], [1]),
        ([0.9, 0.4, 0.3], [0]),
        ([0.15, 0.14, 0.01], [0]),
        ([0.05, 0.04, 0.01], []),
    ],
)
def test_subdivisions_are_given_if_sure_and_else_the_main_heading(scores, tags):
    ranked = Ranked(np.array([[0, 1, 2]], np.int32), np.array([scores], np.float32))
    chosen = HeadingDecision(main_of_label=np.zeros(3, np.int32), threshold=0.2).choose(ranked)
    assert ranked.labels[chosen].tolist() == tags


@pytest.mark.parametrize(
    ("scores", "tags"),
    [
        ([0.9, 0.4, 0.3], [0]),
        ([0.7, 0.3, 0.25], [1, 2]),
        ([0.4, 0.15, 0.1], [1]),
        ([0.4, 0.07, 0.05], [0]),
        ([0.05, 0.04, 0.01], []),
    ],
)
def test_an_unsure_main_heading_comes_with_its_likely_subdivisions(scores, tags):
    ranked = Ranked(np.array([[0, 1, 2]], np.int32), np.array([scores], np.float32))
    chosen = HeadingDecision(np.zeros(3, np.int32), threshold=0.2, likely_share=0.2).choose(ranked)
    assert ranked.labels[chosen].tolist() == tags


@pytest.mark.slow
def test_headings_in_a_table_are_learnt_and_no_implied_main_heading_is_called_missing():
    texts, topics, subdivisions = zip(*records(300, 0), strict=True)
    labels = [[f"{topic}--{rest}"] for topic, rest in zip(topics, subdivisions, strict=True)]
    tagger = Tagger(fast=True).fit(texts, labels)
    tagged = tagger.tag(
        [
            "Rivers today word1 word2 word3 word4 word5",
            "Wheat through the centuries word1 word2 word3 word4 word5",
        ],
        explain=True,
    )
    assert [one.labels for one in tagged] == [["Rivers"], ["Wheat--History"]]
    assert tagged[0].words[0][0] == "rivers"
    assert tagger.labels_to_check().empty
    excluded = tagger.set_params(exclude=["Wheat--History"])
    assert excluded.tag(["Wheat through the centuries word1 word2 word3 word4 word5"])[0].labels == ["Wheat"]


def write_marc(path, rows, first_id):
    with path.open("wb") as file:
        for number, (text, topic, rest) in enumerate(rows, first_id):
            record = Record(force_utf8=True)
            record.add_field(Field("001", data=f"r{number}"), Field("245", "00", [Subfield("a", text)]))
            if topic:
                uri = f"http://id.worldcat.org/fast/{TOPICS.index(topic)}"
                fast = [Subfield("a", topic), Subfield("0", uri), Subfield("2", "fast")]
                record.add_field(Field("650", " 0", [Subfield("a", topic), Subfield("x", rest)]))
                record.add_field(Field("650", " 7", fast))
            file.write(record.as_marc())


@pytest.mark.slow
def test_marc_records_get_main_headings_in_their_thesaurus_and_each_is_scored(tmp_path):
    write_marc(tmp_path / "train.mrc", records(300, 0), 0)
    write_marc(tmp_path / "new.mrc", records(60, 1), 1000)
    corpus = {"train": "train.mrc", "predict": "new.mrc", "fast": True, "classifiers": 1}
    snakemake(tmp_path, {"corpora": {"c": corpus}}, "results/tags/c/report.html")
    folder = tmp_path / "results/tags/c"
    metrics = json.loads((folder / "metrics.json").read_text())
    lcsh = metrics["headings"]["by_thesaurus"]["lcsh"]
    assert lcsh["main_micro_f1"] > 0.95 and lcsh["micro_f1"] < 0.6
    assert metrics["acceptance"][0]["precision"] > 0.9 > metrics["precision"]
    evaluated = score_file(folder / "model", tmp_path / "new.mrc").headings.by_thesaurus["lcsh"]
    assert vars(evaluated) == pytest.approx(lcsh, abs=1e-5)
    assert "Micro F1 by thesaurus" in (folder / "report.html").read_text()

    text = "Rivers today word1 word2 word3 word4 word5"
    write_marc(tmp_path / "more.mrc", [(text, None, None), (text, "Rivers", "Place 1")], 2000)
    predict_file(folder / "model", tmp_path / "more.mrc", tmp_path / "out.mrc")
    bare, catalogued = MARCReader((tmp_path / "out.mrc").read_bytes())
    added = sorted((field.indicator2, field["a"], field.get("x")) for field in bare.get_fields("650"))
    assert added == [("0", "Rivers", None), ("7", "Rivers", None)]
    assert not catalogued.get_fields("883")
