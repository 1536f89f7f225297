"""Requests that are half sent, too large, or costly to read."""

import socket
import time

import pytest
from serve_support import serving, stored

from wikicast.corpus.limits import MAX_ID_CHARACTERS, MAX_LABEL_CHARACTERS
from wikicast.serve.protocol import MAX_HEADER_BYTES
from wikicast.serve.schemas import MAX_REVIEWER_CHARACTERS

TIMEOUT_SECONDS = 1.0
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
SUGGEST = b"POST /v1/projects/town/suggest HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n\r\n"
# Normalising this takes minutes if the marks are sorted all at once.
MARKS = "a" + "\u0316\u0301" * 100_000


@pytest.fixture
def connect(registry):
    """Connect to a server that has little patience."""
    with serving(registry, TIMEOUT_SECONDS) as address:
        yield lambda: socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])), timeout=60)


def statuses_until_closed(connection):
    with connection, connection.makefile("rb") as replies:
        return [int(reply[:3]) for reply in replies.read().split(b"HTTP/1.1 ")[1:]]


@pytest.mark.parametrize(
    ("sent", "statuses"),
    [
        (b"", [408]),
        (HEALTH[:-2], [408]),
        (SUGGEST + b"text=a", [408]),
        (SUGGEST.replace(b"suggest", b"learn"), [403]),
        (HEALTH + HEALTH[:9], [200, 408]),
        (HEALTH[:-2] + b"Cookie: " + b"a" * MAX_HEADER_BYTES, [431]),
    ],
    ids=["nothing", "headers", "body", "refused", "second", "endless header"],
)
def test_a_half_sent_request_is_closed(connect, caplog, sent, statuses):
    connection = connect()
    connection.sendall(sent)
    assert statuses_until_closed(connection) == statuses and "Traceback" not in caplog.text


@pytest.mark.parametrize("start", [HEALTH[:-2] + b"Cookie: ", SUGGEST], ids=["headers", "body"])
def test_a_trickle_does_not_keep_a_request_open(connect, start):
    with connect() as connection, pytest.raises(ConnectionError):
        connection.sendall(start)
        for _ in range(1000):
            time.sleep(0.02)
            connection.sendall(b"a")


def test_a_body_that_keeps_arriving_may_take_longer(connect):
    connection = connect()
    connection.sendall(SUGGEST.replace(b"999999", b"150005\r\nConnection: close") + b"text=")
    for _ in range(15):
        time.sleep(TIMEOUT_SECONDS / 10)
        connection.sendall(b"+" * 10_000)
    assert statuses_until_closed(connection) == [200]


def test_a_connection_may_rest_between_requests(connect):
    connection = connect()
    connection.sendall(HEALTH)
    time.sleep(1.2 * TIMEOUT_SECONDS)
    connection.sendall(HEALTH.replace(b"\r\n\r\n", b"\r\nConnection: close\r\n\r\n"))
    assert statuses_until_closed(connection) == [200, 200]


def test_a_text_of_combining_marks_is_answered_by_every_route(call, registry):
    assert call("POST", "suggest", data={"text": MARKS, "explain": 1, "similar": 1}).ok
    assert call("POST", "suggest-batch", json={"documents": [{"text": MARKS}]}).ok
    assert call("POST", "/v1/detect-language", json={"text": MARKS, "languages": ["en"]}).ok
    assert call("GET", "subjects", params={"query": MARKS[:500]}).ok
    assert call("POST", "learn", json=[{"text": MARKS, "subjects": [{"uri": "Food"}]}]).ok
    sheet = call("POST", "sheet", json={"text": MARKS}).json()
    assert sheet["decision"]["subjects"] == ["Food"]
    assert call("POST", "decisions", json=sheet | {"subjects": ["Sport"]}).ok
    assert call("POST", "sheet", json={"text": MARKS}).json()["decision"]["subjects"] == ["Sport"]


@pytest.mark.parametrize(
    ("limit", "route", "body"),
    [
        (MAX_LABEL_CHARACTERS, "learn", lambda long: [{"text": "a", "subjects": [{"uri": long}]}]),
        (MAX_LABEL_CHARACTERS, "decisions", lambda long: {"text": "a", "subjects": [long]}),
        (MAX_ID_CHARACTERS, "learn", lambda long: [{"text": "a", "subjects": [], "document_id": long}]),
        (MAX_ID_CHARACTERS, "decisions", lambda long: {"text": "a", "subjects": [], "document_id": long}),
        (MAX_REVIEWER_CHARACTERS, "decisions", lambda long: {"text": "a", "subjects": [], "reviewer": long}),
    ],
)
def test_a_value_past_its_limit_is_refused_with_the_limit(call, registry, limit, route, body):
    for length in (limit + 1, 19_000_000):
        reply = call("POST", route, json=body("x" * length))
        assert reply.status_code == 400 and f"at most {limit} characters" in reply.json()["detail"]
    assert not stored(registry) and call("POST", route, json=body("x" * limit)).ok


def test_a_label_that_normalising_takes_past_the_limit_is_refused(call):
    label = "\u0958" * MAX_LABEL_CHARACTERS  # two characters each in NFC
    assert call("POST", "decisions", json={"text": "a", "subjects": [label]}).status_code == 400
