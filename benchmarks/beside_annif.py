"""What a user waits for: this checkout beside Annif and an earlier release, on one corpus and vocabulary.

    python -m venv ANNIF && ANNIF/bin/pip install 'annif[omikuji]==1.5.0'
    ANNIF/bin/python -m nltk.downloader -d ANNIF/nltk_data punkt_tab
    python benchmarks/beside_annif.py WORK NAME TRAIN TEST VOCABULARY --annif ANNIF \\
        --language fi --analyzer 'snowball(finnish)' [--documents 3000] [--systems wikicast annif earlier]

Where NLTK's downloader cannot be used, convert the older `punkt` of conda-forge's `nltk_data`:

    micromamba create -p DATA -c conda-forge --no-deps nltk_data
    mkdir -p ANNIF/nltk_data/tokenizers/punkt_tab
    ANNIF/bin/python -c "import pickle, sys; from nltk.tokenize import punkt; \\
    punkt.save_punkt_params(pickle.load(sys.stdin.buffer)._params, sys.argv[1])" \\
        ANNIF/nltk_data/tokenizers/punkt_tab/english < DATA/lib/nltk_data/tokenizers/punkt/PY3/english.pickle

Every system learns from the same documents, and runs on one core.

- Suggestions go over HTTP on loopback, from the same client on another core, to Annif's `suggest` and
  `suggest-batch` routes with their default of ten subjects. Each server has one worker. Each figure is given
  by the client's clock, and by the server's CPU time, which a busy machine changes less. The servers take
  turns, since a shared machine's speed drifts. The accuracy is that of these answers.
- Training is the CPU time from the files to the saved model, with reading the vocabulary. wikicast first
  trains on a few documents, untimed, so that compiling is left out.
- A first prediction is the CPU time of `wikicast predict` with an empty Numba cache, or of `annif suggest`,
  for one document.
- Annif is an ensemble of MLLM and Omikuji Bonsai, with untuned weights of 1 to 3. MLLM learns from a sample,
  since Annif's tutorial advises "hundreds or at most a few thousand" documents. Its size leaves out the
  cached training data and the vocabulary's graph, which suggesting does not read.

Models and training times are kept in WORK/NAME, and all else is timed afresh. To train a system again, as
after a change to this checkout, remove its folder there.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from serve import Client, time_calls, under_load
from serve_support import started  # which `serve` has put on the path
from tagging import SNAKEFILE, run_command, run_workflow

from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.vocabulary.rdf import syntax_of
from wikicast.corpus.vocabulary.read import read_vocabulary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import read_json, write_json, write_text
from wikicast.io.streams import open_binary
from wikicast.tagging.evaluation.ranking import scores_at_k

SYSTEMS = "wikicast", "annif", "earlier"
BATCH_SIZE = 32
CLIENTS = 16
ROUNDS = 5
MLLM_DOCUMENTS = 2000
WARM_UP_DOCUMENTS = 500
CORES = sorted(os.sched_getaffinity(0))
ANNIF_PROJECTS = """
[DEFAULT]
language = {language}
analyzer = {analyzer}
vocab = subjects

[mllm]
backend = mllm

[bonsai]
backend = omikuji
cluster_balanced = False
cluster_k = 100
max_depth = 3

[c]
backend = ensemble
sources = mllm:1,bonsai:3
"""


@contextmanager
def on_cores(cores):
    """Keep this thread on some cores, and with it the threads and processes that it starts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def write_lines(path, records):
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))
    return path


def megabytes(paths):
    return sum(path.stat().st_size for path in paths if path.is_file()) / 2**20


def as_uri(label):
    """Annif takes no id with a space."""
    return label.replace(" ", "%20")


def read_sample(path, vocabulary, size):
    """Read at most `size` random labelled documents, in their order, with concepts' ids for labels."""
    rows = [row for row in read_rows(DocumentSource(path, labels="optional")) if row.labels]
    rows = [rows[at] for at in sorted(np.random.default_rng(0).permutation(len(rows))[:size])]
    ids = vocabulary.to_current_ids(row.labels for row in rows)
    return [row._replace(labels=labels) for row, labels in zip(rows, ids, strict=True)]


def check_out(revision, work):
    """Return the folder `revision`, or else a copy of that revision of this repository."""
    if Path(revision).is_dir():
        return Path(revision).resolve()
    folder = work / "checkouts" / revision
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", revision], cwd=SNAKEFILE.parent)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


class Wikicast:
    """A checkout's default model, run with this environment's libraries."""

    def __init__(self, folder, checkout):
        self.folder, self.checkout, self.model = folder, checkout, folder / "results/tags/c/model"
        self.env = os.environ | {"PYTHONPATH": str(checkout / "src")}
        self.program = [sys.executable, "-c", "from wikicast.cli import main; main()"]
        self.server = [*self.program, "serve", self.model]

    def _train_in(self, folder, rows, options):
        records = ({"id": row.id, "text": row.text, "labels": row.labels} for row in rows)
        train = write_lines(folder / "train.jsonl", records)
        corpus = {"train": str(train), "vocabulary": str(options.vocabulary)}
        return run_workflow(folder, corpus, "model", self.checkout / "Snakefile", self.env)

    def train(self, rows, _, options):
        self._train_in(self.folder / "warm-up", rows[:: -(-len(rows) // WARM_UP_DOCUMENTS)], options)
        shutil.rmtree(self.folder / "warm-up")
        return self._train_in(self.folder, rows, options)

    def size(self):
        return megabytes(self.model.rglob("*"))

    def first_prediction(self, text, scratch):
        document = write_lines(scratch / "document.jsonl", [{"text": text}])
        command = [*self.program, "predict", self.model, document, "-o", scratch / "tags.jsonl"]
        return run_command(command, self.folder, env=self.env | {"NUMBA_CACHE_DIR": str(scratch / "numba")})


class Annif:
    """Annif's ensemble, run from its own virtual environment."""

    def __init__(self, folder, environment):
        # Without this, Annif would download the data while it is timed.
        if not environment or not (environment / "nltk_data/tokenizers/punkt_tab/english").is_dir():
            sys.exit("give --annif a virtual environment with Annif and nltk_data; see --help")
        self.folder, self.program, self.data = folder, environment / "bin/annif", folder / "data"
        places = {"ANNIF_PROJECTS": str(folder / "projects.cfg"), "ANNIF_DATADIR": str(self.data)}
        self.env = os.environ | places | {"PYTHONPATH": ""}
        self.server = [environment / "bin/uvicorn", "--factory", "annif:create_app", "--no-access-log"]

    def _run(self, *arguments):
        return run_command([self.program, *arguments], self.folder, env=self.env)

    def _write_vocabulary(self, vocabulary, options):
        """Annif reads no compressed vocabulary, and a table only in its own layout."""
        if syntax := syntax_of(options.vocabulary):
            path = self.folder / f"subjects.{syntax.file_extension}"
            with open_binary(options.vocabulary) as stream:
                path.write_bytes(stream.read())
            return path
        path, ids = self.folder / "subjects.tsv", vocabulary.available.ids
        named = zip(ids, vocabulary.names(ids, options.language), strict=True)
        write_text(path, "".join(f"<{as_uri(id)}>\t{' '.join(name.split())}\n" for id, name in named))
        return path

    def train(self, rows, vocabulary, options):
        write_text(self.folder / "projects.cfg", ANNIF_PROJECTS.format_map(vars(options)))
        shuffled = (rows[at] for at in np.random.default_rng(0).permutation(len(rows)))
        # Annif reads this format faster than JSON Lines, each of which it validates.
        lines = (
            f"{' '.join(row.text.split())}\t{' '.join(f'<{as_uri(label)}>' for label in row.labels)}\n"
            for row in shuffled
        )
        write_text(train := self.folder / "train.tsv", "".join(lines))
        subjects = self._write_vocabulary(vocabulary, options)
        seconds, memory = zip(
            self._run("load-vocab", "subjects", subjects, "--language", options.language),
            self._run("train", "mllm", train, "--jobs", "1", "--docs-limit", str(MLLM_DOCUMENTS)),
            self._run("train", "bonsai", train, "--jobs", "1"),
            strict=True,
        )
        print(f"annif: vocabulary, MLLM and Bonsai took {np.round(seconds)} s", file=sys.stderr)
        return sum(seconds), max(memory)

    def size(self):
        models = (path for path in (self.data / "projects").rglob("*") if "-train." not in path.name)
        return megabytes([*models, self.data / "vocabs/subjects/subjects.csv"])

    def first_prediction(self, text, scratch):
        write_text(scratch / "document.txt", text)
        return self._run("suggest", "c", scratch / "document.txt")


class Round(NamedTuple):
    """One server's turn: its answers, and the wall and CPU times of each way of asking."""

    answers: list
    one_ms: np.ndarray  # a row for the wall times, and one for the CPU times
    batches_ms: np.ndarray
    n_under_load: int
    load_seconds: np.ndarray


def time_round(process, url, texts, seconds):
    client = Client(url)
    batches = [texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]
    answers, *one = time_calls(process, client.suggest, texts)
    _, *batched = time_calls(process, client.suggest_batch, batches)
    times, *load = under_load(process, url, texts, CLIENTS, seconds)
    assert not np.isnan(times).any(), f"some requests to {url} failed; see server.log"
    return Round(answers, np.array(one), np.sum(batched, axis=1), len(times), np.array(load))


def summarise(rounds, test):
    rankings = [[as_uri(hit["uri"]) for hit in one["results"]] for own in rounds for one in own.answers]
    scores = scores_at_k(rankings, [list(map(as_uri, row.labels)) for row in test])
    one_wall, one_cpu = np.median(np.hstack([own.one_ms for own in rounds]), axis=1)
    batch_wall, batch_cpu = sum(own.batches_ms for own in rounds) / len(test)
    rate_wall, rate_cpu = sum(own.n_under_load for own in rounds) / sum(own.load_seconds for own in rounds)
    return {
        "F1@5": scores.f1[5],
        "nDCG@10": scores.ndcg[10],
        "one suggestion, median ms": one_wall,
        "one suggestion, median CPU ms": one_cpu,
        f"a document in batches of {BATCH_SIZE}, ms": batch_wall,
        f"a document in batches of {BATCH_SIZE}, CPU ms": batch_cpu,
        f"{CLIENTS} clients, suggestions a second": rate_wall,
        f"{CLIENTS} clients, suggestions a CPU second": rate_cpu,
    }


def time_suggestions(systems, train, test, seconds):
    """Start every system's server, and let them answer each part of the test documents in turn."""
    texts, servers, rounds = [row.text for row in test], {}, {name: [] for name in systems}
    per_round = BATCH_SIZE * math.ceil(len(texts) / BATCH_SIZE / ROUNDS)
    with ExitStack() as running:
        for name, system in systems.items():
            server = started(system.folder / "server.log", system.server, system.env)
            process, address = running.enter_context(server)
            servers[name] = process, (url := f"{address}/v1/projects/c")
            Client(url).suggest_batch(row.text for row in train[:BATCH_SIZE])
        with on_cores(CORES[:-1] or CORES):
            for start in range(0, len(texts), per_round):
                for name, (process, url) in servers.items():
                    rounds[name].append(
                        time_round(process, url, texts[start : start + per_round], seconds / ROUNDS)
                    )
    return {name: summarise(own, test) for name, own in rounds.items()}


def train_if_missing(system, train, vocabulary, options):
    if not (record := system.folder / "training.json").exists():
        # A training that was cut short would resume, and seem quicker than it is.
        shutil.rmtree(system.folder, ignore_errors=True)
        seconds, memory = system.train(train, vocabulary, options)
        write_json(record, {"training, CPU s": seconds, "training, GB": memory})
    return read_json(record)


def measure(systems, train, test, vocabulary, options):
    training = {name: train_if_missing(own, train, vocabulary, options) for name, own in systems.items()}
    figures = time_suggestions(systems, train, test, options.seconds)
    for name, system in systems.items():
        with tempfile.TemporaryDirectory() as scratch:
            first, _ = system.first_prediction(test[0].text, Path(scratch))
        figures[name] |= training[name] | {"saved model, MB": system.size(), "first prediction, CPU s": first}
    return pd.DataFrame(figures)


def parse_arguments():
    def path(given):
        return Path(given).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=path)
    parser.add_argument("name")
    for name in ("train", "test", "vocabulary"):
        parser.add_argument(name, type=path)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS, choices=SYSTEMS)
    parser.add_argument("--earlier", default="00f90e4", help="a git revision, or a checkout's folder")
    parser.add_argument("--annif", type=path, help="its virtual environment")
    parser.add_argument("--language", default="en", help="of the subjects' names, for Annif")
    parser.add_argument("--analyzer", default="snowball(english)", help="Annif's")
    parser.add_argument("--documents", type=int, help="train on this many at most, in WORK/NAME-DOCUMENTS")
    parser.add_argument("--test-documents", type=int, default=1000, help="time and score this many at most")
    parser.add_argument("--seconds", type=int, default=15, help=f"how long the {CLIENTS} clients ask")
    return parser.parse_args()


def main():
    options = parse_arguments()
    work = options.work / (f"{options.name}-{options.documents}" if options.documents else options.name)
    systems = {}
    if "wikicast" in options.systems:
        systems["wikicast"] = Wikicast(work / "wikicast", SNAKEFILE.parent.resolve())
    if "annif" in options.systems:
        systems["Annif"] = Annif(work / "annif", options.annif)
    if "earlier" in options.systems:
        checkout = check_out(options.earlier, options.work)
        systems[checkout.name] = Wikicast(work / f"earlier-{checkout.name}", checkout)
    vocabulary = Vocabulary(read_vocabulary(options.vocabulary), closed=True)
    train = read_sample(options.train, vocabulary, options.documents)
    test = read_sample(options.test, vocabulary, options.test_documents)
    with on_cores(CORES[-1:]):
        table = measure(systems, train, test, vocabulary, options)
    first, *others = systems
    for other in others:
        table[f"{first} / {other}"] = table[first] / table[other]
    sizes = (
        f"{len(train):,} training and {len(test):,} test documents, {len(vocabulary.available):,} concepts"
    )
    print(f"{options.name}: {sizes}", table.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
