"""MARC 21: a document for each record."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from wikicast.corpus.documents import Document
from wikicast.corpus.marc.content import Subject, subjects_of, text_of
from wikicast.corpus.marc.reading import Entry, Troubles, read_entries
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.matching import match_labels
from wikicast.runtime.jobs import NOTICE, log

_RECORDS_AT_ONCE = 1024


class Labelled(NamedTuple):
    subject: Subject
    label: str
    concept: str | None  # its id in the vocabulary


class Catalogued(NamedTuple):
    entry: Entry
    document: Document  # without labels
    subjects: list[Labelled]


class _Labeller:
    """A subject's label is the first of its spellings that the vocabulary has, or else just the first."""

    def __init__(self, concepts: Concepts | None) -> None:
        self.concepts = concepts
        self.ids: dict[str, str | None] = {}

    def look_up(self, subjects: Iterable[Subject]) -> None:
        """Many at once, since each search runs through the whole vocabulary."""
        for depth in (1, None) if self.concepts else ():
            unknown = (own for own in subjects if not self.labelled(own).concept)
            new = sorted({label for own in unknown for label in own.spellings()[:depth]} - self.ids.keys())
            if new and self.concepts:
                self.ids |= {label: match.id for label, match in match_labels(self.concepts, new).items()}

    def labelled(self, subject: Subject) -> Labelled:
        spellings = subject.spellings()
        # A spelling that has not been looked up yet may be better than a later one that has.
        label = next((own for own in spellings if self.ids.get(own, True)), spellings[0])
        return Labelled(subject, label, self.ids.get(label))


def read_catalogue(
    source: DocumentSource, subject_fields: Sequence[str], if_broken: str
) -> Iterator[Catalogued]:
    """Every record, broken ones too. Those are named, with the words `if_broken`."""
    entries, labeller = read_entries(source.path, source.settings.encoding), _Labeller(source.concepts)
    broken = Troubles(source.path, if_broken)
    while batch := list(islice(entries, _RECORDS_AT_ONCE)):
        subjects = [list(subjects_of(entry.record, subject_fields)) for entry in batch]
        labeller.look_up([subject for own in subjects for subject in own])
        for entry, own in zip(batch, subjects, strict=True):
            if entry.problem:
                broken.add(entry, entry.problem)
            source.has_id_column |= bool(entry.id)
            id = entry.id or str(source.first_id + entry.number - 1)
            document = Document(id, text_of(entry.record, source.settings.marc_text))
            yield Catalogued(entry, document, list(map(labeller.labelled, own)))
    broken.close()


def read_marc(source: DocumentSource) -> Iterator[Document]:
    """In a file to tag, a broken record is an empty document, so that tags match its records."""
    settings, is_training = source.settings, source.labels == "required"
    fields = () if source.labels == "ignored" else settings.marc_subjects
    sources: set[str] = set()
    suggested, has_labels = 0, False
    outcome = "it is left out" if is_training else "it gets no tags"
    for entry, document, subjects in read_catalogue(source, fields, outcome):
        if entry.problem and is_training:
            source.skipped["broken"] += 1
            continue
        sources.update(own.subject.source for own in subjects)
        wanted = [own for own in subjects if own.subject.is_from(settings.marc_source)]
        given = [own for own in wanted if not own.subject.is_suggested]
        suggested, has_labels = suggested + len(wanted) - len(given), has_labels or bool(given)
        for subject, label, concept in given:
            source.headings.add(concept or label, subject.heading, subject.subdivisions, subject.source)
        labels = list(dict.fromkeys(own.label for own in given))
        yield document._replace(labels=labels if labels or is_training else None)
    if suggested:
        log.log(NOTICE, "%s: %d subjects that wikicast added are not taken as true", source.path, suggested)
    if is_training and sources and not (has_labels or suggested):
        problem = f"no subject is from '{settings.marc_source}', the marc_source"
        known = ", ".join(sorted(own or "none" for own in sources)[:8])
        log.log(NOTICE, "%s: %s; its sources are %s", source.path, problem, known)
