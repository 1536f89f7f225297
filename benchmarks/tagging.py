"""Both tagging methods beside their peers: test F1, training time and documents tagged per second.

    pip install napkinxc omikuji
    python benchmarks/tagging.py WORK NAME TRAIN [TEST] [--systems stack fast ...]

Everything runs on one core and is timed in CPU-seconds. Without TEST, a third of TRAIN is held out. Results
are kept in WORK/NAME, and a system that has one is not run again.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from wikicast import Tagger
from wikicast.corpus.documents import Documents
from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.io.files import read_json, write_json
from wikicast.tagging.evaluation.metrics import document_f1, label_matrix, macro_f1, micro_f1
from wikicast.tagging.models.transformations import label_sets
from wikicast.tagging.ranked import Ranked

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIKICAST_SYSTEMS = {
    "stack": {},
    "fast": {"fast": True},
    "embeddings-macro": {"aim": "macro", "embeddings": SENTENCE_MODEL},
    "puurula-read": {"method": "puurula-read"},
    "stack-in-time": {"time_ordered": True},
    "puurula-read-in-time": {"method": "puurula-read", "time_ordered": True},
}
TOP = 20


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def run_command(command, folder, **options):
    """Run a command, logging to `folder`. Return its processes' CPU-seconds, and the largest one's GB."""
    with (folder / "terminal.log").open("a") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=log, stderr=log, **options).pid, 0)
    if status:
        sys.exit(f"a command failed; see {log.name}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def run_workflow(folder, corpus, target, snakefile=SNAKEFILE, env=None):
    """Make a target. Return the CPU-seconds of Snakemake and all its jobs, and the largest job's GB."""
    write_json(folder / "config.json", {"corpora": {"c": corpus}})
    command = [sys.executable, "-m", "snakemake", f"results/tags/c/{target}", "--cores", "1"]
    command += ["--snakefile", snakefile, "--directory", folder, "--configfile", folder / "config.json"]
    return run_command(command, folder, env=env)


class Tables:
    """The training and test documents of a run of the workflow.

    The workflow scores no copy of a training document. Published figures do, so their labels are restored.
    """

    def __init__(self, folder):
        self.results = folder / "results/tags/c"
        self.train, self.test = (
            Documents.load(self.results / f"{name}.parquet") for name in ("train", "predict")
        )
        path = read_json(folder / "config.json")["corpora"]["c"].get("predict")
        if path and None in self.test.labels:
            rows = read_rows(DocumentSource(Path(path), labels="optional"))
            pairs = zip(self.test.labels, rows, strict=True)
            self.test = self.test.with_labels([labels or row.labels for labels, row in pairs])
        assert None not in self.test.labels, "every test document must have labels"
        self.known = sorted({label for labels in self.train.labels for label in labels})

    def scores(self, tags):
        labels = sorted({label for row in (*self.test.labels, *tags) for label in row or ()})
        pair = label_matrix(self.test.labels, labels), label_matrix(tags, labels)
        per_document = document_f1(*pair)
        error = per_document.std() / np.sqrt(len(per_document))
        return {
            "mean F1": per_document.mean(),
            "error": error,
            "micro": micro_f1(*pair),
            "macro": macro_f1(*pair),
        }


def label_lists(ranked, chosen, labels):
    return [[labels[i] for i in row[mask]] for row, mask in zip(ranked.labels, chosen, strict=True)]


def run_wikicast(folder, corpus):
    seconds, memory = run_workflow(folder, corpus, "model")
    run_workflow(folder, corpus, "predict.parquet")
    tables = Tables(folder)
    model = Tagger(tables.results / "model").model_
    tables.test = tables.test.with_labels(model.vocabulary.to_current_ids(tables.test.labels))
    list(model.tag([tables.test.take([0])]))
    tags, tagging = timed(list, model.tag(Documents.batches(tables.results / "predict.parquet")))
    size = sum(path.stat().st_size for path in (tables.results / "model").rglob("*")) / 2**20
    scores = tables.scores([tagged.labels for tagged in tags])
    costs = {"train s": seconds, "docs/s": len(tables.test) / tagging, "GB": memory, "model MB": size}
    untagged = np.mean([not tagged.labels for tagged in tags])
    return scores | costs | {"untagged": untagged, "kept": len(model.members)}


def linear_svc(features, truth, _):
    model = OneVsRestClassifier(LinearSVC(random_state=0)).fit(features, truth.toarray())
    return lambda new: Ranked.of(model.decision_function(new), TOP)


def from_pairs(rows):
    pairs = np.array([[*row, *[(0, 0)] * (TOP - len(row))] for row in rows])
    return Ranked(pairs[..., 0].astype(np.int32), pairs[..., 1])


def napkinxc(features, truth, scratch):
    from napkinxc.models import PLT

    model = PLT(str(scratch), threads=1, seed=0)
    model.fit(features, list(map(list, label_sets(truth))))
    return lambda new: from_pairs(model.predict_proba(new, top_k=TOP))


def omikuji(features, truth, scratch):
    from omikuji import Model as Forest

    # It reads only files. Its time includes that, but not the writing.
    model = Forest.train_on_data(str(scratch / "train.txt"), n_threads=1)
    return lambda new: from_pairs(
        model.predict(list(zip(row.indices.tolist(), row.data.tolist(), strict=True)), top_k=TOP)
        for row in new
    )


def write_for_omikuji(path, features, truth):
    with path.open("w") as stream:
        print(*features.shape, truth.shape[1], file=stream)
        for labels, row in zip(label_sets(truth), features.sorted_indices(), strict=True):
            pairs = (
                f"{at}:{value:.5f}" for at, value in zip(row.indices.tolist(), row.data.tolist(), strict=True)
            )
            print(",".join(map(str, labels)), *pairs, file=stream)


PEERS = {"LinearSVC": linear_svc, "napkinXC": napkinxc, "omikuji": omikuji}


def run_peer(fit, tables):
    """Train and score a peer with its defaults, on sublinear word TF-IDF.

    It is favoured twice: its threshold is the best one on the test documents, and its training time leaves
    out reading and vectorising.
    """
    if tables.train.is_text:
        vectoriser, known, new = TfidfVectorizer(sublinear_tf=True), tables.train.texts, tables.test.texts
    else:
        vectoriser, known = TfidfTransformer(), tables.train.features()
        new = tables.test.features(known.shape[1])
    features = sparse.csr_matrix(vectoriser.fit_transform(known))
    truth = label_matrix(tables.train.labels, tables.known)
    with tempfile.TemporaryDirectory() as scratch:
        if fit is omikuji:
            write_for_omikuji(Path(scratch) / "train.txt", features, truth)
        apply, seconds = timed(fit, features, truth, Path(scratch))
        ranked, tagging = timed(lambda: apply(sparse.csr_matrix(vectoriser.transform(new))))
    first = np.arange(ranked.scores.shape[1]) == 0
    thresholds = np.quantile(ranked.scores[:, :5], np.linspace(0.3, 0.95, 27))
    options = [
        tables.scores(label_lists(ranked, first | (ranked.scores > threshold), tables.known))
        for threshold in thresholds
    ]
    best = max(options, key=lambda scores: scores["mean F1"])
    return best | {"train s": seconds, "docs/s": len(tables.test) / tagging}


def measure(system, work, corpus):
    if system in WIKICAST_SYSTEMS:
        return run_wikicast(work / system, corpus | WIKICAST_SYSTEMS[system])
    run_workflow(work / "tables", corpus, "predict.parquet")
    tables = Tables(work / "tables")
    if system in PEERS:
        return run_peer(PEERS[system], tables)
    run_workflow(work / "tables", corpus, "baseline/svm.json")
    return tables.scores(read_json(tables.results / "baseline/svm.json")["tags"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("name")
    parser.add_argument("train", type=os.path.abspath)
    parser.add_argument("test", type=os.path.abspath, nargs="?")
    parser.add_argument("--vocabulary", type=os.path.abspath)
    usual = ["stack", "fast", "puurula-read", "tuned-svm", *PEERS]
    parser.add_argument("--systems", nargs="+", default=usual, choices=sorted({*usual, *WIKICAST_SYSTEMS}))
    given = parser.parse_args()
    work = (given.work / given.name).resolve()
    corpus = {"train": given.train} | ({"predict": given.test} if given.test else {"test_share": 1 / 3})
    corpus |= {"vocabulary": given.vocabulary} if given.vocabulary else {}
    for system in given.systems:
        if not (work / f"{system}.json").exists():
            with threadpool_limits(1):
                write_json(work / f"{system}.json", measure(system, work, corpus))
    table = pd.DataFrame({path.stem: json.loads(path.read_text()) for path in sorted(work.glob("*.json"))}).T
    if "LinearSVC" in table.index:
        table["x LinearSVC"] = table["train s"] / table.loc["LinearSVC", "train s"]
    print(given.name, table.round(3).to_string(na_rep=""), sep="\n")


if __name__ == "__main__":
    main()
