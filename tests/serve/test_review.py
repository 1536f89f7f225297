"""The queues, the decisions and the search behind the review page."""

import csv

import pytest
from tagging_support import MARKUP

from wikicast.corpus.documents import Documents
from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.spreadsheet import unguarded
from wikicast.serve.queues import ReviewQueues
from wikicast.serve.reloading import ModelWatcher
from wikicast.serve.subjects import SubjectIndex
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import read_tags, write_tags


def decide(call, sheet, subjects):
    return call("POST", "decisions", json=sheet | {"subjects": subjects}).json()["number"]


def test_the_queues_are_the_workflows_lists(results):
    queues = ReviewQueues(results / "town/model").current()
    texts = Documents.load(results / "town/predict.parquet").texts
    tags = [
        one for one, text in zip(read_tags(results / "town/tags.jsonl"), texts, strict=True) if text.strip()
    ]
    tags.sort(key=lambda one: (bool(one.labels), not one.unfamiliar, min(one.scores, default=0)))
    assert [one.id for one in queues["tagged"]] == [one.id for one in tags]
    for name in ("missing", "doubtful"):
        with (results / f"town/{name}_labels.csv").open() as file:
            listed = [(unguarded(row["id"]), row["label"]) for row in csv.DictReader(file)]
        assert [one.id for one in queues[name]] == list(dict(listed)) != []
        assert {(one.id, label) for one in queues[name] for label in getattr(one.check, name)} == set(listed)


def test_documents_without_tags_and_unfamiliar_ones_come_first(town):
    tags = [
        one._replace(labels=["Food"], scores=[0.1], unfamiliar=None) for one in read_tags(town / "tags.jsonl")
    ]
    rows = [row for row, text in enumerate(Documents.load(town / "predict.parquet").texts) if text.strip()]
    unfamiliar, untagged = rows[-2:]
    tags[unfamiliar] = tags[unfamiliar]._replace(scores=[0.4], unfamiliar=True)
    tags[untagged] = tags[untagged]._replace(labels=[], scores=[])
    write_tags(town / "tags.jsonl", tags)
    queue = ReviewQueues(town / "model").current()["tagged"]
    assert [one.id for one in queue[:3]] == [tags[row].id for row in (untagged, unfamiliar, rows[0])]


def test_a_text_in_an_unseen_script_is_marked_unfamiliar(call):
    text = "ᚠᚢᚦᚨᚱᚲ ᚷᚹᚺᚾᛁᛃ ᛇᛈᛉᛊᛏᛒ"
    answer, sheet = (
        call("POST", "suggest", data={"text": text}).json(),
        call("POST", "sheet", json={"text": text}).json(),
    )
    assert (answer["unfamiliar"], answer["decided"], sheet["caution"]) == (True, [], "unfamiliar")
    assert call("GET", "queues/missing").json()["sheet"]["caution"] is None


def test_a_decision_shows_at_once_and_can_be_undone(call):
    first = call("GET", "queues/tagged").json()
    number = decide(call, first["sheet"], ["Weather", "Unheard of"])
    again = call("GET", "queues/tagged").json()
    assert again["sheet"]["decision"]["number"] == number and again["queues"][0]["decided"] == 1
    assert {choice["uri"] for choice in again["sheet"]["choices"] if choice["selected"]} == {
        "Weather",
        "Unheard of",
    }
    assert call("GET", "queues/tagged?undecided=true&position=999").json()["position"] == 1
    assert call("POST", "sheet", json={"text": f" {first['sheet']['text']}\r\n"}).json()["decision"]
    assert call("DELETE", f"/v1/projects/paper/decisions/{number}").status_code == 404
    assert call("DELETE", f"decisions/{number}").ok
    assert call("GET", "queues/tagged").json() == first


def test_learn_decides_a_queued_document_by_its_text(call):
    text = call("GET", "queues/missing").json()["sheet"]["text"]
    call("POST", "learn", json=[{"text": text, "subjects": [{"uri": "Food"}]}])
    assert call("GET", "queues/missing").json()["sheet"]["decision"]["subjects"] == ["Food"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_the_export_is_a_training_file_of_the_decisions_that_count(call, tmp_path, format):
    document = {"text": f"{MARKUP}\nÄ", "document_id": MARKUP}
    for subjects in (["Food"], ["History", "a; b"]):
        decide(call, document, subjects)
    call("DELETE", f"decisions/{decide(call, document, ['Sport'])}")
    decide(call, {"text": "plain", "document_id": "d2"}, ["Food", "Sport"])
    path = tmp_path / f"export.{format}"
    path.write_bytes(call("GET", f"decisions?format={format}").content)
    assert [(row.id, row.text, row.labels) for row in read_rows(DocumentSource(path, labels="required"))] == [
        (MARKUP, document["text"], ["History", "a; b"]),
        ("d2", "plain", ["Food", "Sport"]),
    ]
    assert "<b>Past</b>" in path.read_text() and (format == "jsonl" or "\"'=<img" in path.read_text())


def test_ids_that_do_not_tell_documents_apart_are_not_relied_on(town):
    queues = ReviewQueues(town / "model")
    assert all(one.key.id for queue in queues.current().values() for one in queue)
    new, train = Documents.load(town / "predict.parquet"), Documents.load(town / "train.parquet")

    def known_by_text(ids):
        before = queues.current()
        Documents(new.table.set_column(0, "id", [ids])).save(town / "predict.parquet")
        assert queues.current() is before  # the run is under way
        tags = [one._replace(id=id) for one, id in zip(read_tags(town / "tags.jsonl"), ids, strict=True)]
        write_tags(town / "tags.jsonl", tags)
        return {one.id for one in queues.current()["tagged"] if not one.key.id}

    assert known_by_text([*new.ids[:-1], train.ids[1]]) == {train.ids[1]}
    assert len(known_by_text([str(at) for at in range(1, len(new) + 1)])) == len(queues.current()["tagged"])


def test_a_model_on_its_own_has_no_queues(town):
    assert ReviewQueues((town / "model").rename(town / "copy")).current() == {}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("okologie", ["eco", "urban"]),
        ("Oekologie", ["eco", "urban"]),
        ("Aesthetik", ["art"]),
        ("ästhetik", ["art"]),
        ("Göthe", ["poet"]),
        ("covid19", ["virus"]),
        ("Covid 19", ["virus"]),
        ("lodz", ["town"]),
        ("urbanecology", ["urban"]),
        ("necology", []),
        ("ECOLOG", ["eco", "urban"]),
        ("ecology urban", ["urban"]),
        ("strasse", ["road"]),
        ("57.4", ["eco"]),
        ("c++", ["cpp"]),
        ("http://example.org/road", ["road"]),
        ("example", []),
        (".*", []),
    ],
)
def test_subjects_are_found_by_any_name(query, found):
    concepts = [
        Concept("urban", [Name("Stadtökologie", "de"), Name("urban ecology", "en")]),
        Concept("eco", [Name("Ökologie", "de"), Name("ecology", "en")], ["57.4"]),
        Concept("road", [Name("Weg", "de"), Name("Straße", "de", preferred=False)]),
        Concept("art", [Name("Ästhetik")]),
        Concept("poet", [Name("Goethe")]),
        Concept("virus", [Name("COVID-19")]),
        Concept("town", [Name("Łódź")]),
        Concept("cpp", [Name("C++")]),
    ]
    concepts = [one._replace(id=f"http://example.org/{one.id}") for one in concepts]
    subjects = SubjectIndex(Vocabulary(Concepts.from_rows(concepts)))
    assert [one.uri.rpartition("/")[2] for one in subjects.search(query, 10)] == found


def test_a_vocabulary_gives_languages_notations_and_replacements(call, registry, town, monkeypatch):
    concepts = [
        Concept("Transport", [Name("Verkehr", "de"), Name("transport", "en-gb")], ["T1"]),
        Concept("Sport", [Name("Sport", "de")], deprecated=True, replaced_by=["Transport"]),
        Concept("Unused", [Name("Ungenutzt", "de")]),
    ]
    model = TaggingModel.load(town / "model")
    model.with_vocabulary(Vocabulary(Concepts.from_rows(concepts), closed=True), "test").save(town / "model")
    monkeypatch.setitem(registry.watchers, "town", ModelWatcher(town / "model"))
    project = call("GET", "/v1/projects/town").json()
    assert (project["language"], project["vocab"]["languages"], project["vocab"]["size"]) == (
        "de",
        ["de", "en-gb"],
        2,
    )
    for language, name in (("", "Verkehr"), ("EN", "transport")):
        hits = call("POST", "suggest", data={"text": "bus tram choir concert", "language": language}).json()
        assert [(hit["uri"], hit["label"], hit["notation"]) for hit in hits["results"]] == [
            ("Transport", name, "T1")
        ]
    assert call("POST", "suggest", data={"text": "bus", "language": "fi"}).status_code == 400
    assert [
        [one["uri"] for one in call("GET", f"subjects?query={query}").json()] for query in ("ungen", "sport")
    ] == [
        ["Unused"],
        ["Transport"],
    ]
    call("POST", "learn", json=[{"text": "goal", "subjects": [{"uri": "Sport"}, {"uri": "T1"}]}])
    assert call("POST", "sheet", json={"text": "goal"}).json()["decision"]["subjects"] == ["Transport"]
