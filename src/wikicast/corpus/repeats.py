"""Merge rows with the same id and content, which are either a row for each label or later corrections."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from wikicast.corpus.documents import Documents
from wikicast.corpus.settings import RepeatedRows
from wikicast.errors import WikicastError

_RARE = 0.05
_LabelLists = Sequence[list[str] | None]


class Deduplicated(NamedTuple):
    """The documents with one row each, and how conflicting rows were resolved."""

    documents: Documents
    rule: RepeatedRows | None  # None if no two rows of a document disagree
    corrected: int  # rows whose labels a later row replaced


def _infer_rule(labels: _LabelLists, conflicting: list[list[int]], documents: int) -> RepeatedRows | None:
    """Infer from the file's layout whether repeated rows add labels or correct them. None is unclear.

    `conflicting` has the row numbers of each document whose rows have different labels.
    """
    adjacent = sum(rows[-1] - rows[0] < len(rows) for rows in conflicting)
    if 4 * sum(len(row_labels or ()) > 1 for row_labels in labels) >= len(conflicting):
        # A row lists all its labels here, so a repeat is a correction, unless repeats look like annotators'.
        is_systematic = 2 * len(conflicting) > documents or adjacent > max(3, documents * _RARE)
        return None if is_systematic else "last"
    runs = [label for label, _ in groupby(row_labels[0] for row_labels in labels if row_labels)]
    # Few documents are corrected twice, so those with three labels suggest a row for each label.
    with_three_labels = sum(
        len({label for at in rows for label in labels[at] or ()}) > 2 for rows in conflicting
    )
    if adjacent == len(conflicting) or len(runs) == len(set(runs)):  # sorted by document, or by label
        return "merge" if with_three_labels or len(conflicting) > documents * _RARE else None
    is_shuffled = 2 * adjacent < len(conflicting)
    return "merge" if is_shuffled and with_three_labels > max(2, len(conflicting) * _RARE) else None


def without_repeats(documents: Documents, rule: RepeatedRows | None, origin: str) -> Deduplicated:
    """Reduce each document to one row, at the position of its first. An unlabelled row changes nothing."""
    labels = documents.labels
    rows: dict[tuple[str, bytes], list[int]] = {}
    for at, key in enumerate(zip(documents.ids, documents.digests, strict=True)):
        rows.setdefault(key, []).append(at)
    sets = {
        at: frozenset(row_labels)
        for positions in rows.values()
        if positions[1:]
        for at in positions
        if (row_labels := labels[at]) is not None
    }
    conflicting = [
        positions for positions in rows.values() if len({sets[at] for at in positions if at in sets}) > 1
    ]
    rule = (rule or _infer_rule(labels, conflicting, len(rows))) if conflicting else None
    if conflicting and not rule:
        example = [
            at for at in max(conflicting, key=lambda positions: positions[-1] - positions[0]) if at in sets
        ]
        label_lists = " then ".join(str(labels[at]) for at in example[:4])
        raise WikicastError(
            f"{origin}: {len(conflicting):,} documents are repeated with different labels, as id "
            f"{documents.ids[example[0]]!r} does: {label_lists}; set "
            "`repeated_rows: merge` if each row adds labels, or `repeated_rows: last` if it corrects them"
        )
    kept, corrected = [], 0
    for positions in rows.values():
        lists = [row_labels for at in positions if (row_labels := labels[at]) is not None]
        if rule == "last":
            corrected += sum(set(row_labels) != set(lists[-1]) for row_labels in lists)
            lists = lists[-1:]
        kept.append(
            [*dict.fromkeys(label for row_labels in lists for label in row_labels)] if lists else None
        )
    return Deduplicated(
        documents.take([positions[0] for positions in rows.values()]).with_labels(kept), rule, corrected
    )
