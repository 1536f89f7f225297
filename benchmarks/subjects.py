"""Ranking a large vocabulary: LLMs4Subjects' records (github.com/sciknoworg/tib-sid) beside omikuji.

    pip install omikuji
    python benchmarks/subjects.py WORK TRAIN DEV VOCABULARY [--systems fast default ...]

VOCABULARY is a table of id and name, with tabs. Everything runs on one core and is timed in CPU-seconds.
Results are kept in WORK, and a system that has one is not run again. `embeddings` adds to the run of
`default`, and `million` to that of `fast`, so name those first. `ablation` reads the run of `default`.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from tagging import SENTENCE_MODEL, Tables, from_pairs, run_workflow, timed, write_for_omikuji
from threadpoolctl import threadpool_limits

from wikicast.corpus.documents import Documents
from wikicast.io import storage
from wikicast.io.files import read_json, write_json
from wikicast.io.streams import numbered_lines
from wikicast.tagging.ensemble.boosting import fit_boosted_stack
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.matrices import lookup, row_lengths
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.ranked import Ranked

# For each system: the folder that it runs in, which an earlier system may have filled, and its settings.
WIKICAST_SYSTEMS = {
    "fast": ("fast", {"fast": True}),
    "default": ("default", {}),
    "embeddings": ("default", {"embeddings": SENTENCE_MODEL}),
    "million": ("fast", {"fast": True}),
}


def ranking_scores(ranked, truth):
    """Return the mean nDCG@20 with its standard error, and the mean F1@5."""
    hits, sizes = (
        (lookup(truth, ranked.labels[:, :20]) > 0) & (ranked.scores[:, :20] > 0),
        row_lengths(truth),
    )
    gains = 1 / np.log2(np.arange(2, 22))
    ndcg = hits @ gains / np.cumsum(gains)[np.minimum(sizes, 20) - 1]
    f1 = 2 * hits[:, :5].sum(axis=1) / (5 + sizes)
    return {"nDCG@20": ndcg.mean(), "error": ndcg.std() / np.sqrt(len(ndcg)), "F1@5": f1.mean()}


def truth_matrix(documents, labels):
    """Return the true labels as a matrix, with extra columns for those that the model cannot give."""
    every = dict.fromkeys([*labels, *(label for true in documents.labels for label in true)])
    return label_matrix(documents.labels, list(every))


def pad_vocabulary(vocabulary, path, size=1_000_000):
    """Add simulated concepts, each named by the start of one real name and the end of another."""
    lines = [line.rstrip("\n") for _, line in numbered_lines(vocabulary)]
    names, draw = [line.split("\t")[1] for line in lines], random.Random(0)
    for number in range(size - len(lines)):
        first, second = draw.choices(names, k=2)
        lines.append(f"simulated:{number}\t{first[: 1 + 2 * len(first) // 3]}{second[len(second) // 3 :]}")
    path.write_text("\n".join(lines) + "\n")
    return str(path)


def run_wikicast(system, work, corpus):
    run, settings = WIKICAST_SYSTEMS[system]
    if system == "million":
        settings = settings | {"vocabulary": pad_vocabulary(corpus["vocabulary"], work / "million.tsv")}
    seconds, memory = run_workflow(work / run, corpus | settings, "model")
    if run != system:
        earlier = read_json(work / f"{run}.json")
        seconds, memory = seconds + earlier["train s"], max(memory, earlier["GB"])
    folder = work / run / "results/tags/c"
    size = sum(path.stat().st_size for path in (folder / "model").rglob("*")) / 2**20
    costs = {"train s": seconds, "GB": memory, "model MB": size}
    if system == "million":
        return costs  # simulated concepts say nothing of accuracy
    run_workflow(work / run, corpus | settings, "predict.parquet")
    model, dev = TaggingModel.load(folder / "model", explain=False), Tables(work / run).test
    model.predict(dev.take([0]))
    batches = Documents.batches(folder / "predict.parquet")
    parts, tagging = timed(list, (model.predict(batch).probabilities for batch in batches))
    return (
        ranking_scores(Ranked.joined(parts), truth_matrix(dev, model.labels))
        | costs
        | {"docs/s": len(dev) / tagging}
    )


def omikuji(work):
    """One Bonsai tree, on word TF-IDF with the title again. Its training time leaves out vectorising."""
    from omikuji import Model as Forest

    tables = Tables(work / "default")
    vectoriser = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(tables.train.texts)

    def features(documents):
        titles = vectoriser.transform(text.partition("\n")[0] for text in documents.texts)
        return sparse.csr_matrix(normalize(vectoriser.transform(documents.texts) + 0.7 * titles))

    options = Forest.default_hyper_param()
    options.n_trees, options.max_depth, options.cluster_k, options.cluster_balanced = 1, 3, 100, False
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "train.txt"
        write_for_omikuji(path, features(tables.train), label_matrix(tables.train.labels, tables.known))
        model, seconds = timed(lambda: Forest.train_on_data(str(path), options, n_threads=1))

    def rank():
        rows = (
            list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in features(tables.test)
        )
        return from_pairs(model.predict(row, top_k=20) for row in rows)

    ranked, tagging = timed(rank)
    scores = ranking_scores(ranked, truth_matrix(tables.test, tables.known))
    return scores | {"train s": seconds, "docs/s": len(ranked) / tagging}


def ablation(training):
    """nDCG@20 on held-out training records, from saved scores. Each half's trees score the other.

    The stacks that are fitted here lack the features that are computed from the texts.
    """
    combination, splits = (
        storage.load(training / "combination.npz"),
        storage.load(training / "segments.npz"),
    )
    pool = [*map(storage.load, sorted(training.glob("members/*.predictions.npz"), key=member_number))]
    kept = [[*pool, combination.lexical.predictions][at] for at in combination.kept]
    splits = splits.with_labels(combination.lexical.labels)
    lengths = row_lengths(storage.load(training / "views/words.counts.npz"))[splits.heldout]

    def score(ranked):
        return ranking_scores(ranked, splits.truth[splits.heldout])["nDCG@20"]

    def without(*words, **options):
        rankings = [member.heldout for member in kept if not any(word in member.name for word in words)]
        return score(
            fit_boosted_stack(rankings, lengths, splits, 0, combination.lexical.relations, **options)[1]
        )

    alone = {f"{predictions.name} alone": score(predictions.heldout) for predictions in kept}
    dropped = {f"and without {word}": without(word) for word in ("names", "towers", "label-tree")}
    return {
        "the stack": score(combination.heldout),
        "without the texts' evidence": without(),
        **dropped,
        "the blend and one tree": without(max_trees=1),
        **alone,
    }


def member_number(path):
    return int(path.name.partition(".")[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("work", "train", "dev", "vocabulary"):
        parser.add_argument(name, type=os.path.abspath)
    every = ["fast", "default", "omikuji", "ablation", "embeddings", "million"]
    parser.add_argument("--systems", nargs="+", default=every, choices=every)
    given = parser.parse_args()
    work, corpus = (
        Path(given.work),
        {"train": given.train, "predict": given.dev, "vocabulary": given.vocabulary},
    )
    others = {
        "omikuji": lambda: omikuji(work),
        "ablation": lambda: ablation(work / "default/results/tags/c/training"),
    }
    for system in given.systems:
        if not (work / f"{system}.json").exists():
            with threadpool_limits(1):
                write_json(
                    work / f"{system}.json",
                    run_wikicast(system, work, corpus) if system in WIKICAST_SYSTEMS else others[system](),
                )
    results = {path.stem: read_json(path) for path in sorted(work.glob("*.json"))}
    parts = results.pop("ablation", {})
    table = pd.DataFrame(results).T
    if "omikuji" in results:
        table["x omikuji"] = table["train s"] / results["omikuji"]["train s"]
    print(
        table.round(3).to_string(na_rep=""),
        *(f"{name}: {score:.4f}" for name, score in parts.items()),
        sep="\n",
    )


if __name__ == "__main__":
    main()
