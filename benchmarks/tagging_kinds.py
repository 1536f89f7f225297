"""Measure whether scores and accepted tags hold for each kind of document.

python benchmarks/tagging_kinds.py CORPORA [--names tib_gnd tib_bk203 nber] [--documents 5000] [--validation]

CORPORA has a folder for each of tib_gnd, tib_bk203, nber, goemotions and makupalat_fi. A `fast` model learns
from a random sample of a training file, and tags test documents: whole, cut to their titles, without their
titles, behind front matter, and before it. It also tags the other corpora's documents, and nonsense. Of
tib_gnd, only the 400 commonest subjects are used. With --validation no test file is read: other training
documents stand in, with the front matter that the method was tuned on. It runs on earlier releases too.
"""

import argparse
import time
from collections import Counter
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from front_matter import TESTING, TUNING

from wikicast import Tagger

# The two sets of TIB records come from one catalogue, so neither is foreign to the other.
SOURCES = {
    "tib_gnd": "tib",
    "tib_bk203": "tib",
    "nber": "nber",
    "goemotions": "chat",
    "makupalat_fi": "links",
}
NONSENSE = [
    "xqzv wkjh pfft zzkq",
    "asdfgh qwrtzp jklmnb",
    "\U0001f9a9\U0001f9ff\U0001fa90",
    "ქართული ენა",
    "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ",
]
SUBJECTS, FOREIGN_DOCUMENTS, TIMED_SUGGESTIONS = 400, 5000, 100
SCORE_BINS = [0.3, 0.5, 0.7, 0.9, 1.01]


@cache
def read(folder, part):
    if folder.name != "tib_gnd":
        return pd.read_json(folder / f"{part}.jsonl.gz", lines=True).sample(frac=1, random_state=0)
    path = folder / ("train.jsonl.zst" if part == "train" else "dev.jsonl.zst")
    records = pd.read_json(pa.input_stream(path), lines=True).sample(frac=1, random_state=0)
    return records.assign(text=records["title"] + "\n" + records["abstract"])


def split(folder, given):
    train = read(folder, "train")
    test = train[len(train) // 2 :] if given.validation else read(folder, "test")
    train, names = train[: len(train) // 2] if given.validation else train, None
    if folder.name == "tib_gnd":
        common = dict(Counter(train["labels"].explode()).most_common(SUBJECTS))
        train, test = (
            part.assign(labels=[[label for label in own if label in common] for own in part["labels"]])
            for part in (train, test)
        )
        train, test = (part[part["labels"].map(len) > 0] for part in (train, test))
        lines = (folder / "subjects.tsv").read_text(encoding="utf-8").splitlines()
        names = {label: name for label, name, *_ in (line.split("\t") for line in lines) if label in common}
    train = train[: given.documents]
    return train, test[~test["text"].isin(train["text"])][: given.tested], names


def measure(tags, labels=None):
    accepted = np.array([mark for one in tags for mark in one.accepted], bool)
    row = {
        "documents": len(tags),
        "untagged": np.mean([not one.labels for one in tags]),
        "unfamiliar": np.mean([bool(getattr(one, "unfamiliar", False)) for one in tags]),
        "with accepted": np.mean([any(one.accepted) for one in tags]),
        "accepted": accepted.sum(),
    }
    if labels is None:
        return row
    pairs = list(zip(tags, map(set, labels), strict=True))
    scores = np.array([score for one in tags for score in one.scores])
    right = np.array([label in true for one, true in pairs for label in one.labels])
    row["right"] = right[accepted].mean() if accepted.any() else np.nan
    row["F1"] = np.mean(
        [2 * len(true & {*one.labels}) / (len(true) + len(one.labels)) for one, true in pairs]
    )
    bins = np.digitize(scores, SCORE_BINS)
    for number, low in enumerate(SCORE_BINS[:-1], 1):
        if (bins == number).sum() >= 30:
            row[f"over {low}"] = (scores - right)[bins == number].mean()
    return row


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def run(name, given):
    train, test, names = split(given.corpora / name, given)
    tagger, training = timed(Tagger(fast=True, label_names=names).fit, train["text"], train["labels"])
    texts, fronts = list(test["text"]), TUNING if given.validation else TESTING
    whole, tagging = timed(tagger.tag, texts)
    rows = {"whole": measure(whole, test["labels"])}
    if all("\n" in text for text in texts[:20]):
        rows["titles"] = measure(tagger.tag([text.partition("\n")[0] for text in texts]), test["labels"])
        rows["no title"] = measure(tagger.tag([text.partition("\n")[2] for text in texts]), test["labels"])
    behind = tagger.tag([f"{front}\n{text}" for front, text in zip(cycle(fronts.values()), texts)])
    rows["front matter"] = measure(behind, test["labels"])
    before = tagger.tag([f"{text}\n{notice}" for notice, text in zip(cycle(fronts.values()), texts)])
    rows["back matter"] = measure(before, test["labels"])
    for number, kind in enumerate(fronts):
        own = slice(number, None, len(fronts))
        rows[f"  {kind}"] = measure(behind[own], test["labels"][own])
        rows[f"  {kind}"]["F1 kept"] = (
            rows[f"  {kind}"]["F1"] / measure(whole[own], test["labels"][own])["F1"]
        )
    for kind in rows.keys() & {"titles", "no title", "front matter", "back matter"}:
        rows[kind]["F1 kept"] = rows[kind]["F1"] / rows["whole"]["F1"]
    for other in SOURCES:
        if SOURCES[other] != SOURCES[name] and other != "tib_gnd":
            foreign = read(given.corpora / other, "train" if given.validation else "test")
            rows[other] = measure(tagger.tag(foreign["text"][:FOREIGN_DOCUMENTS]))
    rows["nonsense"] = measure(tagger.tag(NONSENSE))
    one = np.median([timed(tagger.tag, [text])[1] for text in texts[:TIMED_SUGGESTIONS]])
    print(f"\n{name}: thresholds {tagger.model_.metadata.acceptance}")
    print(
        f"CPU: fit {training:.1f} s, {1e3 * tagging / len(texts):.2f} ms a text, one alone {1e3 * one:.1f} ms"
    )
    print(pd.DataFrame(rows).T.round(4).to_string(na_rep="", float_format="{:g}".format), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--names", nargs="+", default=["tib_gnd", "tib_bk203", "nber"], choices=SOURCES)
    parser.add_argument("--documents", type=int, default=5000, help="to train on")
    parser.add_argument("--tested", type=int, default=3000)
    parser.add_argument("--validation", action="store_true")
    given = parser.parse_args()
    print(
        "'over X' is how far the mean score exceeds the share that is right, for tags from X to the next bin."
    )
    for name in given.names:
        run(name, given)


if __name__ == "__main__":
    main()
