"""Requests that wait are answered together, and each as if it were alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wikicast.corpus.documents import Documents
from wikicast.serve import batching
from wikicast.serve.batching import MAX_BATCH_CHARACTERS, MAX_BATCH_TEXTS, Batcher
from wikicast.serve.project import SuggestQuery
from wikicast.serve.schemas import SuggestOptions

WAIT_SECONDS = 60
OPTIONS = [
    SuggestOptions(),
    SuggestOptions(limit=1, similar=True),
    SuggestOptions(limit=0),
    SuggestOptions(threshold=0.3),
    SuggestOptions(limit=50, explain=True),
]


class SlowProject:
    """Answers each text with its own name and the text. One that starts with `hold` waits for `release`."""

    def __init__(self, name="a"):
        self.name, self.batches = name, []
        self.is_holding, self.release = threading.Event(), threading.Event()

    def suggest(self, queries):
        texts = [query.text for query in queries]
        self.batches.append(texts)
        if texts and texts[0].startswith("hold"):
            self.is_holding.set()
            assert self.release.wait(WAIT_SECONDS)
        if "bad" in texts:
            raise ValueError("a bad text")
        return [f"{self.name} {text}" for text in texts]


def ask(batcher, project, *texts):
    return batcher.submit(project, [SuggestQuery(text, SuggestOptions()) for text in texts])


@pytest.fixture
def busy():
    """A batcher, and a project that keeps it busy until it is released."""
    batcher, project = Batcher(), SlowProject()
    ask(batcher, project, "hold")
    assert project.is_holding.wait(WAIT_SECONDS)
    project.batches.clear()
    yield batcher, project
    project.release.set()


def answers_after_release(project, futures):
    project.release.set()
    return [future.result(WAIT_SECONDS) for future in futures]


def test_waiting_requests_share_a_batch_only_with_those_to_the_same_model(busy):
    batcher, old = busy
    new = SlowProject("b")
    futures = [ask(batcher, old, "1"), ask(batcher, new, "2"), ask(batcher, old), ask(batcher, old, "3", "4")]
    assert answers_after_release(old, futures) == [["a 1"], ["b 2"], [], ["a 3", "a 4"]]
    assert (old.batches, new.batches) == ([["1", "3", "4"]], [["2"]])


@pytest.mark.parametrize(("text", "fit"), [("x", MAX_BATCH_TEXTS), ("x" * (MAX_BATCH_CHARACTERS // 2), 2)])
def test_a_batch_has_a_largest_size(busy, text, fit):
    batcher, project = busy
    answers_after_release(project, [ask(batcher, project, text) for _ in range(fit + 1)])
    assert list(map(len, project.batches)) == [fit, 1]


def test_a_request_that_fails_or_is_cancelled_takes_no_other_with_it(busy):
    batcher, project = busy
    first, bad, cancelled, last = (ask(batcher, project, text) for text in ("1", "bad", "cancelled", "2"))
    assert cancelled.cancel()
    assert answers_after_release(project, [first, last]) == [["a 1"], ["a 2"]]
    assert str(bad.exception(WAIT_SECONDS)) == "a bad text" and project.batches[0] == ["1", "bad", "2"]


@pytest.mark.parametrize("n_clients", [1, 3])
def test_clients_that_ask_again_stay_in_one_batch_and_a_lone_one_never_waits(monkeypatch, n_clients):
    monkeypatch.setattr(batching, "_MAX_PAUSE_SHARE", np.inf)
    monkeypatch.setattr(batching, "_MAX_PAUSE_SECONDS", 2 * WAIT_SECONDS)
    batcher, project = Batcher(), SlowProject()
    first = ask(batcher, project, "hold")
    assert project.is_holding.wait(WAIT_SECONDS)
    others = [ask(batcher, project, "1") for _ in range(n_clients - 1)]
    answers_after_release(project, [first])
    answers_after_release(project, [*others, ask(batcher, project, "1")])
    monkeypatch.undo()  # no pause may outlast the test
    answers_after_release(project, [ask(batcher, project, "2") for _ in range(n_clients)])
    assert list(map(len, project.batches)) == [1, n_clients, n_clients]


def test_long_requests_hold_up_no_short_one():
    batcher, project = Batcher(), SlowProject()
    long = [ask(batcher, project, "hold" * MAX_BATCH_CHARACTERS) for _ in range(3)]
    assert project.is_holding.wait(WAIT_SECONDS)
    assert ask(batcher, project, "1").result(WAIT_SECONDS) == ["a 1"] and not long[0].done()
    answers_after_release(project, long)


@pytest.mark.parametrize("name", ["town", "paper"])
def test_an_answer_does_not_depend_on_its_batch(registry, results, name):
    project = registry[name].project
    texts = [*Documents.load(results / name / "predict.parquet").texts[:12], "Καλημέρα κόσμε"]
    queries = [SuggestQuery(text, OPTIONS[at % len(OPTIONS)]) for at, text in enumerate(texts)]
    assert project.suggest(queries) == [project.suggest([query])[0] for query in queries]


def test_a_sheet_has_every_tag_whatever_the_limit(registry):
    query = SuggestQuery("bus tram station castle medieval archive", SuggestOptions(limit=0), every_tag=True)
    (answer,) = registry["town"].project.suggest([query])
    assert [hit.uri for hit in answer.results] == answer.decided != []


def test_clients_at_once_get_what_they_get_in_turn(call, results):
    texts = Documents.load(results / "town/predict.parquet").texts[:12]

    def answer(at):
        return [
            lambda: call("POST", "suggest", data={"text": texts[at], "limit": at}),
            lambda: call("POST", f"suggest-batch?limit={at}", json={"documents": [{"text": texts[at]}] * 2}),
            lambda: call("POST", "sheet", json={"text": texts[at]}),
        ][at % 3]().json()

    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(answer, range(len(texts)))) == list(map(answer, range(len(texts))))
