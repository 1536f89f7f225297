"""Time the server on loopback: one client, a reviewer, and many clients with and without a reload.

python benchmarks/serve.py MODEL DOCUMENTS [--clients 16] [--seconds 30] [--workers 1]
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import requests

from wikicast.corpus.readers.read import read_documents
from wikicast.tagging.model import TaggingModel

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serve_support import WITH_TOKEN, command, family

TIMED = 300
REVIEWED = 30


def memory_mb(process):
    """Measure the memory of the server and its workers. A page that they share counts once."""
    rollups = (Path(f"/proc/{id}/smaps_rollup").read_text() for id in family(process))
    return sum(int(re.search(r"Pss:\s*(\d+)", rollup)[1]) for rollup in rollups) // 1024


def cpu_seconds(process):
    """Read the CPU time of the server and its workers, with that of threads that have ended."""
    # Linux's clock_getcpuclockid, which Python lacks.
    return sum(time.clock_gettime(~int(id) << 3 | 2) for id in family(process))


def bare_milliseconds(folder, documents):
    """The CPU time of TaggingModel.predict on one document: no words, no names and no HTTP."""
    model, times = TaggingModel.load(folder, explain=False), []
    for row in range(len(documents)):
        one, start = documents.take([row]), time.process_time()
        model.predict(one)
        times.append(time.process_time() - start)
    return 1000 * np.median(times)


class Client:
    """One connection to a project of Annif's API. `requests` would add a millisecond to each call."""

    def __init__(self, url):
        parts = urlsplit(url)
        self.connection, self.path = HTTPConnection(parts.netloc, timeout=300), parts.path

    def call(self, method, route, body=None, media_type="application/json"):
        headers = WITH_TOKEN | {"Content-Type": media_type}
        self.connection.request(method, f"{self.path}/{route}", body and body.encode(), headers)
        reply = self.connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise HTTPException(f"{route}: {reply.status} {content[:200]}")
        return json.loads(content)

    def suggest(self, text):
        return self.call("POST", "suggest", urlencode({"text": text}), "application/x-www-form-urlencoded")

    def suggest_batch(self, texts):
        return self.call("POST", "suggest-batch", json.dumps({"documents": [{"text": one} for one in texts]}))


def time_calls(process, call, arguments):
    """Call with each argument in turn. Return the answers, and each one's wall and server's CPU ms."""
    answers, wall, cpu = [], [], [cpu_seconds(process)]
    for argument in arguments:
        start = time.monotonic()
        answers.append(call(argument))
        wall.append(time.monotonic() - start)
        cpu.append(cpu_seconds(process))
    return answers, 1000 * np.array(wall), 1000 * np.diff(cpu)


def latencies(url, texts, until):
    """Yield the latency of each suggestion in milliseconds, or NaN for one that failed."""
    client = Client(url)
    for text in texts:
        if (start := time.monotonic()) > until:
            return
        try:
            client.suggest(text)
            yield 1000 * (time.monotonic() - start)
        except (HTTPException, OSError):
            client = Client(url)
            yield np.nan


def under_load(process, url, texts, clients, seconds, meanwhile=lambda: None):
    """Let each client ask without a pause. Return the latencies, and the wall and server's CPU seconds."""
    start, cpu = time.monotonic(), cpu_seconds(process)
    with ThreadPoolExecutor(clients) as pool:
        turns = (islice(cycle(texts), len(texts) * client // clients, None) for client in range(clients))
        running = [pool.submit(list, latencies(url, own, start + seconds)) for own in turns]
        meanwhile()
    times = np.concatenate([client.result() for client in running])
    return times, time.monotonic() - start, cpu_seconds(process) - cpu


def time_one_client(process, url, texts, bare):
    _, wall, cpu = time_calls(process, Client(url).suggest, texts)
    used = np.median(cpu)
    print(f"one client: median {np.median(wall):.1f} ms, 99% under {np.quantile(wall, 0.99):.1f} ms")
    print(f"server's CPU: median {used:.1f} ms, {used / bare:.1f} times the bare model's {bare:.1f} ms")


def load_test(process, url, texts, options, title, reload=None):
    memory = []

    def watch():
        for twelfth in range(12):
            if reload and twelfth == 6:
                reload()
            time.sleep(options.seconds / 12)
            memory.append(memory_mb(process))

    times, wall, cpu = under_load(process, url, texts, options.clients, options.seconds, watch)
    print(f"{options.clients} clients{title}: {len(times):,} suggestions, {np.isnan(times).sum()} errors")
    print(f"  {len(times) / wall:.0f} a second, {len(times) / cpu:.0f} a second of the server's CPU")
    print(f"  median {np.nanmedian(times):.0f} ms, slowest {np.nanmax(times):.0f} ms; MB: {memory}")


def time_review(process, url, documents):
    """Time what a reviewer waits for. The first call of each kind builds what the others use."""
    client, texts = Client(url), documents.texts[:REVIEWED]
    labels = client.suggest(texts[0])["decided"]

    def decide(text):
        return client.call("POST", "decisions", json.dumps({"text": text, "subjects": labels}))

    def search(query):
        return client.call("GET", f"subjects?{urlencode({'query': query})}")

    steps = {
        "list the queues": (lambda _: client.call("GET", "queues"), texts),
        "open a pasted text": (lambda text: client.call("POST", "sheet", json.dumps({"text": text})), texts),
        "search by one letter": (search, [text[:1] for text in texts]),
        "search by five letters": (search, [text[:5] for text in texts]),
        "save a decision": (decide, texts),
    }
    for name in ("tagged", "missing"):
        steps[f"open the queue {name}"] = (
            lambda at, name=name: client.call("GET", f"queues/{name}?undecided=true&position={at}"),
            range(REVIEWED),
        )
    for title, (call, arguments) in steps.items():
        _, wall, cpu = time_calls(process, call, arguments)
        print(f"{title}: median {np.median(wall):.1f} ms, CPU {np.median(cpu):.1f}; first CPU {cpu[0]:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("documents")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    documents = next(read_documents(options.documents))
    sample = documents.take(np.random.default_rng(0).permutation(len(documents))[:TIMED])
    bare = bare_milliseconds(options.model, sample)
    with tempfile.TemporaryDirectory() as scratch:
        served, newer, log = (Path(scratch, name) for name in ("model", "newer", "log"))
        for copy in (served, newer):
            shutil.copytree(options.model, copy)
        for result in options.model.resolve().parent.glob("*.*"):  # which the review queues are read from
            Path(scratch, result.name).symlink_to(result)

        def reload():
            served.rename(served.with_name("older"))
            newer.rename(served)

        arguments = "--workers", str(options.workers), "--feedback", Path(scratch, "feedback")
        with command(log, served, *arguments) as (process, address):
            (project,) = requests.get(f"{address}/v1/projects", timeout=300).json()["projects"]
            url = f"{address}/v1/projects/{project['project_id']}"
            time_one_client(process, url, sample.texts, bare)
            time_review(process, url, sample)
            load_test(process, url, documents.texts, options, "")
            load_test(process, url, documents.texts, options, ", with a reload halfway", reload)
            reloaded = log.read_text().count("now serving")
            print(f"workers that reloaded under load: {reloaded} of {options.workers}")


if __name__ == "__main__":
    main()
