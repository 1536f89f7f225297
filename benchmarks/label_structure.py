"""One class for each document, subject headings with subdivisions, and broader classes.

python benchmarks/label_structure.py classes CORPUS... [--documents 4000]
python benchmarks/label_structure.py headings GPO_RECORDS [--validation]
python benchmarks/label_structure.py broader CORPUS... [--documents 4000]

A CORPUS is a folder with train.jsonl.gz and test.jsonl.gz, of which random samples are used. Models are
`fast` unless --default is given.

`classes` keeps the documents with one label, and compares accuracy with a LinearSVC that is tuned on
held-out ones. `headings` scores the main headings of the 650s on a random tenth of the records, with and
without the heading model; --validation scores two other tenths, and does not use that one. `broader` gives
the precision of broader classes as the model claims it, and as it is on test documents and on their titles.
"""

import argparse
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from wikicast import Tagger
from wikicast.corpus.documents import Documents
from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.prepare import prepare
from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.tagging.headings.index import HeadingIndex
from wikicast.tagging.headings.scores import score_thesauri
from wikicast.tagging.model import ModelMetadata
from wikicast.tagging.pipeline import train
from wikicast.tagging.planning import make_plan
from wikicast.tagging.reliability.titles import title_of
from wikicast.tagging.settings import TaggingSettings

SVM_FEATURES = {
    "words": {},
    "pairs": {"ngram_range": (1, 2)},
    "characters": {"analyzer": "char_wb", "ngram_range": (3, 5), "min_df": 2},
}
DASH = "\N{EM DASH}"


def samples(corpus, size, keep=lambda labels: True):
    for name in ("train", "test"):
        documents = pd.read_json(corpus / f"{name}.jsonl.gz", lines=True)
        documents = documents[documents["labels"].map(keep)]
        yield documents.sample(min(size, len(documents)), random_state=0).sort_index()


def tuned_svm(texts, classes):
    """Choose among words, pairs of words and character n-grams, and then the cost, on a held-out quarter."""
    X, held_X, y, held_y = train_test_split(texts, classes, test_size=0.25, random_state=0)

    def svm(features, cost):
        vectorizer = TfidfVectorizer(sublinear_tf=True, max_features=50_000, **SVM_FEATURES[features])
        return make_pipeline(vectorizer, LinearSVC(C=cost, tol=0.01, dual=True, random_state=0))

    @cache
    def accuracy(features, cost):
        return svm(features, cost).fit(X, y).score(held_X, held_y)

    features = max(SVM_FEATURES, key=lambda features: accuracy(features, 1))
    return svm(features, max((0.1, 0.3, 1, 3), key=lambda cost: accuracy(features, cost))).fit(texts, classes)


def classes(corpus, given):
    learnt, tested = samples(corpus, given.documents, lambda labels: len(labels) == 1)
    X, y, true = learnt["text"], learnt["labels"].str[0], tested["labels"].str[0]
    own = Tagger(fast=not given.default).fit(X, y).predict(tested["text"]) == true
    svm = tuned_svm(X, y).predict(tested["text"]) == true
    gain = own.astype(int) - svm
    return {"tested": len(true), "wikicast": own.mean(), "LinearSVC": svm.mean(), "error of gain": gain.sem()}


def broader(corpus, given):
    learnt, tested = samples(corpus, given.documents)
    tagger = Tagger(fast=not given.default).fit(learnt["text"], learnt["labels"])
    if tagger.model_.broader is None:
        return {}
    row = {"claimed": tagger.model_.broader.heldout.precision}
    for kind, texts in (("whole", tested["text"]), ("titles", tested["text"].map(title_of))):
        scores = tagger.scores(texts, tested["labels"]).broader
        row |= {f"{kind}: given": scores.documents / scores.scored, f"{kind}: right": scores.precision}
    tags = tagger.tag(tested["text"])
    tagger.model_ = replace(tagger.model_, broader=None)
    row["with an accepted tag"] = np.mean([any(tagged.accepted) for tagged in tags])
    row["same tags without"] = [one[:3] for one in tags] == [one[:3] for one in tagger.tag(tested["text"])]
    return row


def headings(path, given):
    source = DocumentSource(path, labels="required")
    records, written = list(read_rows(source)), source.headings.most_common()
    order, tenth = np.random.default_rng(0).permutation(len(records)), len(records) // 10
    start, end = (tenth, 3 * tenth) if given.validation else (0, tenth)
    tested, learnt = (
        Documents.from_rows(records[row] for row in sorted(rows)) for rows in (order[start:end], order[end:])
    )
    plan, index = make_plan(TaggingSettings(fast=not given.default), seed=0), HeadingIndex(written)
    learnt = prepare(learnt).train
    # With another dash between their parts, headings are labels like any other, and get no heading model.
    opaque = learnt.with_labels([[label.replace("--", DASH) for label in own] for own in learnt.labels])
    systems = {
        "whole headings": train(opaque, plan, ModelMetadata()),
        "heading model": train(learnt, plan, ModelMetadata(headings=written.model_dump())),
    }

    def topical(label_lists):
        return [[label for label in labels if index.fields[label].tag == "650"] for labels in label_lists]

    rows, by_name = {}, HeadingIndex(Headings(names=written.names))
    for system, trained in systems.items():
        tagged = list(trained.model.tag([tested]))
        tags = [[label.replace(DASH, "--") for label in one.labels] for one in tagged]
        scores = score_thesauri(topical(tested.labels), topical(tags), index)
        pooled = score_thesauri(topical(tested.labels), topical(tags), by_name)
        all_written = score_thesauri(topical(tested.labels), tags, by_name)
        accepted = [
            label in index.with_implied(true, [label])
            for true, labels, one in zip(tested.labels, tags, tagged, strict=True)
            for label in compress(labels, one.accepted)
        ]
        rows[system] = {
            "main headings": scores.overall.main_micro_f1,
            **{f"  {name}": scores.by_thesaurus[name].main_micro_f1 for name in ("lcsh", "fast")},
            "  in any thesaurus": pooled.overall.main_micro_f1,
            # 0.2.0 wrote every tag into a 650, places and names too.
            "  if every tag were a 650": all_written.overall.main_micro_f1,
            "whole headings": scores.overall.micro_f1,
            "accepted tags": len(accepted),
            "  right": np.mean(accepted) if accepted else None,
        }
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["classes", "headings", "broader"])
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--documents", type=int, default=4000)
    parser.add_argument("--default", action="store_true")
    parser.add_argument("--validation", action="store_true")
    given = parser.parse_args()
    if given.task == "headings":
        columns = headings(given.inputs[0], given)
    else:
        measure = classes if given.task == "classes" else broader
        columns = {corpus.name: measure(corpus, given) for corpus in given.inputs}
    print(pd.DataFrame(columns).astype(float).round(3).to_string())


if __name__ == "__main__":
    main()
