"""The API, as Annif's clients use it."""

import base64
import http.client
import json
from datetime import datetime
from urllib.parse import quote_plus

import pytest
import schemathesis
from annif_client import AnnifClient
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import checks
from tagging_support import MARKUP

from wikicast.corpus.documents import Documents
from wikicast.io.files import read_json
from wikicast.serve.access import Access
from wikicast.serve.annif import _unquoted
from wikicast.tagging.outputs import read_tags

TEXT = "The tram and the bus stop at the medieval castle archive"
LESSON = [{"text": TEXT, "subjects": [{"uri": "History", "label": "ignored"}]}]
GUARDED = [
    ("POST", "learn", {"json": LESSON}),
    ("POST", "decisions", {"json": {"text": TEXT, "subjects": []}}),
    ("POST", "sheet", {"json": {"text": TEXT}}),
    ("POST", "suggest", {"data": {"text": TEXT, "similar": "true"}}),
    ("POST", "suggest-batch?similar=true", {"json": {"documents": [{"text": TEXT}]}}),
    ("GET", "decisions", {}),
    ("GET", "queues", {}),
    ("GET", "queues/missing", {}),
    ("DELETE", "decisions/1", {}),
]


@pytest.fixture
def client(address):
    return AnnifClient(api_base=f"{address}/v1/")


def stored(service):
    return [(one.document_id, one.labels) for one in service["town"].feedback.decisions()]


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


def test_the_acceptance_line_is_the_reports(call, results):
    (line,) = (own for own in read_json(results / "town/metrics.json")["acceptance"] if own["aim"] == 0.9)
    answer = call("POST", "suggest", data={"text": "bus tram station timetable railway bus tram"}).json()
    assert answer["acceptance"] == {"aim": 0.9, "score": line["score"]}
    assert [hit["uri"] for hit in answer["results"] if hit["accepted"]] == ["Transport"]


def test_learn_stores_what_is_complete(client, service):
    lessons = [
        *LESSON,
        {"text": "no subjects"},
        {"subjects": []},
        {"text": "x", "subjects": [], "document_id": 7},
    ]
    lessons.append({"text": "half \ud83d", "subjects": [{"uri": "<http://a/b>"}] * 2, "document_id": MARKUP})
    reply = client.learn("town", lessons)
    assert (reply.status_code, reply.content) == (204, b"")
    assert stored(service) == [(None, ["History"]), ("7", []), (MARKUP, ["http://a/b"])]
    assert not service["paper"].feedback.decisions()


def test_learn_says_when_it_cannot_store(call, service, tmp_path):
    service.feedback = None
    assert call("POST", "learn", json=LESSON).json()["title"] == "Learning not allowed"
    service.feedback = tmp_path
    reply = call("POST", "learn", json=LESSON)
    assert reply.status_code == 503 and str(tmp_path) not in reply.text


def test_metadata_fills_the_text_columns(service, monkeypatch):
    project = service["town"].project
    assert project.text_of("body", {"title": "Title"}) == "body"
    monkeypatch.setattr(project, "_fields", ["title", "text", "notes"])
    assert project.text_of("body", {"notes": "Notes", "title": "Title", "other": "x"}) == "Title\nbody\nNotes"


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
        (400, "POST", "learn", {"json": [*LESSON, {"text": "a", "subjects": [{"label": "no uri"}]}]}),
        (400, "POST", "/v1/detect-language", {"json": {"text": "a", "languages": ["xx"]}}),
        (400, "POST", "/v1/detect-language", {"json": {"text": "a", "languages": ["en"] * 6}}),
        (404, "POST", "/v1/projects/nothing/learn", {"json": []}),
        (404, "GET", "/v1/nothing", {}),
        (405, "GET", "suggest", {}),
        (415, "POST", "suggest", {"json": {"text": "a"}}),
        (415, "POST", "suggest", {"files": {"text": "a"}}),
        (415, "POST", "learn", {"data": json.dumps(LESSON), "headers": {"Content-Type": "text/plain"}}),
    ],
)
def test_errors_are_problems(call, service, status, method, route, options):
    reply = call(method, route, **options)
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert reply.json().keys() == {"type", "title", "status", "detail"} and reply.json()["status"] == status
    assert not stored(service)


@given(st.text(min_size=1, max_size=9))
@settings(max_examples=5)
def test_a_long_field_is_decoded_whole(text):
    long = f"{text}ä+ " * 10_000
    assert _unquoted(quote_plus(long).encode()) == long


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
    link.putheader(*(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", "20000001")))
    link.endheaders(b"%x\r\n%s" % (30_000_000, b" " * 20_000_001) if chunked else None)
    reply = link.getresponse()
    assert (reply.status, reply.headers.get_content_type()) == (413, "text/plain")
    link.close()


@pytest.mark.parametrize(
    ("access", "headers"),
    [
        (Access(), {"Origin": "https://elsewhere.example"}),
        (Access(), {"Origin": "http://127.0.0.1:1"}),
        (Access(), {"Origin": "null"}),
        (Access(), {"Sec-Fetch-Site": "cross-site"}),
        (Access(), {"Host": "rebound.example", "Origin": "http://rebound.example"}),
        (Access(), {"Host": "127.0.0.1.rebound.example"}),
        (Access(), {"X-Forwarded-For": "192.0.2.1"}),
        (Access(on_loopback=False), {"Authorization": "Bearer "}),
        (Access(token="secret"), {}),
        (Access(False, "secret"), {"Authorization": "Bearer wrong"}),
        (Access(False, "secret"), {"Authorization": "Basic é"}),
        (Access(False, "secret"), {"Authorization": "Bearer secret", "Origin": "https://elsewhere.example"}),
    ],
)
def test_without_the_right_there_are_only_suggestions(call, service, access, headers):
    service.access = access
    for method, route, options in GUARDED:
        assert call(method, route, headers=headers, **options).status_code == 403, route
    assert not stored(service)
    reply = call("POST", "suggest", data={"text": TEXT}, headers=headers)
    assert reply.json()["results"] and "simulated-" not in reply.text


@pytest.mark.parametrize(
    ("access", "headers"),
    [
        (
            Access(),
            {"Host": "localhost:5000", "Origin": "http://localhost:5000", "Sec-Fetch-Site": "same-origin"},
        ),
        (Access(), {"Host": "[::1]:5000"}),
        (
            Access(False, "secret"),
            {"Host": "a.example", "Origin": "https://a.example", "Authorization": "Bearer secret"},
        ),
        (Access(False, "secret"), {"Authorization": f"Basic {base64.b64encode(b'any:secret').decode()}"}),
    ],
)
def test_with_the_right_there_is_everything(call, service, access, headers):
    service.access = access
    replies = [call(method, route, headers=headers, **options) for method, route, options in GUARDED]
    assert all(replies) and len(replies[3].json()["similar"]) == 3


def test_other_origins_may_read_suggestions_and_nothing_stored(call):
    def allowed(method, route, **options):
        headers = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"}
        return call(method, route, headers=headers, **options).headers.get("Access-Control-Allow-Origin")

    assert allowed("OPTIONS", "suggest-batch") == allowed("POST", "suggest") == allowed("GET", "/v1/") == "*"
    assert not any([allowed("OPTIONS", "learn"), allowed("OPTIONS", "decisions"), allowed("GET", "queues")])


def test_the_server_keeps_to_its_openapi_document(address):
    schema = schemathesis.openapi.from_url(f"{address}/v1/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) == 16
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
            case.call_and_validate(checks=wanted)

        conforms()
