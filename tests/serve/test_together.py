"""Several reviewers on one queue, through the API."""

import json

import pytest
from serve_support import WITH_TOKEN, stored

from wikicast.corpus.feedback.store import NewDecision
from wikicast.serve.leases import LeaseFile


class Reviewer:
    def __init__(self, call, name):
        self.name = name
        headers = WITH_TOKEN | {"X-Review-Session": f"tab of {name}"}
        self.call = lambda method, route, **options: call(method, route, headers, **options)

    def open(self, position=0, undecided=True):
        query = {"position": position, "undecided": undecided, "reviewer": self.name}
        return self.call("GET", "queues/tagged", params=query).json()

    def save(self, opened, *subjects):
        return self.call(
            "POST", "decisions", json=opened["sheet"] | {"subjects": subjects, "reviewer": self.name}
        )


@pytest.fixture
def reviewers(call):
    return Reviewer(call, "first"), Reviewer(call, "sécond")


def test_each_gets_another_document_and_all_work_is_exported(call, reviewers):
    saved = []
    for _ in range(4):
        opened = [reviewer.open() for reviewer in reviewers]
        for reviewer, document in zip(reviewers, opened, strict=True):
            assert reviewer.save(document, "Food").status_code == 201
            saved.append((document["sheet"]["document_id"], reviewer.name))
    exported = map(json.loads, call("GET", "decisions").iter_lines())
    assert [(row["id"], row["reviewer"]) for row in exported] == saved and len(dict(saved)) == 8


def test_a_lease_is_renewed_released_and_expires(reviewers, registry, tmp_path):
    first, second = reviewers
    opened = first.open()
    assert (opened["position"], first.open()["position"], second.open()["position"]) == (0, 0, 1)
    assert second.open(0, undecided=False)["open_by"] == "first" and not first.open()["open_by"]
    first.call("DELETE", "lease")
    assert second.open()["position"] == 0
    second.open(5)
    first.call("PUT", "lease", json=opened["sheet"])
    assert second.open()["position"] == 1
    registry.leases = LeaseFile(tmp_path / "brief.sqlite", seconds=0)
    assert first.open()["position"] == second.open()["position"] == 0


def test_the_last_undecided_document_goes_to_one_reviewer(reviewers, registry):
    first, second = reviewers
    queue = registry["town"].queues.current()["tagged"]
    registry["town"].feedback.add(NewDecision(item.text.as_py(), [], item.id) for item in queue[1:])
    assert first.open(7)["position"] == 0 and second.open()["sheet"] is None


def test_looking_does_not_write_to_the_feedback_file(reviewers, registry):
    before = registry.feedback.read_bytes()
    assert all(reviewer.open()["sheet"] for reviewer in reviewers)
    assert registry.feedback.read_bytes() == before


def test_an_outdated_save_is_refused_with_the_other_decision(reviewers, registry):
    first, second = reviewers
    opened = first.open()
    number = first.save(opened, "History").json()["number"]
    refusal = second.save(opened, "Sport")
    assert (refusal.status_code, refusal.headers["Content-Type"]) == (409, "application/problem+json")
    other = refusal.json()["decision"]
    assert (other["number"], other["reviewer"], other["names"]) == (number, "first", ["<b>Past</b>"])
    assert [labels for _, labels in stored(registry)] == [["History"]]
    seen = second.open(0, undecided=False)
    first.call("DELETE", f"decisions/{number}")
    assert second.save(seen, "Sport").json()["decision"] is None
    assert second.save(second.open(0, undecided=False), "Sport").ok


def test_a_retry_stores_nothing_and_one_undo_withdraws_it(reviewers, registry):
    first, _ = reviewers
    opened = first.open()
    (number,) = {first.save(opened, "Food").json()["number"] for _ in range(3)}
    assert len(stored(registry)) == 1 and first.call("DELETE", f"decisions/{number}").ok
    assert not stored(registry)


def test_after_a_restore_an_undo_cannot_withdraw_another_decision(reviewers, registry):
    first, second = reviewers
    backup = registry.feedback.read_bytes()
    lost = first.save(first.open(), "Food").json()["number"]
    assert first.open()["queues"][0]["decided"] == 1
    registry.feedback.write_bytes(backup)
    second.save(second.open(3), "Sport")
    assert first.call("DELETE", f"decisions/{lost}").status_code == 404
    assert [labels for _, labels in stored(registry)] == [["Sport"]] and first.open()["position"] == 0


def test_a_moved_file_stops_the_review_until_it_is_back(call, reviewers, registry, tmp_path, caplog):
    first, _ = reviewers
    first.save(first.open(), "Food")
    opened = first.open()
    moved = registry.feedback.rename(tmp_path / "moved.sqlite")
    for reply in (first.save(opened, "Sport"), call("GET", "decisions"), call("GET", "queues/tagged")):
        assert reply.status_code == 503 and "has been moved" in reply.json()["detail"]
    assert not registry.feedback.exists() and str(registry.feedback) in caplog.text
    assert call("POST", "suggest", data={"text": "bus"}).ok
    moved.rename(registry.feedback)
    assert first.save(opened, "Sport").ok and len(stored(registry)) == 2
