"""Fit the weights by which tagging/reliability/front_matter.py chooses a text's body.

python benchmarks/front_matter_weights.py CORPORA

CORPORA is as for tagging_kinds.py. Records of the training files are put between the `TUNING` kinds of
notice, in many layouts, and a conditional logit model learns which span is the record. No test file is read.
It prints `SPAN_WEIGHTS`.
"""

import argparse
import random
import textwrap
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from front_matter import TUNING
from tagging_kinds import split

from wikicast.corpus.documents import Document, Documents
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.plan import WORDS, VectorizerPlan
from wikicast.tagging.reliability.front_matter import BodyFinder, usual_layout
from wikicast.tagging.reliability.spans import describe_spans
from wikicast.tagging.reliability.word_evidence import fit_word_evidence
from wikicast.tagging.vectorizers.build import fit_transform

SCORED, EXAMPLES = 3000, 1000  # tagging_kinds.py --validation scores the first records, so they are left out
PRIOR_STRENGTH = 3


def one_line(text):
    return " ".join(text.split())


def first_line(text):
    return text.partition("\n")[0]


def short_record(text):
    title, _, abstract = text.partition("\n")
    return f"{title}\n{' '.join(abstract.split()[:30])}."


# Each has a corpus, the number of documents to learn the words from, and what is done to its texts.
COLLECTIONS = [
    ("tib_gnd", 5000, str),
    ("tib_bk203", 5000, str),
    ("tib_gnd", 1500, str),
    ("tib_gnd", 2000, short_record),
    ("tib_bk203", 4000, short_record),
    ("tib_bk203", 1000, str),
    ("nber", 5000, one_line),
    ("makupalat_fi", 5000, one_line),
    ("goemotions", 5000, one_line),
    ("tib_bk203", 3000, one_line),
    ("tib_gnd", 4000, one_line),
    ("tib_gnd", 3000, first_line),
]


def notice(kinds, draw):
    """Take some lines of one kind of notice, or of a few."""
    lines = [
        line for kind in draw.sample(kinds, draw.choice([1, 1, 1, 1, 2, 2, 3])) for line in kind.split("\n")
    ]
    text = "\n".join([line for line in lines if draw.random() < 0.85] or lines)
    layout = draw.random()
    return one_line(text) if layout < 0.1 else textwrap.fill(text, 75) if layout < 0.17 else text


def example(text, related, kinds, draw):
    """Return what comes before a body, the body, and what comes after it."""
    form, place, joint = draw.random(), draw.random(), draw.choice(["\n", "\n", "\n", "\n\n", " "])
    if form < 0.24 and draw.random() < 0.5:  # several paragraphs are no sign of a notice
        place = 1
    front = notice(kinds, draw) + joint if place < 0.55 else ""
    back = joint + notice(kinds, draw) if 0.45 < place < 0.8 else ""
    title, _, abstract = text.partition("\n")
    if form < 0.13:  # a long text on one subject
        text = "\n".join([text, *draw.sample(related, min(len(related), draw.randint(1, 5)))])
    elif form < 0.2:  # paragraphs
        text = text.replace(". ", ".\n", draw.randint(1, 4))
    elif form < 0.24:
        text = "\n".join(textwrap.fill(line, 75) for line in text.split("\n"))
    elif form < 0.32 and abstract:  # no title, or the title on a title page
        front, text = f"{title}\n{front}" if front and form < 0.28 else front, abstract
    elif 0.32 <= form < 0.4:
        return [part.replace("\n", " ") for part in (front, text, back)]
    elif 0.4 <= form < 0.44:
        text = title
    return front, text, back


def choices(train, held, kinds, draw):
    """Yield, for each example, which weights it takes, its spans' features, and the right span."""
    documents = Documents.from_rows(Document("", text) for text in train["text"])
    vectorizer, word_counts = fit_transform(VectorizerPlan(WORDS), documents, None)
    labels = sorted({label for own in train["labels"] for label in own})
    words = fit_word_evidence(word_counts, label_matrix(train["labels"], labels))
    finder = BodyFinder(words.gains, words.document_shares, usual_layout(documents.texts[:1000]), {})
    by_label = held.groupby(held["labels"].str[0])["text"].agg(list)
    for text, own in held[["text", "labels"]].sample(EXAMPLES, random_state=len(train)).to_numpy():
        related = [other for other in by_label[own[0]][:50] if other != text]
        front, body, back = example(text.strip(), related, kinds, draw)
        if body and finder.may_have_notices(front + body + back):
            spans = describe_spans([front + body + back], vectorizer.vocabulary, finder, finder.usual)
            starts, ends = spans.passages.starts[spans.starts], spans.passages.ends[spans.ends - 1]
            holds_body = (starts <= len(front)) & (ends >= len(front + body))
            if holds_body.any():
                yield (
                    spans.is_laid_out[0],
                    spans.features,
                    np.where(holds_body, ends - starts, np.inf).argmin(),
                )


def fit(examples):
    """Maximise the likelihood of the right spans, by Newton's method."""
    tables = [np.column_stack(list(features.values())).astype(np.float32) for features, _ in examples]
    # Relative to the right span, whose score is then 0.
    rows = np.concatenate([table - table[right] for table, (_, right) in zip(tables, examples, strict=True)])
    sizes = np.array(list(map(len, tables)))
    firsts, weights = np.cumsum(sizes) - sizes, np.zeros(rows.shape[1])

    def odds(weights):
        return np.exp((rows @ weights.astype(np.float32)).astype(float))

    def loss(weights):
        return np.log(np.add.reduceat(odds(weights), firsts)).sum() + PRIOR_STRENGTH * weights @ weights / 2

    for _ in range(12):
        shares = odds(weights)
        shares /= np.repeat(np.add.reduceat(shares, firsts), sizes)
        weighted = rows * shares[:, None].astype(np.float32)
        means = np.add.reduceat(weighted, firsts).astype(float)
        curvature = weighted.T @ rows - means.T @ means + PRIOR_STRENGTH * np.eye(len(weights))
        step, before = np.linalg.solve(curvature, means.sum(axis=0) + PRIOR_STRENGTH * weights), loss(weights)
        while loss(weights - step) > before + 1e-3:
            step /= 2
        weights = weights - step
    return dict(zip(examples[0][0], weights.round(2).tolist(), strict=True))


def tune(parts, kinds):
    """Return each feature's weights: for texts of one line, and for records with titles."""
    draw, examples = random.Random(0), {False: [], True: []}
    for name, size, reshape in COLLECTIONS:
        train, held = (part.assign(text=part["text"].map(reshape)) for part in parts[name][:2])
        for is_laid_out, *choice in choices(train[:size], held[SCORED:], kinds, draw):
            examples[is_laid_out].append(choice)
    of_lines, of_records = fit(examples[False]), fit(examples[True])
    return {name: (of_lines[name], of_records[name]) for name in of_lines}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    sizes = SimpleNamespace(validation=True, documents=5000, tested=2 * SCORED)
    parts = {name: split(corpora / name, sizes) for name in {name for name, *_ in COLLECTIONS}}
    print("SPAN_WEIGHTS =", tune(parts, list(TUNING.values())))


if __name__ == "__main__":
    main()
