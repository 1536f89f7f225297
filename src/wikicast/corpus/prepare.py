"""Documents as they were given become the documents to learn from."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.duplicates import find_groups
from wikicast.corpus.feedback.latest import Corrected
from wikicast.corpus.limits import check_limits
from wikicast.corpus.repeats import without_repeats
from wikicast.corpus.settings import PrepareSettings, RepeatedRows
from wikicast.corpus.skipped import describe_skipped
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.coverage import Coverage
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
    repeated_rows: RepeatedRows | None  # what was done where a document's rows disagree
    coverage: Coverage
    decided: int = 0  # documents whose labels are from feedback


def known_labels(documents: Documents, settings: PrepareSettings) -> list[list[str] | None]:
    """None for a document that nobody has labelled yet."""
    return [labels if labels or settings.keep_unlabelled else None for labels in documents.labels]


def _held_out(groups: np.ndarray, settings: PrepareSettings, seed: int) -> np.ndarray:
    """Which rows: the newest where the order is time's; else a random draw, as exports are often sorted.

    Copies stay on one side, or the model would be scored on what it has learnt.
    """
    firsts, sizes = np.unique(groups, return_counts=True)
    places = np.arange(len(firsts))
    order = places[::-1] if settings.time_ordered else np.random.default_rng(seed).permutation(places)
    before = np.cumsum(sizes[order]) - sizes[order]
    return np.isin(groups, firsts[order[before < round(settings.test_share * len(groups), 6)]])


def _check_limits(documents: Documents, origin: str) -> None:
    for row, (document_id, labels) in enumerate(zip(documents.ids, documents.labels, strict=True)):
        try:
            check_limits(document_id, labels)
        except ValueError as error:
            raise WikicastError(f"{origin}, row {row}: {error}") from None


def _check_enough(train: Documents, done: str, origin: str) -> None:
    sets, uses = [labels or [] for labels in train.labels], train.label_uses()
    if len(train) < MIN_DOCUMENTS:
        raise WikicastError(
            f"{origin}: too few labelled documents to learn from: {len(train)}"
            + (f" ({done})" if done else "")
            + f"; give at least {MIN_DOCUMENTS}, and a few hundred for useful tags"
        )
    if len(set(map(frozenset, sets))) == 1:
        raise WikicastError(
            f"{origin}: every document has the same labels, {sets[0][:5]}, so "
            "there is nothing to learn; add documents with other labels, or check label_columns"
        )
    if len(uses) == uses.total():
        raise WikicastError(
            f"{origin}: no two documents share a label, as with {next(iter(uses))[:60]!r}, so there is "
            "nothing to learn; check label_columns and label_separator"
        )


def _what_was_done(prepared: Prepared) -> list[str]:
    skipped = prepared.skipped.copy()
    repeated, corrected = skipped.pop("repeated", 0), skipped.pop("corrected", 0)
    left_out = describe_skipped(skipped)
    rare, usual = next(iter(prepared.merged_labels.items()), ("", ""))
    merging = "add their labels to a document" if prepared.repeated_rows == "merge" else "count once"
    said = {
        f"{prepared.decided:,} have their labels from feedback": prepared.decided,
        f"left out: {left_out}": left_out,
        f"{repeated:,} rows with the id and text of another {merging}": repeated,
        f"{corrected:,} rows are replaced by a later one with their id and text (repeated_rows)": corrected,
        f"spellings such as {rare!r} are read as {usual!r} (exact_labels)": rare,
        prepared.coverage.in_words(): prepared.coverage.unmatched(),
    }
    return [sentence for sentence, happened in said.items() if happened]


def prepare(
    given: Documents,
    settings: PrepareSettings | None = None,
    seed: int = 0,
    origin: str = "y",
    unread: Mapping[str, int] | None = None,
    correct: Callable[[Documents], Corrected] | None = None,
    concepts: Concepts | None = None,
) -> Prepared:
    """`origin` names the documents in messages, and `unread` counts what their reader left out."""
    settings = settings or PrepareSettings()
    _check_limits(given, origin)
    given = given.with_labels(known_labels(given, settings))
    documents, rule, corrected = without_repeats(given, settings.repeated_rows, origin)
    repeated = len(given) - len(documents) - corrected
    decided: list[int] = []
    labelled_in_file = [row for row, own in enumerate(documents.labels) if own is not None]
    if correct:
        documents, decided = correct(documents)
        documents = documents.with_labels(known_labels(documents, settings))
    unlabelled = [row for row, own in enumerate(documents.labels) if own is None]
    coverage = Coverage.of(documents.labels, concepts, origin) if concepts else Coverage()
    if concepts:
        documents = documents.with_labels(list(map(coverage.respelt, documents.labels)))
    is_labelled = np.array([own is not None for own in documents.labels], bool)
    is_filled = np.array(list(map(bool, documents.digests)), bool)
    usable = np.flatnonzero(is_labelled & is_filled)
    groups = find_groups(documents.take(usable))
    # Feedback is always learnt from, and what it adds leaves the draw as it was.
    drawn = groups[np.isin(usable, labelled_in_file)]
    held = np.setdiff1d(drawn[_held_out(drawn, settings, seed)], groups[np.isin(usable, decided)])
    is_held = np.isin(groups, held)
    learnt = usable[~is_held]
    spellings = Spellings(
        () if settings.exact_labels or concepts else (documents.labels[at] for at in learnt)
    )
    documents = documents.with_labels(list(map(spellings.respelt, documents.labels)))
    skipped = Counter(unread) + Counter(
        repeated=repeated,
        corrected=corrected,
        empty=int(np.sum(~is_filled)),
        unlabelled=int(is_filled[unlabelled].sum()),
        outside_the_vocabulary=int(np.sum(is_filled & ~is_labelled) - is_filled[unlabelled].sum()),
    )
    train = documents.take(learnt).with_groups(groups[~is_held])
    prepared = Prepared(
        train=train.with_labels(coverage.learnable(train.labels)) if concepts else train,
        set_aside=documents.take(np.union1d(np.flatnonzero(~is_labelled), usable[is_held])),
        held_out=int(is_held.sum()),
        skipped=skipped,
        merged_labels=spellings.merged,
        repeated_rows=rule,
        coverage=coverage,
        decided=len(decided),
    )
    done = "; ".join(_what_was_done(prepared))
    _check_enough(prepared.train, done, origin)
    if done:
        log.log(NOTICE, "%s: learning from %s documents; %s", origin, f"{len(learnt):,}", done)
    return prepared
