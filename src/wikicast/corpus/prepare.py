"""Prepare documents for training: merge repeats, apply feedback, match labels, and split off a test set."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.duplicates import find_groups
from wikicast.corpus.feedback.latest import CorrectedCorpus
from wikicast.corpus.limits import check_limits
from wikicast.corpus.repeats import without_repeats
from wikicast.corpus.settings import PrepareSettings, RepeatedRows
from wikicast.corpus.skipped import describe_skipped
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.coverage import VocabularyCoverage
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log

MIN_DOCUMENTS = 10


@dataclass(frozen=True)
class PreparedCorpus:
    """The training documents, those that were set aside, and counts of what was changed."""

    train: Documents
    set_aside: Documents  # held out, or without labels
    held_out: int
    skipped: Counter[str]  # rows, by the reason
    merged_labels: dict[str, str]  # from each rare spelling to the usual one
    repeated_rows: RepeatedRows | None  # what was done where a document's rows disagree
    coverage: VocabularyCoverage
    decided: int = 0  # documents whose labels are from feedback


def known_labels(documents: Documents, settings: PrepareSettings) -> list[list[str] | None]:
    """Return each document's labels, or None if nobody has labelled it yet."""
    return [labels if labels or settings.keep_unlabelled else None for labels in documents.labels]


def _choose_test_rows(groups: np.ndarray, settings: PrepareSettings, seed: int) -> np.ndarray:
    """Return a mask of the test rows: the newest if the file is in time order, and else a random draw.

    Copies stay on one side, or the model would be scored on what it has learnt.
    """
    firsts, sizes = np.unique(groups, return_counts=True)
    positions = np.arange(len(firsts))
    order = positions[::-1] if settings.time_ordered else np.random.default_rng(seed).permutation(positions)
    before = np.cumsum(sizes[order]) - sizes[order]
    return np.isin(groups, firsts[order[before < round(settings.test_share * len(groups), 6)]])


def _check_limits(documents: Documents, origin: str) -> None:
    for row, (document_id, labels) in enumerate(zip(documents.ids, documents.labels, strict=True)):
        try:
            check_limits(document_id, labels)
        except ValueError as error:
            raise WikicastError(f"{origin}, row {row}: {error}") from None


def _check_enough(train: Documents, changes: str, origin: str, has_vocabulary: bool) -> None:
    sets, uses = [labels or [] for labels in train.labels], train.label_counts()
    if len(train) < MIN_DOCUMENTS:
        raise WikicastError(
            f"{origin}: too few labelled documents to learn from: {len(train)}"
            + (f" ({changes})" if changes else "")
            + f"; give at least {MIN_DOCUMENTS}, and a few hundred for useful tags"
            + (", or leave out `train` to start from the vocabulary's names" if has_vocabulary else "")
        )
    if has_vocabulary:  # the labels are its concepts, so they were read rightly, and their names can teach
        return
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


def _describe_changes(prepared: PreparedCorpus) -> list[str]:
    skipped = prepared.skipped.copy()
    repeated, corrected = skipped.pop("repeated", 0), skipped.pop("corrected", 0)
    left_out = describe_skipped(skipped)
    rare, usual = next(iter(prepared.merged_labels.items()), ("", ""))
    merging = "add their labels to a document" if prepared.repeated_rows == "merge" else "count once"
    sentences = {
        f"{prepared.decided:,} with labels from feedback": prepared.decided,
        f"left out: {left_out}": left_out,
        f"{repeated:,} rows with the id and text of another {merging}": repeated,
        f"{corrected:,} rows are replaced by a later one with their id and text (repeated_rows)": corrected,
        f"spellings such as {rare!r} are read as {usual!r} (exact_labels)": rare,
        prepared.coverage.describe(): prepared.coverage.unmatched(),
    }
    return [sentence for sentence, happened in sentences.items() if happened]


def prepare(
    given: Documents,
    settings: PrepareSettings | None = None,
    seed: int = 0,
    origin: str = "y",
    unread: Mapping[str, int] | None = None,
    correct: Callable[[Documents], CorrectedCorpus] | None = None,
    concepts: Concepts | None = None,
    may_be_few: bool = False,
) -> PreparedCorpus:
    """Turn documents as they were given into a training set, or explain why they cannot be one.

    `origin` names the documents in messages, and `unread` counts the rows that their reader left out.
    `correct` applies reviewers' feedback, `concepts` is the vocabulary that labels must match, and `seed`
    draws the test set. With `may_be_few`, any number of documents will do, or none.
    """
    settings = settings or PrepareSettings()
    _check_limits(given, origin)
    given = given.with_labels(known_labels(given, settings))
    documents, rule, corrected = without_repeats(given, settings.repeated_rows, origin)
    repeated = len(given) - len(documents) - corrected
    decided: list[int] = []
    labelled_in_file = [row for row, labels in enumerate(documents.labels) if labels is not None]
    if correct:
        documents, decided = correct(documents)
        _check_limits(documents.take(decided), f"the feedback on {origin}")
        documents = documents.with_labels(known_labels(documents, settings))
    unlabelled = [row for row, labels in enumerate(documents.labels) if labels is None]
    coverage = VocabularyCoverage.of(documents.labels, concepts, origin) if concepts else VocabularyCoverage()
    if concepts:
        documents = documents.with_labels(list(map(coverage.to_concept_ids, documents.labels)))
    is_labelled = np.array([labels is not None for labels in documents.labels], bool)
    has_content = np.array(list(map(bool, documents.digests)), bool)
    usable = np.flatnonzero(is_labelled & has_content)
    groups = find_groups(documents.take(usable))
    # Feedback is always learnt from, and what it adds does not change which groups are drawn.
    file_groups = groups[np.isin(usable, labelled_in_file)]
    test_groups = np.setdiff1d(
        file_groups[_choose_test_rows(file_groups, settings, seed)], groups[np.isin(usable, decided)]
    )
    is_test = np.isin(groups, test_groups)
    train_rows = usable[~is_test]
    spellings = Spellings(
        () if settings.exact_labels or concepts else (documents.labels[at] for at in train_rows)
    )
    documents = documents.with_labels(list(map(spellings.canonical_labels, documents.labels)))
    skipped = Counter(unread) + Counter(
        repeated=repeated,
        corrected=corrected,
        empty=int(np.sum(~has_content)),
        unlabelled=int(has_content[unlabelled].sum()),
        outside_the_vocabulary=int(np.sum(has_content & ~is_labelled) - has_content[unlabelled].sum()),
    )
    train = documents.take(train_rows).with_groups(groups[~is_test])
    prepared = PreparedCorpus(
        train=train.with_labels(coverage.learnable(train.labels)) if concepts else train,
        set_aside=documents.take(np.union1d(np.flatnonzero(~is_labelled), usable[is_test])),
        held_out=int(is_test.sum()),
        skipped=skipped,
        merged_labels=spellings.merged,
        repeated_rows=rule,
        coverage=coverage,
        decided=len(decided),
    )
    changes = "; ".join(_describe_changes(prepared))
    if not may_be_few:
        _check_enough(prepared.train, changes, origin, has_vocabulary=bool(concepts))
    if changes:
        log.log(NOTICE, "%s: learning from %s documents; %s", origin, f"{len(train_rows):,}", changes)
    return prepared
