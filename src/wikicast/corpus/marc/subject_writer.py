"""Build the MARC field for a label, in the way that the training records wrote it."""

import re
from dataclasses import dataclass

from pymarc import Field, Indicators, Subfield

from wikicast.corpus.marc.content import CHAIN_TAG, SUBDIVISION_CODES, split_heading
from wikicast.corpus.marc.thesauri import (
    INDICATORS,
    HeadingField,
    Headings,
    Subfields,
    has_thesaurus_indicator,
    is_uri,
)

_TOPIC_TAG = "650"
_UNCONTROLLED_TAG = "653"
# Their first indicator says how central the subject is to one document, so it does not carry over.
_TAGS_WITH_LEVEL = (_TOPIC_TAG, _UNCONTROLLED_TAG, "654")


def data_field(tag: str, indicators: str, subfields: Subfields) -> Field:
    """Make a field of the subfields that have a value."""
    # Control characters would end a subfield early, or be refused by XML.
    kept = [Subfield(code, re.sub(r"[\x00-\x1f]", " ", value)) for code, value in subfields if value]
    return Field(tag, Indicators(*indicators), kept)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def _learnt_subfields(name: str, learnt: Subfields) -> Subfields | None:
    """Return the learnt subfields that spell `name`, or None if the label now has another name.

    A vocabulary's name may lack the subdivisions of a record's heading, which are then left out. It may
    also lack a person's dates or a qualifier, which are kept.
    """
    spelt, target = "", _letters(name)
    for index, (code, value) in enumerate(learnt):
        spelt += "" if code.isupper() else _letters(value)
        if spelt and spelt == target:
            qualifiers = (
                subfield for subfield in learnt[index + 1 :] if subfield[0] not in SUBDIVISION_CODES
            )
            return (*learnt[: index + 1], *qualifiers)
    return None


@dataclass(frozen=True)
class SubjectWriter:
    """Builds subject fields from what a model learnt and from the MARC settings."""

    headings: Headings
    tags: list[str]  # those of `marc_subjects`
    source: str | None  # `marc_source`

    def _learnt(self, label: str) -> HeadingField:
        """Return a label's field in training, or a blank one if it had none among `tags`."""
        field = self.headings.fields.get(label)
        if field and field.tag in self.tags:
            return field
        tag = _TOPIC_TAG if _TOPIC_TAG in self.tags else self.tags[0]
        return HeadingField(tag, "  ", field.subfields if field and tag.startswith("6") else (), "")

    def takes_notation(self, label: str) -> bool:
        """Say whether a label goes into a field for class numbers, which is any outside 6XX."""
        return not self._learnt(label).tag.startswith("6")

    def _source(self, label: str) -> str:
        source = self.headings.source_of(label)
        return self.source if self.source and self.source.lower() != source.partition("/")[0] else source

    def _heading(self, label: str, name: str, learnt: HeadingField) -> Subfields:
        if subfields := _learnt_subfields(name, learnt.subfields):
            return subfields
        local = tuple((code, value) for code, value in learnt.subfields if code.isupper())
        if is_uri(name) or self.takes_notation(label) or learnt.tag == _UNCONTROLLED_TAG:
            return (*local, ("a", name))
        parts = [part.strip() for part in split_heading(name)]
        learnt_codes = "".join(code for code, _ in learnt.subfields if code in SUBDIVISION_CODES)
        codes = "a" + (learnt_codes or self.headings.subdivisions.get(label, "")) + "x" * len(parts)
        return (*local, *zip(codes, parts, strict=False))

    def field(self, label: str, name: str, link: str) -> Field:
        """Build the field for a label that is shown as `name`, with `link` as its $8."""
        learnt, source = self._learnt(label), self._source(label)
        first, second = learnt.indicators[0], learnt.indicators[1]
        if learnt.tag in _TAGS_WITH_LEVEL:
            first = " "
        if has_thesaurus_indicator(learnt.tag):
            second = INDICATORS.get(source.lower(), "7" if source else "4")
            has_source_subfield = second == "7"
        else:
            has_source_subfield = learnt.tag not in (_UNCONTROLLED_TAG, CHAIN_TAG)
        subfields = (
            ("8", link),
            *self._heading(label, name, learnt),
            ("0", label if label != name or is_uri(label) else ""),
            ("2", source if has_source_subfield else ""),
        )
        return data_field(learnt.tag, first + second, subfields)


def number_chain(existing: list[Field], added: list[Field]) -> None:
    """Make the added fields 689 a chain after the record's own, and start another after ten terms."""
    used = (field.indicator1 for field in existing if field.tag == CHAIN_TAG)
    first_free = max((int(chain) + 1 for chain in used if chain.isdecimal()), default=0)
    for index, field in enumerate(field for field in added if field.tag == CHAIN_TAG):
        chain, place = divmod(index, 10)
        field.indicators = Indicators(str(min(first_free + chain, 9)), str(place))
