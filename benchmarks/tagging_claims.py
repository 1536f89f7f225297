"""Compare the scores that a run estimates from its training file with the true scores on new documents.

python benchmarks/tagging_claims.py WORK CORPUS... [--systems fast stack puurula-read] [--validation]

Each CORPUS is a folder with train.jsonl.gz and test.jsonl.gz. A case learns from a random sample of the
first, in the file's order, with or without 30% copies; `time_ordered` is never set. With --validation the
test file is not read, and the last twentieth of the training file stands in. Results are kept in WORK.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from wikicast import Tagger
from wikicast.io.files import read_json, write_json
from wikicast.tagging.evaluation.heldout import heldout_rows
from wikicast.tagging.evaluation.scoring import compute_metrics

SYSTEMS = {"fast": {"fast": True}, "stack": {}, "puurula-read": {"method": "puurula-read"}}
SAMPLE, MAX_TESTED = 3000, 6000
MAX_OVERESTIMATE, MIN_PRECISION = 0.03, 0.88


def split(corpus, validation):
    train = pd.read_json(corpus / "train.jsonl.gz", lines=True)
    if validation:
        return train[: -len(train) // 20], train[-len(train) // 20 :]
    return train, pd.read_json(corpus / "test.jsonl.gz", lines=True)


def with_copies(sample, random):
    """Half are exact and half are later editions; half follow their original and half come at the end."""
    copies = sample.sample(frac=0.3, random_state=random)
    copies["text"] += np.where(np.arange(len(copies)) % 2, " (2nd ed.)", "")
    near, last = copies[: len(copies) // 2], copies[len(copies) // 2 :]
    return pd.concat([pd.concat([sample, near]).sort_index(kind="stable"), last])


def measure(train, test, settings, copies, seed):
    random = np.random.default_rng(seed)
    sample = train.sample(SAMPLE, random_state=random).sort_index()
    test = test.sample(min(len(test), MAX_TESTED), random_state=random).sort_index()
    sample = with_copies(sample, random) if copies else sample
    start = time.process_time()
    tagger = Tagger(seed=seed, **settings).fit(sample["text"], sample["labels"])
    seconds = time.process_time() - start
    claims = compute_metrics(list(sample["labels"]), [], [], heldout_rows(tagger.heldout_), None)
    pairs = list(zip(tagger.tag(test["text"]), map(set, test["labels"]), strict=True))
    scores = np.array([score for one, _ in pairs for score in one.scores]).round(4)
    right = np.array([label in true for one, true in pairs for label in one.labels])
    f1 = np.mean([2 * len(true & {*one.labels}) / (len(true) + len(one.labels)) for one, true in pairs])
    row = {"order": tagger.members_.validation.order, "claimed": claims.mean_f1, "true": f1, "s": seconds}
    for threshold in claims.acceptance:
        if (taken := right[scores >= threshold.score]).size:
            row |= {f"right {threshold.aim:.0%}": taken.mean(), f"tags {threshold.aim:.0%}": taken.size}
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--systems", nargs="+", default=list(SYSTEMS), choices=SYSTEMS)
    parser.add_argument("--seeds", nargs="+", default=[0], type=int)
    parser.add_argument("--validation", action="store_true")
    given, rows = parser.parse_args(), {}
    for corpus in given.corpora:
        train, test = split(corpus, given.validation)
        for system, copies, seed in product(given.systems, (False, True), given.seeds):
            case = corpus.name, system, "copies" if copies else "plain", str(seed)
            path = given.work / ("validation" if given.validation else "test") / f"{'-'.join(case)}.json"
            if not path.exists():
                write_json(path, measure(train, test, SYSTEMS[system], copies, seed))
            rows[case] = read_json(path)
    table = pd.DataFrame(rows).T.infer_objects()
    table.insert(3, "overestimate", table["claimed"] - table["true"])
    table["missed"] = (table["overestimate"] > MAX_OVERESTIMATE) | (table.get("right 90%", 1) < MIN_PRECISION)
    print(table.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
