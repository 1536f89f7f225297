"""Read MARC 21 records as documents."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from wikicast.corpus.documents import Document
from wikicast.corpus.marc.content import MarcSubject, subjects_of, text_of
from wikicast.corpus.marc.reading import MarcEntry, RecordProblems, read_entries
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.matching import match_labels
from wikicast.runtime.jobs import NOTICE, log

_BATCH_RECORDS = 1024


class LabelledSubject(NamedTuple):
    """A subject of a record, with the label that it is read as."""

    subject: MarcSubject
    label: str
    concept: str | None  # its id in the vocabulary


class CatalogueRecord(NamedTuple):
    """A record, with its text and its subjects."""

    entry: MarcEntry
    document: Document  # without labels
    subjects: list[LabelledSubject]


class _SubjectLabeller:
    """Labels a subject with the first of its spellings that the vocabulary has, or else just the first."""

    def __init__(self, concepts: Concepts | None) -> None:
        self.concepts = concepts
        self.ids: dict[str, str | None] = {}  # by each spelling that was looked up

    def look_up(self, subjects: Sequence[MarcSubject]) -> None:
        """Look up many subjects at once, since each search runs through the whole vocabulary."""
        if not self.concepts:
            return
        for depth in (1, None):  # the first spelling is usually enough
            unknown = (subject for subject in subjects if not self.label(subject).concept)
            spellings = {spelling for subject in unknown for spelling in subject.spellings()[:depth]}
            if new := sorted(spellings - self.ids.keys()):
                self.ids |= {label: match.id for label, match in match_labels(self.concepts, new).items()}

    def label(self, subject: MarcSubject) -> LabelledSubject:
        spellings = subject.spellings()
        # A spelling that has not been looked up yet may be better than a later one that has.
        label = next((spelling for spelling in spellings if self.ids.get(spelling, True)), spellings[0])
        return LabelledSubject(subject, label, self.ids.get(label))


def read_catalogue(
    source: DocumentSource, subject_fields: Sequence[str], if_broken: str
) -> Iterator[CatalogueRecord]:
    """Stream every record. A broken one is included, and logged with the outcome `if_broken`."""
    entries, labeller = read_entries(source.path, source.settings.encoding), _SubjectLabeller(source.concepts)
    broken = RecordProblems(source.path, if_broken)
    while batch := list(islice(entries, _BATCH_RECORDS)):
        subject_lists = [list(subjects_of(entry.record, subject_fields)) for entry in batch]
        labeller.look_up([subject for subjects in subject_lists for subject in subjects])
        for entry, subjects in zip(batch, subject_lists, strict=True):
            if entry.problem:
                broken.add(entry, entry.problem)
            source.has_id_column |= bool(entry.id)
            id = entry.id or str(source.first_id + entry.number - 1)
            document = Document(id, text_of(entry.record, source.settings.marc_text))
            yield CatalogueRecord(entry, document, list(map(labeller.label, subjects)))
    broken.close()


def read_marc(source: DocumentSource) -> Iterator[Document]:
    """Stream a document for each record, and count in `source.headings` how its subjects are written.

    In training a broken record is left out. In a file to tag it is an empty document, so that the rows
    of tags match the records.
    """
    settings, is_training = source.settings, source.labels == "required"
    fields = () if source.labels == "ignored" else settings.marc_subjects
    thesauri: set[str] = set()
    machine_generated, has_labels = 0, False
    outcome = "it is left out" if is_training else "it gets no tags"
    for entry, document, subjects in read_catalogue(source, fields, outcome):
        if entry.problem and is_training:
            source.skipped["broken"] += 1
            continue
        labels = []
        for subject, label, concept in subjects:
            thesauri.add(subject.field.source)
            if not subject.is_from(settings.marc_source):
                continue
            if subject.is_machine_generated:
                machine_generated += 1
            else:
                labels.append(label)
                source.headings.add(concept or label, subject.heading, subject.field)
        has_labels |= bool(labels)
        yield document._replace(labels=list(dict.fromkeys(labels)) if labels or is_training else None)
    if machine_generated:
        message = "%s: %d subjects are left out, because field 883 marks them as fully machine-generated"
        log.log(NOTICE, message, source.path, machine_generated)
    if is_training and thesauri and not (has_labels or machine_generated):
        problem = f"no subject is from '{settings.marc_source}', the marc_source"
        known = ", ".join(sorted(code or "none" for code in thesauri)[:8])
        log.log(NOTICE, "%s: %s; its sources are %s", source.path, problem, known)
