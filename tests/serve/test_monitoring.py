"""The metrics and the request log."""

import json
from dataclasses import replace

import pytest
import requests
from serve_support import TOKEN, WITH_TOKEN, eventually, scrape, serving

from wikicast.serve.monitoring import RequestLog

TEXT = "bus tram station timetable railway bus tram"
UNFAMILIAR = "Καλημέρα κόσμε, τι κάνεις σήμερα"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "requests.jsonl"


@pytest.fixture
def address(registry, log):
    """A server of its own, which has counted nothing yet."""
    with serving(registry, request_log=RequestLog(log)) as address:
        yield address


def logged(log):
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def call(call, log):
    """Wait for each request's line, which is written just after its answer."""

    def call_and_wait(*arguments, **options):
        before = len(logged(log))
        reply = call(*arguments, **options)
        eventually(lambda: len(logged(log)) > before)
        return reply

    return call_and_wait


def test_requests_their_latency_and_unfamiliar_documents_are_counted(call, address, log):
    call("POST", "suggest", data={"text": TEXT})
    call("POST", "suggest", data={"limit": 1})
    call("POST", "suggest-batch", json={"documents": [{"text": TEXT}, {"text": UNFAMILIAR}]})
    call("POST", "sheet", json={"text": UNFAMILIAR})
    lines, metrics = logged(log), scrape(address)
    assert [(one["route"], one["status"], one["documents"], one["unfamiliar"]) for one in lines] == [
        ("suggest", 200, 1, 0),
        ("suggest", 400, 0, 0),
        ("suggest_batch", 200, 2, 1),
        ("review_text", 200, 0, 0),
    ]
    assert {(one["client"], one["method"], one["project"]) for one in lines} == {
        ("127.0.0.1", "POST", "town")
    }
    assert metrics["wikicast_documents_total"] == {("town",): 3, ("paper",): 0}
    assert metrics["wikicast_unfamiliar_documents_total"] == {("town",): 1, ("paper",): 0}
    assert metrics["wikicast_http_requests_total"]["POST", "suggest", "400"] == 1
    assert metrics["wikicast_http_request_duration_seconds_count"]["POST", "suggest"] == 2
    seconds = metrics["wikicast_http_request_duration_seconds_sum"]["POST", "suggest"]
    assert seconds == pytest.approx(lines[0]["seconds"] + lines[1]["seconds"]) and seconds > 0


def test_nothing_that_a_request_says_reaches_the_log_or_a_label(call, address, log):
    headers = WITH_TOKEN | {"X-Forwarded-For": 'secret" "', "User-Agent": "secret", "Referer": "secret"}
    call("GET", f"/?token={TOKEN}", headers)
    call("GET", "/secret%0A%7B%7D", headers)
    call("GET", "/page/secret.js", headers)
    call("GET", "subjects?query=secret", headers)
    call("POST", "/v1/projects/secret/suggest", {"X-Forwarded-For": "fe80::1%secret"}, data={"text": "a"})
    call("POST", "suggest", {"X-Forwarded-For": "192.0.2.1"}, data={"text": "secret\nline"})
    call("PURGE", "suggest", headers)
    lines = logged(log)
    assert [(one["client"], one["method"], one["route"], one["project"]) for one in lines] == [
        (None, "GET", "page", None),
        (None, "GET", "other", None),
        (None, "GET", "other", None),
        (None, "GET", "search_subjects", "town"),
        ("fe80::1", "POST", "suggest", None),
        ("192.0.2.1", "POST", "suggest", "town"),
        (None, "other", "suggest", "town"),
    ]
    written = log.read_text() + str(scrape(address))
    assert "secret" not in written and TOKEN not in written


def test_a_failure_is_logged_and_a_rotated_log_is_begun_again(call, registry, log, monkeypatch):
    call("GET", "/health")
    log.rename(log.with_suffix(".1"))
    monkeypatch.setattr(registry["town"].project, "suggest", lambda _: 1 / 0)
    assert call("POST", "suggest", data={"text": TEXT}).status_code == 500
    assert [one["status"] for one in logged(log)] == [500]


def test_the_metrics_need_a_token_that_the_user_set(address, registry):
    assert requests.get(f"{address}/metrics").status_code == 403
    registry.access = replace(registry.access, is_new_token=True)
    assert requests.get(f"{address}/metrics").headers["Content-Type"].startswith("text/plain; version=0.0.4")
