"""The API, as Annif's clients use it."""

import http.client
import json
from datetime import datetime

import pytest
import schemathesis
from annif_client import AnnifClient
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import checks
from serve_support import TOKEN, WITH_TOKEN, save_with_metadata, stored
from tagging_support import MARKUP

from wikicast.corpus.documents import Documents
from wikicast.io.files import read_json
from wikicast.serve.project import Project
from wikicast.tagging.outputs import read_tags

TEXT = "The tram and the bus stop at the medieval castle archive"
TO_LEARN = [{"text": TEXT, "subjects": [{"uri": "History", "label": "ignored"}]}]


@pytest.fixture
def client(address):
    return AnnifClient(api_base=f"{address}/v1/")


def test_annifs_client_finds_the_projects(client, call):
    assert set(client.api_info) == {"title", "version"}
    assert [project["project_id"] for project in client.projects] == ["town", "paper"]
    project = client.get_project("town")
    assert project["is_trained"] and datetime.fromisoformat(project["modification_time"]).tzinfo
    assert project["vocab"] == {"vocab_id": "town", "languages": ["und"], "size": 12, "loaded": True}
    assert project["vocab"] in call("GET", "/v1/vocabs").json()["vocabs"]
    with pytest.raises(ValueError, match="Project 'nothing' not found"):
        client.suggest("nothing", TEXT)


def test_suggestions_follow_limit_and_threshold(client):
    hits = client.suggest("town", TEXT)
    scores = [hit["score"] for hit in hits]
    assert 2 < len(hits) <= 10 and scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] <= 1
    assert {(hit["uri"], hit["label"], hit["notation"]) for hit in hits[:3]} > {
        ("History", "<b>Past</b>", None)
    }
    assert (
        client.suggest("town", TEXT, limit=2) == hits[:2] == client.suggest("town", TEXT, threshold=scores[1])
    )
    assert (
        client.suggest("town", TEXT, limit=0)
        == []
        == client.suggest("town", " ")
        == client.suggest("town", "")
    )
    assert client.suggest("town", TEXT + " " * 2_000_000) == hits


@pytest.mark.parametrize("name", ["town", "paper"])
def test_the_decided_set_and_its_words_are_the_workflows(client, results, name):
    new = Documents.load(results / name / "predict.parquet").take(range(32))
    documents = [{"text": text, "document_id": id} for id, text in zip(new.ids, new.texts, strict=True)]
    answers = client.suggest_batch(name, documents, limit=20)
    assert answers[5]["results"] == client.suggest(name, new.texts[5], limit=20)
    for answer, tagged in zip(answers, read_tags(results / name / "tags.jsonl"), strict=False):
        tags = [hit for hit in answer["results"] if hit["decided"]]
        assert (answer["document_id"], answer["decided"]) == (tagged.id, tagged.labels)
        assert [hit["score"] for hit in tags] == tagged.scores and answer["similar"] is None
        assert tagged.words is None or [hit["words"] for hit in tags] == tagged.words


def test_explain_adds_the_words_of_the_other_subjects(call):
    brief, full = (
        call("POST", "suggest", data={"text": TEXT, "explain": on}).json()["results"] for on in (0, 1)
    )
    assert brief == [hit if hit["decided"] else hit | {"words": None} for hit in full] != full


def test_the_acceptance_threshold_is_the_reports(call, results):
    (line,) = (own for own in read_json(results / "town/metrics.json")["acceptance"] if own["aim"] == 0.9)
    answer = call("POST", "suggest", data={"text": "bus tram station timetable railway bus tram"}).json()
    assert answer["acceptance"] == {"aim": 0.9, "score": line["score"]}
    assert [hit["uri"] for hit in answer["results"] if hit["accepted"]] == ["Transport"]


def test_learn_stores_what_is_complete_and_a_retry_adds_nothing(address, registry):
    client = AnnifClient(api_base=address.replace("://", f"://any:{TOKEN}@") + "/v1/")
    documents = [
        *TO_LEARN,
        {"text": "no subjects"},
        {"subjects": []},
        {"text": "x", "subjects": [], "document_id": 7},
    ]
    documents.append(
        {"text": "half \ud83d", "subjects": [{"uri": "<http://a/b>"}] * 2, "document_id": MARKUP}
    )
    client.learn("town", documents)
    reply = client.learn("town", documents)
    assert (reply.status_code, reply.content) == (204, b"")
    assert stored(registry) == [(None, ["History"]), ("7", []), (MARKUP, ["http://a/b"])]
    assert not registry["paper"].feedback.decisions()


def test_learn_says_when_it_cannot_store(call, registry, tmp_path):
    registry.feedback = None
    assert call("POST", "learn", json=TO_LEARN).json()["title"] == "Learning not allowed"
    registry.feedback = tmp_path
    reply = call("POST", "learn", json=TO_LEARN)
    assert reply.status_code == 503 and str(tmp_path) not in reply.text


def test_metadata_fills_the_text_columns(registry, town):
    assert registry["town"].project.join_text("body", {"title": "Title"}) == "body"
    save_with_metadata(town / "model", town / "model", reading={"text_columns": ["title", "text", "notes"]})
    metadata = {"notes": "Notes", "title": "Title", "other": "x"}
    assert Project(town / "model").join_text("body", metadata) == "Title\nbody\nNotes"


def test_languages_are_detected(client):
    results = client.detect_language("the library opens early xqzzy", ["cy", "en"])["results"]
    assert results[0] == {"language": "en", "score": 0.8} and {"language": None, "score": 0.2} in results


@pytest.mark.parametrize(
    ("status", "method", "route", "options"),
    [
        (400, "POST", "suggest", {"data": {"limit": 1}}),
        (400, "POST", "suggest", {}),
        (400, "POST", "suggest", {"data": {"text": "a", "limit": -1}}),
        (400, "POST", "suggest", {"data": {"text": "a", "limit": 2**31}}),
        (400, "POST", "suggest", {"data": {"text": "a", "threshold": 2}}),
        (400, "POST", "suggest", {"data": {"text": "a", "threshold": "nan"}}),
        (400, "POST", "suggest", {"data": {"text": "a", "language": "xx"}}),
        (400, "POST", "suggest-batch", {"json": {"documents": [{"text": "a"}] * 33}}),
        (400, "POST", "suggest-batch?limit=-1", {"json": {"documents": []}}),
        (400, "POST", "suggest-batch?language=xx", {"json": {"documents": []}}),
        (
            400,
            "POST",
            "suggest-batch",
            {"data": "[" * 99_999, "headers": {"Content-Type": "application/json"}},
        ),
        (400, "POST", "learn", {"json": [*TO_LEARN, {"text": "a", "subjects": [{"label": "no uri"}]}]}),
        (400, "POST", "/v1/detect-language", {"json": {"text": "a", "languages": ["xx"]}}),
        (400, "POST", "/v1/detect-language", {"json": {"text": "a", "languages": ["en"] * 6}}),
        (404, "POST", "/v1/projects/nothing/learn", {"json": []}),
        (404, "GET", "/v1/nothing", {}),
        (405, "GET", "suggest", {}),
        (415, "POST", "suggest", {"json": {"text": "a"}}),
        (415, "POST", "suggest", {"files": {"text": "a"}}),
        (
            415,
            "POST",
            "learn",
            {"data": json.dumps(TO_LEARN), "headers": WITH_TOKEN | {"Content-Type": "text/plain"}},
        ),
    ],
)
def test_errors_are_problems(call, registry, status, method, route, options):
    reply = call(method, route, **options)
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert reply.json().keys() == {"type", "title", "status", "detail"} and reply.json()["status"] == status
    assert not stored(registry)


def test_a_long_field_is_decoded_whole(call):
    def suggestions(text):
        return call("POST", "suggest", data={"text": text}).json()

    # An escape that was cut in two would leave a word, or break one.
    escaped = "".join(f"%{byte:02x}" for byte in f"{' ' * 21_840}{TEXT}".encode())
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert call("POST", "suggest", data=f"text={escaped}", headers=form).json() == suggestions(TEXT)


def test_what_annif_lets_pass(call):
    assert call("POST", "suggest", data={"text": "a", "project": "x", "metadata_a": "b", "language": ""}).ok
    assert call("POST", "suggest-batch", json={"documents": []}).json() == []
    (answer,) = call("POST", "suggest-batch", json={"documents": [{"text": TEXT}], "limit": 1}).json()
    assert len(answer["results"]) > 1 and answer["document_id"] is None
    assert call("GET", "/v1", allow_redirects=False).status_code == 307


@pytest.mark.parametrize("route", ["suggest", "learn"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_its_end(address, route, chunked):
    link = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
    link.putrequest("POST", f"/v1/projects/town/{route}")
    link.putheader("Authorization", WITH_TOKEN["Authorization"])
    link.putheader(*(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", "20000001")))
    link.endheaders(b"%x\r\n%s" % (30_000_000, b" " * 20_000_001) if chunked else None)
    reply = link.getresponse()
    assert (reply.status, reply.headers.get_content_type()) == (413, "text/plain")
    link.close()


def test_the_server_keeps_to_its_openapi_document(address):
    schema = schemathesis.openapi.from_url(f"{address}/v1/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) == 19
    checks.load_all_checks()
    names = ["status_code", "content_type", "response_schema"]
    wanted = checks.CHECKS.get_by_names(["not_a_server_error", *(f"{name}_conformance" for name in names)])
    for operation in operations:

        @settings(max_examples=6)
        @given(
            st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])
        )
        def conforms(case):
            if "project_id" in (case.path_parameters or {}):
                case.path_parameters["project_id"] = "town"
            case.call_and_validate(checks=wanted, headers=WITH_TOKEN)

        conforms()
