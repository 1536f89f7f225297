"""Whole models: awkward corpora, streaming, explanations and the saved format."""

import json
import shutil
import tarfile
from pathlib import Path
from warnings import catch_warnings

import numpy as np
import pandas as pd
import pytest
from tagging_support import f1_of, require_embeddings, simulated, texts

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.tagging.estimator import Tagger
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.pipeline import train as train_model
from wikicast.tagging.planning import make_plan
from wikicast.tagging.predict import predict_file
from wikicast.tagging.settings import TaggingSettings

pytestmark = pytest.mark.slow

METHODS = ["stack", "puurula-read"]
NEW = simulated(120, seed=1)


def fitted(given, labels, **settings):
    """It keeps every member."""
    with catch_warnings(action="ignore", category=UserWarning):
        return Tagger(search_iterations=0, topic_sweeps=10, selection_restarts=0, **settings).fit(
            given, labels
        )


def train(documents, **settings):
    return fitted(documents.texts, documents.labels, **settings).model_


@pytest.fixture(scope="module", params=METHODS)
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(simulated(200), method=request.param, time_ordered=True).save(folder)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return TaggingModel.load(folder)


def labels_of(model, documents):
    return [tagged.labels for tagged in model.tag([documents])]


def test_200_documents_are_enough(model):
    assert f1_of(labels_of(model, NEW), NEW.labels) > 0.72
    for tagged in model.tag([NEW]):
        assert tagged.scores == sorted(tagged.scores, reverse=True)
        assert 0 < tagged.scores[-1] <= tagged.scores[0] <= 1


@pytest.mark.parametrize("size", [1, 7])
def test_batches_change_nothing(model, size):
    batches = [NEW.take(range(start, start + size)) for start in range(0, 14, size)]
    assert list(model.tag(batches, explain=True)) == list(model.tag([NEW.take(range(14))], explain=True))


def test_empty_texts_get_no_tags_and_unknown_words_a_guess_only_as_published(model):
    found = list(model.tag([texts("", " \n", "zzzz qqqq", "...", "tram " * 100_000)], explain=True))
    guesses = model.metadata.method == "puurula-read"
    assert [bool(tagged.labels) for tagged in found] == [False, False, guesses, guesses, True]
    assert not any(found[2].words) and found[2].similar == []
    assert found[4].labels[0] == "Transport"
    assert list(model.tag([])) == list(model.tag([texts()])) == []


def test_explanations_name_the_telling_words_and_the_twin(model):
    known = simulated(200)
    new = (
        "The BUS and tram for the old town, medieval archive, bus, tram",
        "A medieval archive by the bus stop: the archive, medieval",
        known.texts[5],
    )
    transport, history, twin = model.tag([texts(*new)], explain=True)
    assert set(transport.words[transport.labels.index("Transport")][:2]) == {"bus", "tram"}
    assert set(history.words[history.labels.index("History")][:2]) == {"medieval", "archive"}
    assert twin.similar[0] == "5"


def test_a_file_streams_through_and_its_labels_are_ignored(model, folder, tmp_path):
    rows = [f'{id},"{text}",Wrong' for id, text in zip(NEW.ids, NEW.texts, strict=True)]
    (tmp_path / "new.csv").write_text("\n".join(["id,body text,labels", *rows]))
    predict_file(folder, tmp_path / "new.csv", tmp_path / "tags.jsonl", reading={"text_columns": "body text"})
    found = list(read_tags(tmp_path / "tags.jsonl"))
    assert [tagged.id for tagged in found] == NEW.ids
    assert [tagged.labels for tagged in found] == labels_of(model, NEW)


def test_the_wrong_kind_of_input_is_refused_and_nothing_is_written(folder, tmp_path):
    (tmp_path / "new.libsvm").write_text("1 3:0.5\n")
    with pytest.raises(WikicastError, match="trained on text, and the documents are vectors"):
        predict_file(folder, tmp_path / "new.libsvm", tmp_path / "tags.csv")
    assert not (tmp_path / "tags.csv").exists()


def test_a_damaged_or_newer_model_is_refused(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / "combiner.npz").write_bytes((copy / "combiner.npz").read_bytes()[:-9])
    with pytest.raises(WikicastError, match="damaged"):
        TaggingModel.load(copy)
    (copy / "model.json").write_text(json.dumps({"kind": "tagging", "format_version": 99, "sha256": {}}))
    with pytest.raises(WikicastError, match="upgrade wikicast"):
        TaggingModel.load(copy)


def test_saving_replaces_a_model_and_nothing_else(model, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    model.save(copy)
    assert (copy / "model.json").read_text() == (folder / "model.json").read_text()
    (copy / "members/notes.txt").write_text("mine")
    for taken in (tmp_path, copy, copy / "members/notes.txt"):
        with pytest.raises(WikicastError, match="would delete"):
            model.save(taken)
    assert (copy / "members/notes.txt").read_text() == "mine"


def test_a_vocabulary_may_have_labels_that_no_document_has():
    plan = make_plan(TaggingSettings(fast=True), 0)
    model = train_model(
        simulated(200),
        plan,
        ModelMetadata(),
        Vocabulary(Concepts.named({"Astronomy": "Stars", "Music": "Music"})),
    ).model
    assert (len(model.metadata.labels), model.metadata.labels[-1]) == (13, "Astronomy")
    assert f1_of(labels_of(model, NEW), NEW.labels) > 0.7


@pytest.mark.parametrize("method", METHODS)
def test_ten_documents_with_a_constant_label_and_one_seen_once(method):
    given = ["red apple", "blue sea"] * 4 + ["red apple", "green frog"]
    labels = [["all", text.split()[0]] for text in given]
    model = train(texts(*given, labels=labels), method=method)
    assert list(map(set, labels_of(model, texts("a red apple", "the blue sea")))) == [
        {"all", "red"},
        {"all", "blue"},
    ]


@pytest.mark.parametrize("method", METHODS)
def test_texts_without_a_word_give_the_commonest_label(method):
    model = train(texts(*["..."] * 20, labels=[["a"]] * 17 + [["b"]] * 3), method=method)
    assert labels_of(model, texts("anything")) == [["a"]]


@pytest.mark.parametrize("method", METHODS)
def test_no_tag_where_such_training_documents_had_none(method):
    documents = texts(*["red apple", "nothing much"] * 30, labels=[["fruit"], []] * 30)
    model = train(documents, method=method, classifiers=2, keep_unlabelled=True)
    assert labels_of(model, texts("an apple", "nothing")) == [["fruit"], []]


@pytest.mark.parametrize("method", METHODS)
def test_signed_measurements_on_any_scale(method):
    signs = np.random.default_rng(0).normal(size=(500, 4))
    rows = signs * [1e4, 1e-3, 1, 1] + [1e6, 0, -5, 0]
    labels = [["high" if a > 0 else "low", "up" if b > 0 else "down"] for a, b, *_ in signs]
    tagger = fitted(
        pd.DataFrame(rows[:400], columns=["height", "slope", "x", "y"]), labels[:400], method=method
    )
    assert tagger.score(rows[400:], labels[400:]) > 0.9
    tagged = tagger.tag([[1.02e6, -2e-3, -5, 0.1]], explain=True)[0]
    assert {label: words[0] for label, words in zip(tagged.labels, tagged.words, strict=True)} == {
        "high": "height",
        "down": "slope",
    }
    with pytest.raises(WikicastError, match="ordinary number"):
        tagger.predict([[np.nan, 0, 0, 0]])


@pytest.mark.parametrize(
    ("version", "name"),
    [
        *((1, name) for name in ("stack", "puurula-read", "vectors")),
        *((2, name) for name in ("many-labels", "sentences")),
        *((3, name) for name in ("records", "names", "headings", "subjects")),
        *((4, name) for name in ("names", "headings", "subjects")),
    ],
)
def test_every_format_still_gives_the_same_tags(version, name, tmp_path):
    """Between them, the samples hold every class that a model can store."""
    if name == "sentences":
        require_embeddings()
    sample = Path(__file__).with_name("samples") / f"format-{version}-simulated-{name}.tar.xz"
    with tarfile.open(sample) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(tmp_path)
    predict_file(tmp_path / "model", next(tmp_path.glob("new.*")), tmp_path / "found.jsonl", explain=True)
    for found, saved in zip(
        read_tags(tmp_path / "found.jsonl"), read_tags(tmp_path / "tags.jsonl"), strict=True
    ):
        # Format 1 has no acceptance threshold, and so accepts nothing.
        accepted = saved.accepted or [False] * len(saved.labels)
        assert found == saved._replace(scores=pytest.approx(saved.scores, abs=2e-3), accepted=accepted)
