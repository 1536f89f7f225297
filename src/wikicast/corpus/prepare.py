"""Documents as they were given become the documents to learn from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.settings import PrepareSettings
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log

MIN_DOCUMENTS = 10


@dataclass(frozen=True)
class Prepared:
    train: Documents
    set_aside: Documents  # held out, or without labels
    held_out: int
    skipped: Counter[str]  # rows, by the reason
    merged_labels: dict[str, str]  # each rare spelling, and the usual one


def known_labels(documents: Documents, settings: PrepareSettings) -> list[list[str] | None]:
    """None for a document that nobody has labelled yet."""
    return [labels if labels or settings.keep_unlabelled else None for labels in documents.labels]


def _without_repeats(documents: Documents) -> Documents:
    """Rows with the same id and content are one document: exports often give a row for each label."""
    rows: dict[tuple[str, bytes], list[int]] = {}
    for at, key in enumerate(zip(documents.ids, documents.digests, strict=True)):
        rows.setdefault(key, []).append(at)
    given = ([own for at in ats if (own := documents.labels[at]) is not None] for ats in rows.values())
    labels = [[*dict.fromkeys(label for own in lists for label in own)] if lists else None for lists in given]
    return documents.take([ats[0] for ats in rows.values()]).with_labels(labels)


def _held_out(usable: list[int], settings: PrepareSettings, seed: int) -> set[int]:
    """The newest rows where the order is time's; else a random draw, as exports are often sorted."""
    order = usable[::-1] if settings.time_ordered else np.random.default_rng(seed).permutation(usable)
    return set(order[: int(np.ceil(round(settings.test_share * len(usable), 6)))])


def _check_enough(train: Documents, left_out: str, origin: str) -> None:
    sets = [labels or [] for labels in train.labels]
    labels = [label for own in sets for label in own]
    if len(train) < MIN_DOCUMENTS:
        raise WikicastError(
            f"{origin}: too few labelled documents to learn from: {len(train)}"
            + (f" (left out: {left_out})" if left_out else "")
            + f"; give at least {MIN_DOCUMENTS}, and a few hundred for useful tags"
        )
    if len(set(map(frozenset, sets))) == 1:
        raise WikicastError(
            f"{origin}: every document has the same labels, {sets[0][:5]}, so "
            "there is nothing to learn; add documents with other labels, or check label_columns"
        )
    if len(set(labels)) == len(labels):
        raise WikicastError(
            f"{origin}: no two documents share a label, as with {labels[0][:60]!r}, so there is "
            "nothing to learn; check label_columns and label_separator"
        )


def prepare(
    given: Documents,
    settings: PrepareSettings | None = None,
    seed: int = 0,
    origin: str = "y",
    unread: Mapping[str, int] | None = None,
) -> Prepared:
    """`origin` names the documents in messages, and `unread` counts what their reader left out."""
    settings = settings or PrepareSettings()
    documents = _without_repeats(given.with_labels(known_labels(given, settings)))
    labels, filled = documents.labels, list(map(bool, documents.digests))
    usable = [at for at, own in enumerate(labels) if own is not None and filled[at]]
    held_out = _held_out(usable, settings, seed)
    spellings = Spellings(
        own for at, own in enumerate(labels) if not (at in held_out or settings.exact_labels)
    )
    documents = documents.with_labels(list(map(spellings.respelt, labels)))
    train = documents.take([at for at in usable if at not in held_out])
    skipped = Counter(unread) + Counter(
        repeated=len(given) - len(documents), empty=filled.count(False), unlabelled=sum(filled) - len(usable)
    )
    left_out = ", ".join(f"{count:,} {why.replace('_', ' ')}" for why, count in skipped.items())
    _check_enough(train, left_out, origin)
    for rare, usual in list(spellings.merged.items())[:1]:
        log.log(
            NOTICE, "%s: labels such as %r are read as %r; exact_labels keeps them apart", origin, rare, usual
        )
    if left_out:
        log.log(NOTICE, "%s: learning from %s documents; left out: %s", origin, f"{len(train):,}", left_out)
    set_aside = documents.take([at for at, own in enumerate(labels) if own is None or at in held_out])
    return Prepared(train, set_aside, len(held_out), skipped, spellings.merged)
