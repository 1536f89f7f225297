"""Add a model's tags to MARC records, each linked to a field 883 that says where it came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib import metadata
from itertools import tee
from typing import Any

from pymarc import Field

from wikicast.corpus.documents import batched
from wikicast.corpus.marc.content import PROVENANCE_TAG, links_of, split_heading, without_closing_punctuation
from wikicast.corpus.marc.forms import MarcForm
from wikicast.corpus.marc.subject_writer import SubjectWriter, data_field, number_chain
from wikicast.corpus.marc.thesauri import Headings, as_uri, is_uri, without_scheme
from wikicast.corpus.marc.writing import write_entries
from wikicast.corpus.readers.marc import CatalogueRecord, read_catalogue
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import SUBJECT_FIELDS
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log
from wikicast.tagging.headings.index import HeadingIndex
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import TaggedDocument, log_untagged

MIN_SCORE = 0.1  # of a subject that goes into a record, unless a limit or a threshold is given


def _comparable(heading: str) -> str:
    """Return a heading as it would be read back, without the case and punctuation that cataloguers vary."""
    return "--".join(
        without_closing_punctuation(part).casefold().rstrip(".") for part in split_heading(heading)
    )


class _ExistingSubjects:
    """The subjects that one record has. Two with a URI each are told apart by it, whatever their names."""

    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.headings: set[str] = set()
        self.headings_without_uri: set[str] = set()
        self.thesauri: defaultdict[str, set[str]] = defaultdict(set)  # by heading, and by its main heading

    def add(self, ids: list[str], heading: str, thesaurus: str = "") -> None:
        for part in (heading, split_heading(heading)[0]):
            self.thesauri[_comparable(part)].add(thesaurus)
        self.ids.update(without_scheme(as_uri(id)) for id in ids)
        self.headings.add(_comparable(heading))
        if not any(map(is_uri, ids)):
            self.headings_without_uri.add(_comparable(heading))

    def has(self, label: str, heading: str) -> bool:
        headings = self.headings_without_uri if is_uri(label) else self.headings
        return without_scheme(as_uri(label)) in self.ids or _comparable(heading) in headings

    def has_in(self, thesaurus: str, label: str, heading: str) -> bool:
        """Tell whether the record has a heading of this thesaurus already, alone or with subdivisions."""
        found = self.thesauri[_comparable(heading)]
        is_named = bool(found & {thesaurus, ""} if thesaurus else found)
        return is_named or without_scheme(as_uri(label)) in self.ids


@dataclass(frozen=True)
class _RecordTagger:
    writer: SubjectWriter
    process: str  # this program and its version
    day: str
    gives_main_headings: bool

    def _existing(self, record: CatalogueRecord) -> _ExistingSubjects:
        """The heading of another thesaurus than `marc_source` does not count, but its identifier does."""
        existing = _ExistingSubjects()
        for subject, _, concept in record.subjects:
            if subject.is_from(self.writer.source) or not subject.field.source:
                existing.add([*subject.ids, *filter(None, [concept])], subject.heading, subject.field.source)
            else:
                existing.add(subject.ids, "")
        return existing

    def _provenance(self, link: str, score: float, is_accepted: bool) -> Field:
        process = f"{self.process} ({'accepted' if is_accepted else 'to review'})"
        subfields = ("8", link), ("a", process), ("c", f"{score:.4f}"), ("d", self.day)
        return data_field(PROVENANCE_TAG, "0 ", subfields)

    def new_fields(self, record: CatalogueRecord, tagged: TaggedDocument) -> list[Field]:
        """Build a subject field and a provenance field for each tag that the record lacks."""
        existing, old_fields, fields = self._existing(record), record.entry.record.fields, []
        link_number = max((link for field in old_fields for link in links_of(field)), default=0)
        for index, label in enumerate(tagged.labels):
            name = tagged.names[index] if tagged.names else label
            if tagged.notations and self.writer.takes_notation(label):
                name = tagged.notations[index] or name
            thesaurus = self.writer.headings.source_of(label)
            has = partial(existing.has_in, thesaurus) if self.gives_main_headings else existing.has
            if not has(label, name):
                existing.add([label], name, thesaurus)
                link_number += 1
                link = f"{link_number}\\p"  # p is the type of a link to provenance
                is_accepted = bool(tagged.accepted and tagged.accepted[index])
                fields.append(self.writer.field(label, name, link))
                fields.append(self._provenance(link, tagged.scores[index], is_accepted))
        number_chain(old_fields, fields)
        return fields


def _without_unlikely(documents: Iterable[TaggedDocument]) -> Iterator[TaggedDocument]:
    """Drop the tags whose score, as it is written, is under MIN_SCORE, and log how many there were."""
    dropped = 0
    for tagged in documents:
        kept = [index for index, score in enumerate(tagged.scores) if round(score, 4) >= MIN_SCORE]
        dropped += len(tagged.labels) - len(kept)
        per_label: dict[str, Any] = {
            name: [values[index] for index in kept]
            for name in ("labels", "scores", "names", "notations", "accepted")
            if (values := getattr(tagged, name))
        }
        yield tagged._replace(**per_label)
    if dropped:
        message = "%d subjects scored under %s and were not added; --threshold or --limit would add them"
        log.log(NOTICE, message, dropped, MIN_SCORE)


def _current_headings(model: TaggingModel) -> Headings:
    """Return the model's headings, in which a concept also has the field of one that it has replaced."""
    headings = Headings(**model.metadata.headings)
    if model.headings:  # it also gives main headings that records only had with subdivisions
        index = HeadingIndex.of_model(model.metadata.headings, model.vocabulary)
        headings = headings.model_copy(update={"fields": index.fields})
    current = model.vocabulary.current(list(headings.fields))
    inherited = {id: field for id, field in zip(current, headings.fields.values(), strict=True) if id}
    return headings.model_copy(update={"fields": inherited | headings.fields})


def tag_records(
    model: TaggingModel, source: DocumentSource, output: StrPath, form: MarcForm, top_k: TopK | None
) -> None:
    """Write the records of `source` to `output`, with the subjects that the model gives and they lack.

    A subject goes into the field and subfields that it was learnt from. Without `top_k`, none that scores
    under MIN_SCORE is added.
    """
    tags = [selector[:3] for selector in source.settings.marc_subjects]
    tagger = _RecordTagger(
        writer=SubjectWriter(_current_headings(model), tags, source.settings.marc_source),
        process=f"wikicast {metadata.version('wikicast')}",
        day=f"{date.today():%Y%m%d}",
        gives_main_headings=model.headings is not None,
    )
    source.concepts = model.vocabulary.concepts if model.vocabulary.closed else None
    subject_fields = sorted({*SUBJECT_FIELDS, *tags})
    to_tag, to_write = tee(read_catalogue(source, subject_fields, "it is not tagged, and is kept as it is"))
    documents = model.tag(batched(record.document for record in to_tag), top_k=top_k)
    pairs = zip(log_untagged(documents if top_k else _without_unlikely(documents)), to_write, strict=True)
    entries = ((record.entry, tagger.new_fields(record, tagged)) for tagged, record in pairs)
    write_entries(output, form, source.path, entries)
