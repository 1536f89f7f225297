"""Servers on loopback, for tests and benchmarks."""

import os
import re
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import requests
import uvicorn
from prometheus_client.parser import text_string_to_metric_families
from support import BIN

from wikicast.serve.app import create_app
from wikicast.serve.protocol import REQUEST_TIMEOUT_SECONDS, TimeoutProtocol
from wikicast.tagging.model import TaggingModel

TOKEN = "test-token"
WITH_TOKEN = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def serving(registry, timeout_seconds=REQUEST_TIMEOUT_SECONDS, request_log=None):
    """The address of a server in this process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        protocol = partial(TimeoutProtocol, timeout_seconds=timeout_seconds)
        server = uvicorn.Server(
            uvicorn.Config(create_app(registry, request_log), log_config=None, http=protocol, ws="none")
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def save_with_metadata(source, target, **changes):
    """Save the model in the folder `source` to `target`, with other metadata."""
    model = TaggingModel.load(source)
    replace(model, metadata=model.metadata._replace(**changes)).save(target)


def stored(registry):
    """The document and the labels of each decision on the project `town` that was not undone."""
    return [(one.document_id, one.labels) for one in registry["town"].feedback.decisions()]


def scrape(address):
    """Each sample of /metrics, by its name and then by its labels' values in the order of their names."""
    samples = {}
    for metric in text_string_to_metric_families(requests.get(f"{address}/metrics", headers=WITH_TOKEN).text):
        for one in metric.samples:
            samples.setdefault(one.name, {})[tuple(one.labels[key] for key in sorted(one.labels))] = one.value
    return samples


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def family(process):
    """The ids of a server's process and of its workers."""
    return [process.pid, *Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def command(log, *arguments, env=None, token=TOKEN, program=BIN / "wikicast"):
    """`wikicast serve` on a free port, writing to the file `log`: its process and its address."""
    return started(log, [program, "serve", *arguments], (env or os.environ) | {"WIKICAST_TOKEN": token})


@contextmanager
def started(log, line, env):
    """Any server that takes `--port` and prints its address: its process and its address."""
    with log.open("w") as output:
        line = [*line, "--port", "0"]
        process = subprocess.Popen(line, stdout=output, stderr=output, env=env, start_new_session=True)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

    try:
        yield process, eventually(address, 600)[0]
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(60)
