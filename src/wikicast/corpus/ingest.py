"""Read a corpus's files into the training documents and the documents to tag, and count them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from wikicast.corpus.documents import Document, Documents, batched
from wikicast.corpus.feedback.latest import DocumentKey, apply_feedback, are_row_numbers
from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.corpus.fingerprints import hide_trained_labels, training_fingerprints, were_trained_on
from wikicast.corpus.prepare import PreparedCorpus, known_labels, prepare
from wikicast.corpus.readers.read import format_of, group_dump_parts, has_typed_labels, read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings
from wikicast.corpus.stored import StoredDocuments
from wikicast.corpus.summary import CorpusSummary, PredictCounts
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io.wording import plural
from wikicast.runtime.jobs import NOTICE, log


def _settings_for(settings: PrepareSettings, *sources: DocumentSource) -> PrepareSettings:
    """Merge spellings of a label only if some source has labels that people typed."""
    is_typed = any(map(has_typed_labels, sources))
    return settings if is_typed else settings.model_copy(update={"exact_labels": True})


def _content_mismatch(source: DocumentSource, content: str, trained: str) -> WikicastError:
    return WikicastError(
        f"{source.path}: this holds {content}, but the training file holds {trained}; "
        "give both in the same form"
    )


def _training_rows(first: DocumentSource, others: Sequence[Path]) -> Iterator[Document]:
    """Stream the documents of all training files, and add up their counts in `first`.

    Documents without ids are numbered on through the files. The labels and the separator found in earlier
    files decide how an ambiguous label cell of a later one is split.
    """
    dump_parts = group_dump_parts([first.path, *others], first.settings) if others else {first.path: []}
    first.dump_parts = dump_parts.pop(first.path)
    labels: set[str] = set()
    count, trained = 0, ""

    def counted(source: DocumentSource) -> Iterator[Document]:
        nonlocal count, trained
        for row in read_rows(source):
            content = "vectors" if row.text is None else "text"
            if content != (trained := trained or content):
                raise _content_mismatch(source, content, trained)
            count += 1
            labels.update(row.labels or ())
            yield row

    yield from counted(first)
    for path, parts in dump_parts.items():
        source = DocumentSource(
            path,
            first.settings,
            labels=first.labels,
            first_id=count + 1,
            feature_names=first.feature_names,
            label_separator=first.label_separator,
            known_labels=set(labels),
            concepts=first.concepts,
            dump_parts=parts,
            parsed_parts=first.parsed_parts,
            scratch=first.scratch,
            excluded=first.excluded,
            headings=first.headings,
        )
        yield from counted(source)
        first.skipped += source.skipped
        first.unread_files |= source.unread_files
        first.has_id_column |= source.has_id_column


def read_train(
    source: DocumentSource,
    settings: PrepareSettings,
    seed: int = 0,
    feedback: FeedbackStore | None = None,
    others: Sequence[Path] = (),
    concepts: Concepts | None = None,
) -> PreparedCorpus:
    """Read and prepare the training documents, from `source` and the further files `others`.

    Afterwards `source` holds the layout that was detected in its own file, and the counts for all files.
    """
    source.concepts = concepts
    spooled = StoredDocuments.spool(_training_rows(source, others), source.scratch)
    given = spooled.with_feature_names(source.feature_names)
    source.numbered = not source.has_id_column and are_row_numbers(given.ids)
    correct = partial(apply_feedback, feedback=feedback, numbered=source.numbered) if feedback else None
    origin = f"{source.path} and {len(others):,} more" if others else str(source.path)
    settings = _settings_for(settings, source, *(DocumentSource(path, source.settings) for path in others))
    prepared = prepare(
        given, settings, seed, origin, unread=source.skipped, correct=correct, concepts=concepts
    )
    if source.label_syntax:
        uses = prepared.train.label_counts()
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


def read_decisions(
    feedback: FeedbackStore | None, settings: PrepareSettings, concepts: Concepts | None, may_be_few: bool
) -> PreparedCorpus:
    """Prepare the training documents of a corpus that has no files of them: what reviewers have decided."""
    return prepare(
        Documents.from_rows([]),
        settings,
        origin=str(feedback.path) if feedback else "feedback",
        correct=partial(apply_feedback, feedback=feedback) if feedback else None,
        concepts=concepts,
        may_be_few=may_be_few,
    )


def summarise(prepared: PreparedCorpus, source: DocumentSource | None = None) -> CorpusSummary:
    """Count what training uses, for corpus.json. Documents that were given in memory have no `source`."""
    file_format = format_of(source) if source else "table"
    source = source or DocumentSource(Path())
    train, uses = prepared.train, prepared.train.label_counts()
    sizes = np.bincount(train.groups)
    return CorpusSummary(
        documents=len(train),
        labels=len(uses),
        skipped=dict(sorted(prepared.skipped.items())),
        format=file_format,
        content=train.content,
        text_columns=source.text_columns,
        label_columns=source.label_columns,
        label_separator=source.settings.label_separator or source.label_separator,
        labels_per_document=round(uses.total() / max(len(train), 1), 3),
        labels_seen_once=sum(count == 1 for count in uses.values()),
        labels_on_every_document=sorted(label for label, count in uses.items() if count == len(train)),
        merged_labels=prepared.merged_labels,
        repeated_ids=len(train) - len(set(train.ids)),
        repeated_rows=prepared.repeated_rows,
        duplicates=len(train) - len(sizes),
        duplicate_groups=int(np.sum(sizes > 1)),
        held_out=prepared.held_out,
        unread_files=source.unread_files,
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
    """Stream the documents to tag, with their labels spelt as in training.

    Empty and repeated documents are kept, so that the tags match the file's rows.
    """
    source.feature_names, source.known_labels = train.feature_names, train.label_counts()
    source.usual_format = source.usual_format or trained.format
    source.label_columns, source.label_separator = trained.label_columns, trained.label_separator
    source.concepts = vocabulary.concepts if vocabulary else None
    spellings = Spellings(() if _settings_for(settings, source).exact_labels else train.labels)
    decided = {decision.digest for decision in feedback.decisions()} if feedback else set()
    for batch in batched(read_rows(source)):
        if batch.content != trained.content:
            raise _content_mismatch(source, batch.content, trained.content)
        labels = known_labels(batch, settings)
        labels = (
            vocabulary.to_current_ids(labels) if vocabulary else list(map(spellings.canonical_labels, labels))
        )
        # The model has learnt a decided text, so it must not be scored on it.
        for row, text in enumerate(batch.texts if decided else ()):
            if DocumentKey.of(None, text).digest in decided:
                source.reviewed += labels[row] is not None
                labels[row] = None
        yield batch.with_labels(labels)


class PredictCounter:
    """Count the documents to tag, and remove the labels of those that were trained on.

    No later stage scores a document without labels, so this one step keeps training documents out of every
    score, the baselines' too. They are still tagged.
    """

    def __init__(self, train: Documents) -> None:
        self._fingerprints = training_fingerprints(train)
        self._training_labels = train.label_counts().keys()
        self._counts = PredictCounts()
        self._ids: set[str] = set()
        self._labels: set[str] = set()

    def add(self, batch: Documents) -> Documents:
        """Count a batch, and return it without the labels of the documents that were trained on."""
        is_trained_on = were_trained_on(batch, self._fingerprints)
        self._counts.documents += len(batch)
        self._counts.labelled += len(batch) - batch.labels.count(None)
        self._counts.empty += batch.digests.count(b"")
        self._counts.also_in_train += int(is_trained_on.sum())
        self._ids.update(batch.ids)
        self._labels.update(*filter(None, batch.labels))
        batch, removed = hide_trained_labels(batch, is_trained_on)
        self._counts.left_out_of_scores += removed
        return batch

    def finish(self, source: DocumentSource | None = None) -> PredictCounts:
        """Return the counts of all batches and of the `source` that they came from, and log the notable."""
        counts = replace(
            self._counts,
            repeated_ids=self._counts.documents - len(self._ids),
            unseen_labels=len(self._labels - self._training_labels),
        )
        if source:
            counts.skipped, counts.unread_files = dict(sorted(source.skipped.items())), source.unread_files
            counts.labelled += source.reviewed
            counts.left_out_of_scores += source.reviewed
        if counts.repeated_ids:
            message = "%d documents to tag repeat an earlier id; each gets its own row"
            log.log(NOTICE, message, counts.repeated_ids)
        if counts.left_out_of_scores:
            message = "Left out of the scores: %s that the model also trains on"
            log.log(NOTICE, message, plural(counts.left_out_of_scores, "labelled document"))
        return counts
