"""Rows with the same id and content are one document: a row for each label, or a later correction."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from wikicast.corpus.documents import Documents
from wikicast.corpus.settings import RepeatedRows
from wikicast.errors import WikicastError

_RARE = 0.05
_LabelLists = Sequence[list[str] | None]


class Unrepeated(NamedTuple):
    documents: Documents
    rule: RepeatedRows | None  # None if no two rows of a document disagree
    corrected: int  # rows whose labels a later row replaced


def _evident_rule(labels: _LabelLists, disputed: list[list[int]], documents: int) -> RepeatedRows | None:
    """`disputed` has the rows of each document whose rows disagree."""
    together = sum(rows[-1] - rows[0] < len(rows) for rows in disputed)
    if 4 * sum(len(own or ()) > 1 for own in labels) >= len(disputed):
        # A row can hold all its labels here. But rows in pairs, or for most documents, are second opinions.
        is_habit = 2 * len(disputed) > documents or together > max(3, documents * _RARE)
        return None if is_habit else "last"
    runs = [label for label, _ in groupby(own[0] for own in labels if own)]
    # Few documents are corrected twice, so those with three labels speak for a row for each label.
    threes = sum(len({label for at in rows for label in labels[at] or ()}) > 2 for rows in disputed)
    if together == len(disputed) or len(runs) == len(set(runs)):  # sorted by document, or by label
        return "merge" if threes or len(disputed) > documents * _RARE else None
    is_shuffled = 2 * together < len(disputed)
    return "merge" if is_shuffled and threes > max(2, len(disputed) * _RARE) else None


def without_repeats(documents: Documents, rule: RepeatedRows | None, origin: str) -> Unrepeated:
    """Each document keeps the place of its first row. A row that is not labelled changes nothing."""
    labels = documents.labels
    rows: dict[tuple[str, bytes], list[int]] = {}
    for at, key in enumerate(zip(documents.ids, documents.digests, strict=True)):
        rows.setdefault(key, []).append(at)
    sets = {
        at: frozenset(own)
        for ats in rows.values()
        if ats[1:]
        for at in ats
        if (own := labels[at]) is not None
    }
    disputed = [ats for ats in rows.values() if len({sets[at] for at in ats if at in sets}) > 1]
    rule = (rule or _evident_rule(labels, disputed, len(rows))) if disputed else None
    if disputed and not rule:
        example = [at for at in max(disputed, key=lambda ats: ats[-1] - ats[0]) if at in sets]
        in_turn = " then ".join(str(labels[at]) for at in example[:4])
        raise WikicastError(
            f"{origin}: {len(disputed):,} documents come again with other labels, as id "
            f"{documents.ids[example[0]]!r} does: {in_turn}; set "
            "`repeated_rows: merge` if each row adds labels, or `repeated_rows: last` if it corrects them"
        )
    kept, corrected = [], 0
    for ats in rows.values():
        lists = [own for at in ats if (own := labels[at]) is not None]
        if rule == "last":
            corrected += sum(set(own) != set(lists[-1]) for own in lists)
            lists = lists[-1:]
        kept.append([*dict.fromkeys(label for own in lists for label in own)] if lists else None)
    return Unrepeated(documents.take([ats[0] for ats in rows.values()]).with_labels(kept), rule, corrected)
