"""Time the server on loopback: one client's latency, then many clients while the model is reloaded.

python benchmarks/serve.py MODEL DOCUMENTS [--clients 16] [--seconds 60] [--workers 1]
"""

import argparse
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import requests

from wikicast.corpus.readers.read import read_documents
from wikicast.tagging.model import TaggingModel

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serve_support import command, family

TIMED = 300


def memory_mb(process):
    """Measure the memory of the server and its workers. A page that they share counts once."""
    rollups = (Path(f"/proc/{id}/smaps_rollup").read_text() for id in family(process))
    return sum(int(re.search(r"Pss:\s*(\d+)", rollup)[1]) for rollup in rollups) // 1024


def cpu_seconds(process):
    tasks = (task for id in family(process) for task in Path(f"/proc/{id}/task").iterdir())
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def bare_milliseconds(folder, documents):
    """The CPU time of TaggingModel.predict on one document: no words, no names and no HTTP."""
    model, times = TaggingModel.load(folder, explain=False), []
    for row in range(len(documents)):
        one, start = documents.take([row]), time.process_time()
        model.predict(one)
        times.append(time.process_time() - start)
    return 1000 * np.median(times)


def latencies(url, texts, until=np.inf):
    """Yield the latency of each suggestion in milliseconds, or NaN for one that failed."""
    with requests.Session() as session:
        for text in texts:
            if (start := time.monotonic()) > until:
                return
            try:
                session.post(url, {"text": text}, timeout=60).raise_for_status()
                yield 1000 * (time.monotonic() - start)
            except requests.RequestException:
                yield np.nan


def time_one_client(process, url, texts, bare):
    wall, cpu = [], [cpu_seconds(process)]
    for milliseconds in latencies(url, texts):
        wall.append(milliseconds)
        cpu.append(cpu_seconds(process))
    used = 1000 * np.median(np.diff(cpu))
    print(f"one client: median {np.median(wall):.1f} ms, 99% under {np.quantile(wall, 0.99):.1f} ms")
    print(f"server's CPU: median {used:.1f} ms, {used / bare:.1f} times the bare model's {bare:.1f} ms")


def load_test(process, url, texts, options, reload):
    until, memory = time.monotonic() + options.seconds, []
    with ThreadPoolExecutor(options.clients) as pool:
        turns = (islice(cycle(texts), 97 * client, None) for client in range(options.clients))
        clients = [pool.submit(list, latencies(url, own, until)) for own in turns]
        for twelfth in range(12):
            if twelfth == 6:
                reload()
            time.sleep(max(until - time.monotonic(), 0) / (12 - twelfth))
            memory.append(memory_mb(process))
    times = np.concatenate([client.result() for client in clients])
    print(f"{options.clients} clients: {len(times):,} suggestions, {np.isnan(times).sum()} errors")
    print(f"median {np.nanmedian(times):.0f} ms, slowest {np.nanmax(times):.0f} ms")
    print(f"MB, with the reload after the sixth: {memory}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("documents")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    documents = next(read_documents(options.documents))
    sample = documents.take(np.random.default_rng(0).permutation(len(documents))[:TIMED])
    bare = bare_milliseconds(options.model, sample)
    with tempfile.TemporaryDirectory() as scratch:
        served, newer, log = (Path(scratch, name) for name in ("served", "newer", "log"))
        for copy in (served, newer):
            shutil.copytree(options.model, copy)

        def reload():
            served.rename(served.with_name("older"))
            newer.rename(served)

        with command(log, served, "--workers", str(options.workers)) as (process, address):
            (project,) = requests.get(f"{address}/v1/projects", timeout=300).json()["projects"]
            url = f"{address}/v1/projects/{project['project_id']}/suggest"
            time_one_client(process, url, sample.texts, bare)
            load_test(process, url, documents.texts, options, reload)
            reloaded = log.read_text().count("now serving")
            print(f"workers that reloaded under load: {reloaded} of {options.workers}")


if __name__ == "__main__":
    main()
