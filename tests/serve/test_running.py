"""The server as a process: reloads, crashes, and the run that learns from it."""

import json
import os
import re
import shutil
import signal
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
import requests
from serve_support import TOKEN, WITH_TOKEN, command, eventually, family, save_with_metadata, scrape
from support import JOB_LOG, ROOT, jobs_run, snakemake
from tagging_support import simulated

from wikicast.corpus.documents import Documents
from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.errors import WikicastError
from wikicast.serve.project import SuggestQuery
from wikicast.serve.reloading import ModelWatcher
from wikicast.serve.schemas import SuggestOptions
from wikicast.serve.server import serve

TEXT = "bus tram station timetable railway"


def retrain(folder, method):
    save_with_metadata(folder, folder, method=method)


def damage(folder):
    """In place, as a failed copy does."""
    for path in folder.rglob("*.npz"):
        path.write_bytes(b"")


@pytest.mark.parametrize("shared", [False, True])
def test_only_a_whole_model_takes_over(town, tmp_path, caplog, shared):
    folder, copies = town / "model", tmp_path / "copies" if shared else None
    model = ModelWatcher(folder, copies)
    answers = model.project.suggest([SuggestQuery(TEXT, SuggestOptions(limit=5))])

    def served():
        for _ in range(4):
            model.refresh()
        assert model.project.suggest([SuggestQuery(TEXT, SuggestOptions(limit=5))]) == answers
        return model.project.method, model.is_current

    first = weakref.ref(model.project)
    retrain(folder, "second")
    assert served() == ("second", True) and not first()
    good = shutil.copytree(folder, tmp_path / "good")
    damage(folder)
    assert served() == ("second", False)
    assert caplog.text.count(f"previous model: {folder}") == 1
    assert not shared or ModelWatcher(folder, copies).project.method == "second"
    shutil.rmtree(folder)
    assert served() == ("second", False)
    retrain(good, "third")
    good.rename(folder)
    assert served() == ("third", True)
    assert not shared or len(list(copies.iterdir())) == 1


def test_a_model_that_knows_no_corpus_is_called_after_its_folder(town):
    assert ModelWatcher((town / "model").rename(town / "copy")).id == "town"
    for folder in (town / "a/model", town / "b"):
        save_with_metadata(town / "copy", folder, name="")
    assert (ModelWatcher(town / "a/model").id, ModelWatcher(town / "b").id) == ("a", "b")


def test_a_start_that_cannot_work_says_why(town):
    model = town / "model"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for message, folders, port, feedback in [
            ("choose another --host or --port", [model], taken.getsockname()[1], None),
            ("not a saved model", [town], 0, None),
            ("both the project 'town'", [model, model], 0, None),
            ("keep the feedback elsewhere", [model], 0, model / "feedback.sqlite"),
            ("not a database", [model], 0, town / "tags.csv"),
        ]:
            with pytest.raises(WikicastError, match=message):
                serve(folders, port=port, feedback=feedback)
    for message, request_log in [
        ("give --request-log another file", town / "nowhere/log"),
        ("keep the request log elsewhere", model / "log"),
        ("this is the feedback file", town / "feedback.sqlite"),
    ]:
        with pytest.raises(WikicastError, match=message):
            serve([model], port=0, feedback=town / "feedback.sqlite", request_log=request_log)


def test_by_default_the_printed_link_has_a_new_token_that_nothing_else_reveals(town, tmp_path):
    log, feedback, scratch = tmp_path / "log", tmp_path / "feedback.sqlite", tmp_path / "scratch"
    scratch.mkdir()
    arguments = town / "model", "--feedback", feedback, "--allow-origin", "HTTPS://Catalogue.example:443/"
    with command(log, *arguments, token="", env=os.environ | {"TMPDIR": str(scratch)}) as (_, address):
        token = re.search(rf"{address}/\?token=(\w{{48}})\n", log.read_text())[1]
        export = f"{address}/v1/projects/town/decisions"
        assert requests.get(export).status_code == 403 and token not in requests.get(address).text
        assert requests.get(export, headers={"Authorization": f"Bearer {token}"}).status_code == 200
        assert requests.get(f"{address}/metrics").ok
        allowed = requests.get(f"{address}/v1/projects", headers={"Origin": "https://catalogue.example"})
        assert allowed.ok and allowed.headers["Access-Control-Allow-Origin"] == "https://catalogue.example"
    assert feedback.stat().st_mode & 0o077 == 0 and not list(scratch.glob("wikicast-serve-*"))
    assert "Traceback" not in log.read_text()


def test_two_workers_share_leases_and_lose_nothing_to_a_reload_or_to_kill_9(town, tmp_path):
    folder, log, feedback = (
        town / "model",
        tmp_path / "log",
        FeedbackStore(tmp_path / "feedback.sqlite", "town"),
    )
    request_log = tmp_path / "requests.jsonl"
    arguments = folder, "--feedback", feedback.path, "--workers", "2", "--request-log", request_log
    acknowledged, numbers, killed = [], count(), threading.Event()
    with command(log, *arguments, env=os.environ | {"TMPDIR": str(tmp_path)}) as (process, address):
        project = f"{address}/v1/projects/town"

        def client():
            try:
                for number in numbers:
                    requests.post(f"{project}/suggest", {"text": TEXT}, timeout=120).raise_for_status()
                    document = {"text": TEXT, "document_id": f"n{number}", "subjects": [{"uri": "Transport"}]}
                    requests.post(
                        f"{project}/learn", json=[document], headers=WITH_TOKEN, timeout=120
                    ).raise_for_status()
                    acknowledged.append(document["document_id"])
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                assert killed.is_set()

        def open_queue(session):
            headers = WITH_TOKEN | {"X-Review-Session": str(session)}
            return requests.get(f"{project}/queues/tagged?undecided=true", headers=headers).json()["position"]

        def mapping_the_model():
            children = family(process)[1:]
            return sum(
                f"{tmp_path}/wikicast-serve-" in Path(f"/proc/{id}/maps").read_text() for id in children
            )

        with ThreadPoolExecutor() as pool:
            try:
                eventually(lambda: mapping_the_model() == 2)
                opened = set(pool.map(open_queue, range(12)))
                assert opened == set(range(12))
                # Whichever worker is asked, it counts the requests of both.
                eventually(lambda: request_log.read_text().count("show_queue") == 12)
                counts = pool.map(lambda _: scrape(address)["wikicast_http_requests_total"], range(6))
                assert {own["GET", "show_queue", "200"] for own in counts} == {12}
                clients = [pool.submit(client) for _ in range(3)]
                retrain(folder, "second")
                eventually(lambda: log.read_text().count("now serving") == 2)
                damage(folder)
                eventually(lambda: log.read_text().count("still serving") >= 2)
                assert requests.get(project).json()["backend"] == {"backend_id": "wikicast-second"}
                assert not requests.get(f"{address}/health").json()["projects"][0]["current"]
                before = len(acknowledged)
                eventually(lambda: len(acknowledged) > before + 20)
            finally:
                killed.set()
                os.killpg(process.pid, signal.SIGKILL)
        assert [one.result() for one in clients] == [None] * 3
    assert TOKEN not in log.read_text()
    assert {json.loads(line)["status"] for line in request_log.read_text().splitlines()} == {200, 204}
    assert set(acknowledged) <= {one.document_id for one in feedback.decisions()}


def test_wrong_labels_corrected_through_learn_are_gone_after_a_rerun(call, registry, tmp_path):
    right = simulated(300).table.select(["id", "text", "labels"]).to_pylist()
    wrong = [row | {"labels": ["Wrong"]} for row in right[:100]] + right[100:]
    (tmp_path / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in wrong))
    corpus = {"train": "train.jsonl", "feedback": registry.feedback.name}
    config = {"corpora": {"town": corpus, "paper": corpus}}
    empty = registry.feedback.rename(tmp_path / "empty.sqlite")
    tables = [f"results/tags/{name}/train.parquet" for name in ("town", "paper")]
    assert "no such file yet" in snakemake(tmp_path, config, *tables).stdout
    empty.rename(registry.feedback)

    for at, row in enumerate(right[:100]):
        document = {"text": row["text"], "subjects": [{"uri": label} for label in row["labels"]]}
        assert call("POST", "learn", json=[document | ({"document_id": row["id"]} if at % 2 else {})]).ok
    stored = registry.feedback.read_bytes()
    assert jobs_run(snakemake(tmp_path, config, *tables, JOB_LOG)) == ["read_train"]
    town, paper = (Documents.load(tmp_path / table).labels for table in tables)
    assert town == [row["labels"] for row in right] and paper == [row["labels"] for row in wrong]
    assert registry.feedback.read_bytes() == stored

    assert call("POST", "/v1/projects/paper/learn", json=[document]).ok
    assert jobs_run(snakemake(tmp_path, config, tables[0], "--dry-run")) == []


def test_no_job_imports_the_server():
    files = [
        path
        for folder in ("workflow", "src")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".smk")
    ]
    importing = re.compile(r"^\s*(from|import) (wikicast\.serve|fastapi|starlette|uvicorn)", re.MULTILINE)
    assert [
        path.name for path in files if path.parent.name != "serve" and importing.search(path.read_text())
    ] == ["cli.py"]
