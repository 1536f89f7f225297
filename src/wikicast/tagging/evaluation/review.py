"""Find likely label errors in the training set from out-of-fold scores: missing labels and wrong ones."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import StrPath
from wikicast.io.spreadsheet import write_csv
from wikicast.tagging.evaluation.heldout import HeldOutDocument
from wikicast.tagging.evaluation.structure import LabelStructure
from wikicast.tagging.outputs import list_cell

MISSING_FROM_SCORE = 0.5
DOUBTFUL_BELOW_SCORE = 0.05
# A rarer label scores low for want of examples, whether it is right or not.
MIN_EXAMPLES = 10


class LabelIssue(NamedTuple):
    """A label to check on a training document, with its out-of-fold score.

    For a missing label, `others` are the labels that the document has. For a doubtful one, they are its tags.
    """

    row: int
    label: str
    score: float
    others: list[str]


class LabelReview(NamedTuple):
    """The missing and the doubtful labels among the held-out `documents`, surest first."""

    documents: int
    missing: list[LabelIssue]
    doubtful: list[LabelIssue]


def review_labels(
    train_labels: Sequence[Sequence[str] | None],
    held_out: Iterable[HeldOutDocument],
    structure: LabelStructure | None = None,
) -> LabelReview:
    """Find labels that score high on documents without them, and labels that score very low on their own."""
    uses = Counter(label for assigned in train_labels for label in assigned or ())
    missing, doubtful, documents = [], [], 0
    for row, tags, scores, *_ in held_out:
        documents += 1
        assigned_labels = list(train_labels[row] or ())
        likely = [label for label, score in scores.items() if score >= MISSING_FROM_SCORE]
        right = structure.right_labels(assigned_labels, likely) if structure else assigned_labels
        absent = [label for label in likely if label not in right]
        missing += [LabelIssue(row, label, scores[label], assigned_labels) for label in absent]
        # Only a confident alternative tells a wrong label from a text that is merely hard.
        for label in assigned_labels if absent else ():
            score = scores.get(label, 0.0)
            if score < DOUBTFUL_BELOW_SCORE and uses[label] >= MIN_EXAMPLES:
                margin = score - max(scores[alternative] for alternative in absent)
                doubtful.append((margin, LabelIssue(row, label, score, tags)))
    missing.sort(key=lambda finding: -finding.score)
    return LabelReview(documents, missing, [finding for _, finding in sorted(doubtful)])


def write_findings(
    path: StrPath, findings: Sequence[LabelIssue], others: str, ids: Sequence[str], vocabulary: Vocabulary
) -> None:
    """Write findings as CSV. `others` is the heading of the last column."""
    names = vocabulary.names([finding.label for finding in findings])
    rows = [
        (ids[row], label, name, round(score, 4), list_cell(related))
        for (row, label, score, related), name in zip(findings, names, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["id", "label", "name", "score", others])
    write_csv(path, [frame if vocabulary.concepts else frame.drop(columns="name")])
