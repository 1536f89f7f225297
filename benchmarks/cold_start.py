"""Tagging from a vocabulary's names, with no labelled documents and with the first few.

python benchmarks/cold_start.py measure TIB_GND [--documents 0 12 50 ...]
python benchmarks/cold_start.py tune TIB_GND GPO_RECORDS

TIB_GND has LLMs4Subjects' train.jsonl.zst, dev.jsonl.zst and subjects.tsv. `measure` tags the records of
dev that have one of train's 400 commonest subjects, after learning from a few random records of train.
`tune` prints the coefficients of tagging/cold_start. It uses neither dev nor those 400 subjects.
"""

import argparse
import io
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wikicast import Tagger
from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.marc.content import split_heading
from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.stats.links import log_odds
from wikicast.stats.logistic import fit_logistic
from wikicast.tagging.cold_start.names import NAME_COEFFICIENTS, NameSimilarity
from wikicast.tagging.cold_start.ranker import ColdStartFeatures, ColdStartRanker
from wikicast.tagging.cold_start.reranker import RERANKING_COEFFICIENTS
from wikicast.tagging.evaluation.metrics import document_f1, label_matrix
from wikicast.tagging.matrices import lookup
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.plan import WORDS, VectorizerPlan
from wikicast.tagging.vectorizers.build import fit_transform

SUBJECTS = 400
TUNING_RECORDS, TRIAL_RECORDS, MAX_LEARNT = 2500, 1000, 300
# The labelled documents of each trial. A few are drawn more than once, since so much depends on the draw.
TUNING_DOCUMENTS = [*np.split(np.arange(190), np.cumsum([3, 3, 12, 12, 30, 30])), np.arange(MAX_LEARNT)]
# Ranks of subjects by frequency.
TUNING_VOCABULARIES = slice(400, 430), slice(430, 900), slice(900, 8000, 10), slice(400, 20_000)


def read_records(path):
    records = pd.read_json(io.BytesIO(pa.input_stream(path).read()), lines=True)
    records["text"] = (records["title"] + "\n" + records["abstract"].fillna("")).str.strip()
    return records.sample(frac=1, random_state=0)


def read_subjects(folder, train):
    """Return each subject's name, commonest first."""
    names = dict(line.split("\t") for line in (folder / "subjects.tsv").read_text().splitlines())
    uses = Counter(label for labels in train["labels"] for label in labels)
    return [(label, names[label]) for label in sorted(uses, key=lambda label: (-uses[label], label))]


def within(records, names):
    kept = records.assign(labels=[[label for label in own if label in names] for own in records["labels"]])
    return kept[kept["labels"].str.len() > 0]


def measure(folder, sizes, max_records):
    train = read_records(folder / "train.jsonl.zst")
    names = dict(read_subjects(folder, train)[:SUBJECTS])
    train, dev = within(train, names), within(read_records(folder / "dev.jsonl.zst"), names)[:max_records]
    truth, rows = label_matrix(dev["labels"], list(names)), {}
    for size in sizes:
        tagger = Tagger(fast=True, vocabulary=Concepts.named(names))
        tags = tagger.fit(train["text"][:size], train["labels"][:size]).tag(dev["text"])
        f1 = pd.Series(document_f1(truth, label_matrix((tagged.labels for tagged in tags), list(names))))
        rows[size] = {"mean F1": f1.mean(), "error": f1.sem(), **f1.groupby(dev["language"].values).mean()}
        rows[size]["accepted"] = sum(sum(tagged.accepted) for tagged in tags)
    print(f"{len(dev):,} records\n{pd.DataFrame(rows).T.rename_axis('documents').round(3)}")


def gpo_main_headings(path):
    source = DocumentSource(path, labels="required")
    documents, headings = list(read_rows(source)), source.headings.most_common()
    name_of = {
        label: split_heading(headings.names.get(label, label))[0]
        for label, field in headings.fields.items()
        if field.source == "lcsh"
    }
    labels = [sorted({name_of[label] for label in row.labels if label in name_of}) for row in documents]
    records = pd.DataFrame({"text": [row.text for row in documents], "labels": labels})
    return {name: name for name in name_of.values()}, records.sample(frac=1, random_state=0)


def fit(samples, prior):
    rows, right = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    strength = np.where(prior == 0, 1.0, 1e9)  # a coefficient with a prior stays there
    scaled = fit_logistic(rows / np.sqrt(strength), right, prior * np.sqrt(strength), 1)
    return scaled.coefficients / np.sqrt(strength)


def tune(folder, gpo):
    train = read_records(folder / "train.jsonl.zst")
    subjects, cases = read_subjects(folder, train), []
    for names, records in [*((dict(subjects[part]), train) for part in TUNING_VOCABULARIES), gpo]:
        records = within(records, names)[: TUNING_RECORDS + MAX_LEARNT]
        table = make_label_table([], Concepts.named(names))
        texts, truth = records["text"].tolist(), label_matrix(records["labels"], table.labels)
        cases.append((NameSimilarity.of(table.names, table.name_labels), texts, truth))

    # Each stage is fitted on what the one before it gives, so the module's coefficients are overwritten.
    stages = [
        ("NAME_COEFFICIENTS", NAME_COEFFICIENTS, NameSimilarity.candidates),
        ("RERANKING_COEFFICIENTS", RERANKING_COEFFICIENTS, NameSimilarity.shortlist),
    ]
    for title, coefficients, find in stages:
        samples = []
        for similarity, texts, truth in cases:
            found = find(similarity, *similarity.tokenise(texts))
            right = lookup(truth, similarity.name_labels[found.labels]) > 0
            samples.append((found.details[found.scores > 0], right[found.scores > 0]))
        coefficients[:] = fit(samples, np.zeros(len(coefficients)))
        print(title, coefficients.round(2).tolist())

    samples = []
    for similarity, texts, truth in cases:
        documents = Documents.from_rows(Document("", text) for text in texts)
        _, word_counts = fit_transform(VectorizerPlan(WORDS), documents, None)
        features = ColdStartFeatures(similarity.probabilities(texts, truth.shape[1]), word_counts)
        test = np.arange(MAX_LEARNT, len(texts))[:TRIAL_RECORDS]
        for learnt in TUNING_DOCUMENTS:
            ranker = ColdStartRanker.of(features.take(learnt), truth[learnt])
            found = ranker.candidates(features.take(test))
            rows, right = (
                np.dstack([log_odds(found.scores), found.details]),
                lookup(truth[test], found.labels),
            )
            samples.append((rows[found.scores > 0], right[found.scores > 0] > 0))
    print("DOCUMENT_COEFFICIENTS", fit(samples, np.eye(samples[0][0].shape[1])[0])[1:].round(2).tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["measure", "tune"])
    parser.add_argument("tib_gnd", type=Path)
    parser.add_argument("gpo", type=Path, nargs="?")
    parser.add_argument("--documents", nargs="+", type=int, default=[0, 3, 6, 12, 25, 50, 100, 300, 1000])
    parser.add_argument("--records", type=int, default=4000, help="the most records of dev to score")
    given = parser.parse_args()
    if given.task == "tune":
        tune(given.tib_gnd, gpo_main_headings(given.gpo))
    else:
        measure(given.tib_gnd, given.documents, given.records)


if __name__ == "__main__":
    main()
