"""Simulated corpora through the whole tagging workflow: CPU time and peak memory, in all and by rule.

python benchmarks/corpus_scale.py FOLDER [--documents 100000 1000000] [--fast] [--corrections 3]

A simulated document has a title and about 100 words, from a Zipfian vocabulary of 400,000, and about three of
5,000 labels. A twentieth as many documents again are tagged and scored. With `--corrections`, each run is
followed by a rerun after that many decisions, which correct the labels of training documents.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from wikicast.corpus.feedback.store import FeedbackStore, NewDecision
from wikicast.io.files import atomic, read_json, size_mb

HERE = Path(__file__).resolve().parents[1]
WORDS, LABELS, WORDS_PER_LABEL = 400_000, 5000, 40
TOPICAL_SHARE, TITLE_WORDS, BATCH = 0.12, 5, 10_000


def zipf(size, random, count):
    """Draw ranks with probabilities of about 1 / (rank + 3)."""
    return (3 * (size / 3 + 1) ** random.random(count) - 3).astype(int)


def invent_words(random):
    """Common words are short, as in a language."""
    syllables = np.array([a + b + c for a in "bdfghklmnprstvz" for b in "aeiou" for c in ["", *"lnrs"]])
    lengths = np.searchsorted([60, 5000, 100_000], np.arange(WORDS), side="right") + 1
    drawn = syllables[zipf(len(syllables), random, (WORDS, 4)) * 7 % len(syllables)].tolist()
    return np.array(["".join(own[:length]) for own, length in zip(drawn, lengths, strict=True)], object)


def simulate(count, seed):
    """Yield JSON lines. Each label has words of its own, of which the first two are its name."""
    language, random = np.random.default_rng(0), np.random.default_rng(seed)
    words, topics = invent_words(language), language.integers(500, 100_000, (LABELS, WORDS_PER_LABEL))
    names = [f"{words[first]} {words[second]}" for first, second in topics[:, :2]]
    for start in range(0, count, BATCH):
        size = min(BATCH, count - start)
        labels, n_labels = zipf(LABELS, random, (size, 5)), random.integers(1, 6, size)
        lengths = random.lognormal(4.45, 0.5, size).astype(int) + TITLE_WORDS
        rows = np.repeat(np.arange(size), lengths)
        about = labels[rows, random.integers(n_labels[rows])]
        topical = topics[about, zipf(WORDS_PER_LABEL, random, len(rows))]
        is_topical = random.random(len(rows)) < TOPICAL_SHARE
        tokens = words[np.where(is_topical, topical, zipf(WORDS, random, len(rows)))].tolist()
        for row, (first, end) in enumerate(pairwise([0, *np.cumsum(lengths).tolist()])):
            own = [names[label] for label in labels[row, : n_labels[row]].tolist()]
            title = " ".join(tokens[first : first + TITLE_WORDS]) + f" {own[0]}" * (row % 4 == 0)
            text = " ".join(tokens[first + TITLE_WORDS : end])
            record = {"id": f"simulated-{seed}-{start + row}", "title": title, "text": text, "labels": own}
            yield json.dumps(record) + "\n"


def write_corpus(folder, documents):
    for name, count, seed in (("predict", documents // 20, 2), ("train", documents, 1)):
        with atomic(folder / f"{name}.jsonl") as draft, draft.open("w") as stream:
            stream.writelines(simulate(count, seed))


def correct(folder, count):
    """Give each of the first training documents the labels of the next one."""
    with (folder / "train.jsonl").open() as lines:
        records = list(map(json.loads, islice(lines, count + 1)))
    FeedbackStore(folder / "feedback.sqlite", "simulated").add(
        NewDecision(f"{own['title']}\n{own['text']}", following["labels"], own["id"])
        for own, following in pairwise(records)
    )


def jobs(folder, since):
    """What each job's log says that it used."""
    for log in sorted((folder / "logs").rglob("*.log"), key=lambda log: log.stat().st_mtime):
        used = re.search(r"used ([\d.]+) CPU seconds, and (\d+) MB", log.read_text())
        if used and log.stat().st_mtime > since:
            yield log.relative_to(folder / "logs").parts[0], float(used[1]), int(used[2])


def run(folder, title, cores):
    """The CPU seconds of Snakemake and all its jobs."""
    command = [sys.executable, "-m", "snakemake", "--cores", cores, "--snakefile", HERE / "Snakefile"]
    start, environment = time.time(), os.environ | {"PYTHONPATH": str(HERE / "src")}
    with (folder / "terminal.log").open("w") as log:
        command += ["--configfile", "config.yaml"]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"see {log.name}"
    by_rule = pd.DataFrame(jobs(folder, start), columns=["rule", "seconds", "MB"]).groupby("rule", sort=False)
    table = by_rule.agg(jobs=("MB", "size"), cpu_seconds=("seconds", "sum"), peak_mb=("MB", "max"))
    seconds = max(usage.ru_utime + usage.ru_stime, table["cpu_seconds"].sum())
    metrics = read_json(folder / "results/tags/simulated/metrics.json")
    print(f"\n{title}\n{table.round(1).to_string()}")
    print(f"{(time.time() - start) / 60:.1f} minutes on {cores} cores, {seconds / 60:.1f} CPU minutes")
    print(f"results: {size_mb(folder / 'results'):,.0f} MB; mean F1: {metrics['mean_f1']:.3f}", flush=True)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--corrections", type=int, default=0)
    parser.add_argument("--cores", default="2")
    options = parser.parse_args()
    for documents in options.documents:
        folder = options.folder / str(documents)
        if not (folder / "train.jsonl").exists():
            # In a process of its own: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_corpus, folder, documents).result()
        corpus = {"train": "train.jsonl", "predict": "predict.jsonl", "simulated": True, "fast": options.fast}
        corpus |= {"feedback": "feedback.sqlite"} if options.corrections else {}
        (folder / "config.yaml").write_text(yaml.safe_dump({"corpora": {"simulated": corpus}}))
        seconds = run(folder, f"{documents:,} simulated documents", options.cores)
        if options.corrections:
            correct(folder, options.corrections)
            rerun = run(folder, f"after {options.corrections} corrections", options.cores)
            print(f"{rerun / seconds:.2f} of the full run's CPU time")


if __name__ == "__main__":
    main()
