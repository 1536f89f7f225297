"""Small documents, and one finished run of the tagging rules."""

import json
from importlib.util import find_spec

import numpy as np
from filelock import FileLock
from scipy import sparse
from support import only_in_ci, require, snakemake

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.simulate import simulate_documents
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.tagging.cross_validation import holdout
from wikicast.tagging.evaluation.metrics import label_matrix, mean_f1
from wikicast.tagging.plan import SplitPlan

MARKUP = '=<img src=x onerror="alert(1)">'
PAPER = {"method": "puurula-read", "classifiers": 2, "search_iterations": 1, "selection_restarts": 2}
FILES = {"train": "train.jsonl", "predict": "new.jsonl"}
CONFIG = {
    "seed": 5,
    "corpora": {
        "town": FILES | {"label_names": "names.csv", "simulated": True, "explain": True, "fast": True},
        "paper": FILES | PAPER | {"shards": 2},
    },
}


def simulated(count, seed=0):
    return Documents.from_rows(simulate_documents(count, seed))


def texts(*given, labels=None):
    labels = labels or [None] * len(given)
    return Documents.from_rows(
        Document(f"d{at}", text, labels=own) for at, (text, own) in enumerate(zip(given, labels, strict=True))
    )


def vectors(matrix, labels=None, names=()):
    dense = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    rows = (
        Document(f"d{at}", None, np.flatnonzero(row), row[row != 0], labels[at] if labels else None)
        for at, row in enumerate(dense)
    )
    return Documents.from_rows(rows, names)


def matrix(dense):
    return sparse.csr_array(np.asarray(dense, np.float32))


def split(labels, **plan):
    """For documents that have nothing but their labels."""
    return holdout.make_splits(
        texts(*[""] * len(labels), labels=labels), matrix(np.ones((len(labels), 1))), SplitPlan(**plan)
    )


def finished_run(tmp_path_factory, worker_id):
    """The folder of a run of CONFIG, shared by all workers. Tests leave it as it is."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "tagging"
    with FileLock(f"{folder}.lock"):
        if not (folder / "finished").exists():
            rows = simulated(500, seed=3).table.select(["id", "text", "labels"]).to_pylist()
            # A wrong label, on a text that is ordinary enough to be scored with confidence.
            on_transport = " ".join([row["text"] for row in rows[400:] if row["labels"] == ["Transport"]][:3])
            rows[0] = {"id": MARKUP, "text": f"{MARKUP} {on_transport}", "labels": ["Music"]}
            rows[400] |= {"id": MARKUP, "text": ""}
            folder.mkdir(exist_ok=True)
            for name, part in (("train", rows[:400]), ("new", rows[400:])):
                (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in part))
            (folder / "names.csv").write_text("label;name\nHistory;<b>Past</b>\n")
            snakemake(folder, CONFIG, "tag", "results/tags/town/report.html")
            (folder / "finished").touch()
    return folder


def require_embeddings():
    only_in_ci("PyTorch")
    require(find_spec("torch") and find_spec("transformers"), "needs the extra 'embeddings'")


def f1_of(given, true):
    labels = sorted({label for own in (*given, *true) for label in own})
    return mean_f1(label_matrix(true, labels), label_matrix(given, labels))


def simulated_subjects(count, subjects, unused=0):
    """Concepts with invented names, and documents that mostly name theirs and have a cue for each."""
    random = np.random.default_rng(0)
    names, cues = (
        ["".join(random.choice(list("abdefghilmnoprstu"), 8)) for _ in range(subjects + unused)] for _ in "ab"
    )
    concepts = [Concept(f"c{at}", [Name(name)], broader=[f"c{at // 4}"]) for at, name in enumerate(names)]
    often = 1 / np.arange(1, subjects + 1) / np.sum(1 / np.arange(1, subjects + 1))
    chosen = [random.choice(subjects, random.integers(1, 3), replace=False, p=often) for _ in range(count)]
    said = (" ".join(f"{names[at] * (random.random() < 0.8)} {cues[at]}" for at in own) for own in chosen)
    return Concepts.from_rows(concepts), texts(*said, labels=[[f"c{at}" for at in own] for own in chosen])
