"""A corpus's files become the documents to learn from, those to tag, and corpus.json."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from wikicast.corpus.documents import Documents, batched
from wikicast.corpus.feedback.latest import Identity, are_row_numbers, corrected
from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.corpus.prepare import Prepared, known_labels, prepare
from wikicast.corpus.readers.read import format_of, has_typed_labels, read_rows, with_sequels
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings
from wikicast.corpus.summary import CorpusSummary, PredictCounts
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log


def _suited(settings: PrepareSettings, *sources: DocumentSource) -> PrepareSettings:
    is_typed = any(map(has_typed_labels, sources))
    return settings if is_typed else settings.model_copy(update={"exact_labels": True})


def _mixed(source: DocumentSource, content: str, trained: str) -> WikicastError:
    return WikicastError(
        f"{source.path}: this holds {content}, but the training file holds {trained}; "
        "give both in the same form"
    )


def _read_all(first: DocumentSource, others: Sequence[Path]) -> Documents:
    """Documents without ids are numbered on through the files. Earlier files settle a later one's doubts."""
    sequels = with_sequels([first.path, *others], first.settings) if others else {first.path: []}
    first.sequels = sequels.pop(first.path)
    rows = list(read_rows(first))
    labels = {label for row in rows for label in row.labels or ()} if others else set()
    for path, own_sequels in sequels.items():
        source = DocumentSource(path, first.settings, first.labels, len(rows) + 1, first.feature_names)
        source.known_labels, source.label_separator = labels, first.label_separator
        source.concepts, source.headings, source.sequels = first.concepts, first.headings, own_sequels
        own = list(read_rows(source))
        contents = [Documents.from_rows(part[:1]).content for part in (own, rows) if part]
        if len(set(contents)) > 1:
            raise _mixed(source, *contents)
        rows += own
        labels.update(label for row in own for label in row.labels or ())
        first.skipped += source.skipped
        first.has_id_column |= source.has_id_column
    return Documents.from_rows(rows, first.feature_names)


def read_train(
    source: DocumentSource,
    settings: PrepareSettings,
    seed: int = 0,
    feedback: FeedbackStore | None = None,
    others: Sequence[Path] = (),
    concepts: Concepts | None = None,
) -> Prepared:
    """`others` are further files. `source` keeps what was found in its own, and counts for them all."""
    source.concepts = concepts
    given = _read_all(source, others)
    source.numbered = not source.has_id_column and are_row_numbers(given.ids)
    correct = partial(corrected, feedback=feedback, numbered=source.numbered) if feedback else None
    origin = f"{source.path} and {len(others):,} more" if others else str(source.path)
    settings = _suited(settings, source, *(DocumentSource(path, source.settings) for path in others))
    prepared = prepare(given, settings, seed, origin, source.skipped, correct, concepts)
    if source.label_syntax:
        uses = prepared.train.label_uses()
        examples = ", ".join(
            repr(label[:40]) for label, _ in uses.most_common()[:: max(len(uses) // 3, 1)][:3]
        )
        log.log(
            NOTICE,
            "%s: %s labels, %s, such as %s",
            source.path,
            f"{len(uses):,}",
            source.label_syntax,
            examples,
        )
    return prepared


def summarise(prepared: Prepared, source: DocumentSource) -> CorpusSummary:
    train, uses = prepared.train, prepared.train.label_uses()
    sizes = np.bincount(train.groups)
    return CorpusSummary(
        documents=len(train),
        labels=len(uses),
        skipped=dict(sorted(prepared.skipped.items())),
        format=format_of(source),
        content=train.content,
        text_columns=source.text_columns,
        label_columns=source.label_columns,
        label_separator=source.settings.label_separator or source.label_separator,
        labels_per_document=round(uses.total() / len(train), 3),
        labels_seen_once=sum(count == 1 for count in uses.values()),
        labels_on_every_document=sorted(label for label, count in uses.items() if count == len(train)),
        merged_labels=prepared.merged_labels,
        repeated_ids=len(train) - len(set(train.ids)),
        repeated_rows=prepared.repeated_rows,
        duplicates=len(train) - len(sizes),
        duplicate_groups=int(np.sum(sizes > 1)),
        held_out=prepared.held_out,
        numbered=source.numbered,
        feedback=prepared.decided,
        vocabulary=prepared.coverage.counts() if prepared.coverage.uses else None,
    )


def read_predict(
    source: DocumentSource,
    settings: PrepareSettings,
    train: Documents,
    trained: CorpusSummary,
    feedback: FeedbackStore | None = None,
    vocabulary: Vocabulary | None = None,
) -> Iterator[Documents]:
    """Every document of the file to tag, empty and repeated ones too, so that tags match its rows."""
    source.feature_names, source.known_labels = train.feature_names, train.label_uses()
    source.usual_format = source.usual_format or trained.format
    source.label_columns, source.label_separator = trained.label_columns, trained.label_separator
    source.concepts = vocabulary.concepts if vocabulary else None
    spellings = Spellings(() if _suited(settings, source).exact_labels else train.labels)
    decided = {decision.digest for decision in feedback.decisions()} if feedback else set()
    for batch in batched(read_rows(source)):
        if batch.content != trained.content:
            raise _mixed(source, batch.content, trained.content)
        labels = known_labels(batch, settings)
        labels = vocabulary.respelt(labels) if vocabulary else list(map(spellings.respelt, labels))
        # The model has learnt a decided text, so it must not be scored on it.
        for row, text in enumerate(batch.texts if decided else ()):
            if Identity.of(None, text).digest in decided:
                labels[row] = None
        yield batch.with_labels(labels)


def count_predict(batches: Iterable[Documents], train: Documents) -> PredictCounts:
    counts, contents = PredictCounts(), set(train.digests)
    ids: set[str] = set()
    labels: set[str] = set()
    for batch in batches:
        counts.documents += len(batch)
        counts.labelled += sum(own is not None for own in batch.labels)
        counts.empty += batch.digests.count(b"")
        copies = [own for own, digest in zip(batch.labels, batch.digests, strict=True) if digest in contents]
        counts.also_in_train += len(copies)
        counts.scored_in_train += len(copies) - copies.count(None)
        ids.update(batch.ids)
        labels.update(*filter(None, batch.labels))
    counts.repeated_ids = counts.documents - len(ids)
    counts.unseen_labels = len(labels - train.label_uses().keys())
    if counts.repeated_ids:
        log.log(
            NOTICE, "%d documents to tag repeat an earlier id; each gets its own row", counts.repeated_ids
        )
    return counts
