"""Training documents worth a second look: labels that they seem to lack, and labels that seem wrong."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import StrPath
from wikicast.io.spreadsheet import write_csv
from wikicast.tagging.evaluation.heldout import HeldOut
from wikicast.tagging.outputs import list_cell

LIKELY = 0.5
UNLIKELY = 0.05
# A rarer label scores low for want of examples, whether it is right or not.
FEWEST_EXAMPLES = 10


class Finding(NamedTuple):
    """`others` are the labels that the document has, for a missing label; its tags, for a doubtful one."""

    row: int
    label: str
    score: float
    others: list[str]


class Review(NamedTuple):
    """Both lists have the surest findings first."""

    documents: int
    missing: list[Finding]
    doubtful: list[Finding]


def review_labels(train_labels: Sequence[Sequence[str] | None], held_out: Iterable[HeldOut]) -> Review:
    uses = Counter(label for assigned in train_labels for label in assigned or ())
    missing, doubtful, documents = [], [], 0
    for row, tags, scores, *_ in held_out:
        documents += 1
        has = list(train_labels[row] or ())
        lacks = [label for label, score in scores.items() if score >= LIKELY and label not in has]
        missing += [Finding(row, label, scores[label], has) for label in lacks]
        # Only a confident rival tells a wrong label from a text that is merely hard.
        for label in has if lacks else ():
            score = scores.get(label, 0.0)
            if score < UNLIKELY and uses[label] >= FEWEST_EXAMPLES:
                doubtful.append(
                    (score - max(map(scores.__getitem__, lacks)), Finding(row, label, score, tags))
                )
    missing.sort(key=lambda finding: -finding.score)
    return Review(documents, missing, [finding for _, finding in sorted(doubtful)])


def write_findings(
    path: StrPath, findings: Sequence[Finding], others: str, ids: Sequence[str], vocabulary: Vocabulary
) -> None:
    """`others` is the title of the last column."""
    names = vocabulary.names([finding.label for finding in findings])
    rows = [
        (ids[row], label, name, round(score, 4), list_cell(related))
        for (row, label, score, related), name in zip(findings, names, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["id", "label", "name", "score", others])
    write_csv(path, [frame if vocabulary.concepts else frame.drop(columns="name")])
