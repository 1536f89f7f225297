"""Tags as fields of MARC records, each tied to a field 883 that says where it came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from importlib import metadata
from itertools import tee

from pymarc import Field, Indicators, Subfield

from wikicast.corpus.documents import batched
from wikicast.corpus.marc.content import PROCESS, PROVENANCE, SUBDIVIDED, heading_part, links_of
from wikicast.corpus.marc.forms import Form
from wikicast.corpus.marc.thesauri import INDICATORS, Headings, as_uri, bare, is_uri
from wikicast.corpus.marc.writing import write_entries
from wikicast.corpus.readers.marc import Catalogued, read_catalogue
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import SUBJECT_FIELDS
from wikicast.io.files import StrPath
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import TaggedDocument, counted

_TOPIC = "650"


def _folded(heading: str) -> str:
    """As it would be read back, and without what cataloguers vary."""
    return SUBDIVIDED.join(heading_part(part).casefold().rstrip(".") for part in heading.split(SUBDIVIDED))


def _field(tag: str, indicators: str, subfields: list[tuple[str, str]]) -> Field:
    """Control characters would end a subfield early, or be refused by XML."""
    given = [Subfield(code, re.sub(r"[\x00-\x1f]", " ", value)) for code, value in subfields if value]
    return Field(tag, Indicators(*indicators), given)


class _Held:
    """The subjects of one record. Two with a URI each are told apart by it, whatever their names."""

    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.headings: set[str] = set()
        self.mere_headings: set[str] = set()

    def add(self, ids: list[str], heading: str) -> None:
        self.ids.update(bare(as_uri(id)) for id in ids)
        self.headings.add(_folded(heading))
        if not any(map(is_uri, ids)):
            self.mere_headings.add(_folded(heading))

    def has(self, label: str, heading: str) -> bool:
        rivals = self.mere_headings if is_uri(label) else self.headings
        return bare(as_uri(label)) in self.ids or _folded(heading) in rivals


@dataclass(frozen=True)
class _Cataloguer:
    tag: str
    source: str | None
    headings: Headings
    process: str
    day: str

    def subject(self, link: str, label: str, name: str) -> Field:
        source = self.headings.source_of(label)
        if self.source and self.source.lower() != source.partition("/")[0]:
            source = self.source
        identifier = label if label != name or is_uri(label) else ""
        if not self.tag.startswith("6"):
            return _field(self.tag, "  ", [("8", link), ("a", name), ("0", identifier), ("2", source)])
        parts = [name] if is_uri(name) else [part.strip() for part in name.split(SUBDIVIDED)]
        codes = "a" + self.headings.subdivisions.get(label, "") + "x" * len(parts)
        indicator = INDICATORS.get(source.lower(), "7" if source else "4")
        subfields = [("8", link), *zip(codes, parts, strict=False), ("0", identifier)]
        return _field(self.tag, f" {indicator}", [*subfields, ("2", source if indicator == "7" else "")])

    def provenance(self, link: str, score: float, accepted: bool) -> Field:
        process = f"{self.process} ({'accepted' if accepted else 'to review'})"
        return _field(PROVENANCE, "0 ", [("8", link), ("a", process), ("c", f"{score:.4f}"), ("d", self.day)])

    def fields(self, catalogued: Catalogued, tagged: TaggedDocument) -> Iterator[Field]:
        """For the tags that the record lacks."""
        held = _Held()
        for subject, _, concept in catalogued.subjects:
            if subject.is_from(self.source) or not subject.source:
                held.add([*subject.ids, *filter(None, [concept])], subject.heading)
            else:
                held.add(subject.ids, "")
        number = max((link for field in catalogued.entry.record for link in links_of(field)), default=0)
        for at, label in enumerate(tagged.labels):
            name = tagged.names[at] if tagged.names else label
            if tagged.notations and not self.tag.startswith("6"):
                name = tagged.notations[at] or name
            if not held.has(label, name):
                held.add([label], name)
                number += 1
                link = f"{number}\\p"  # p is the type of a link to provenance
                yield self.subject(link, label, name)
                yield self.provenance(link, tagged.scores[at], bool(tagged.accepted and tagged.accepted[at]))


def tag_records(
    model: TaggingModel, source: DocumentSource, output: StrPath, form: Form, cut: TopK | None
) -> None:
    """Write the records of `source` with their tags added: in 650, unless the model's are other fields."""
    tags = [own[:3] for own in source.settings.marc_subjects]
    cataloguer = _Cataloguer(
        _TOPIC if _TOPIC in tags else tags[0],
        source.settings.marc_source,
        Headings(**model.about.headings),
        f"{PROCESS} {metadata.version('wikicast')}",
        f"{date.today():%Y%m%d}",
    )
    source.concepts = model.vocabulary.concepts if model.vocabulary.closed else None
    subject_fields = sorted({*SUBJECT_FIELDS, *tags})
    to_tag, to_write = tee(read_catalogue(source, subject_fields, "it is not tagged, and is kept as it is"))
    tagged = counted(model.tag(batched(own.document for own in to_tag), cut=cut))
    pairs = zip(tagged, to_write, strict=True)
    write_entries(
        output, form, source.path, ((own.entry, list(cataloguer.fields(own, one))) for one, own in pairs)
    )
