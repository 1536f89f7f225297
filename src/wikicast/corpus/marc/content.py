"""Extract the text and the subjects of a MARC record."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pymarc import Field, Record

from wikicast.corpus.marc.thesauri import (
    INDICATORS,
    HeadingField,
    Subfields,
    as_uri,
    has_thesaurus_indicator,
    is_uri,
    thesaurus_of,
)
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text

PROVENANCE_TAG = "883"
CHAIN_TAG = (
    "689"  # subject chains of German-speaking libraries; the indicators number the chain and its terms
)
SUBDIVISION_CODES = frozenset("vxyz")
_HEADING_CODES = "0abcdefghjklmnopqrstuvxyz"
_SOURCES = {indicator: source for source, indicator in INDICATORS.items()}
_NON_FILING_MARKS = re.compile("[\x98\x9c]|<<|>>")  # around a leading article
_ABBREVIATED = re.compile(r"(\.\s?\w|, .*\b[A-Z]|\.\.|\b(etc|Inc|Jr|Sr|Co|Ltd|Bros|Dept|cent))\.$")


class MarcSubject(NamedTuple):
    """One subject of a record."""

    ids: list[str]  # from $0, URIs first
    heading: str  # with -- before each subdivision
    field: HeadingField
    is_machine_generated: bool  # by any program, and confirmed by nobody

    def spellings(self) -> list[str]:
        """List what a vocabulary may call the subject, surest first. Without one, the first is its label."""
        prefixed = [
            f"{prefix}:{re.split(r'[)/]', id)[-1]}"
            for id in self.ids
            if (prefix := thesaurus_of(id) or self.field.source.partition("/")[0])
        ]
        names = self.heading, self.heading.rstrip("."), f"{self.heading}.", split_heading(self.heading)[0]
        return list(dict.fromkeys([*self.ids, *prefixed, *(names if self.heading else ())]))

    def is_from(self, source: str | None) -> bool:
        """Say whether the subject is from this thesaurus. yso includes yso/fin, and None includes all."""
        return not source or source.lower() in (self.field.source, self.field.source.partition("/")[0])


def _without_isbd_mark(value: str) -> str:
    """Remove the punctuation that leads to the next subfield."""
    return re.sub(r"(\s[/:;=]|\s?--|[,:;])$", "", _NON_FILING_MARKS.sub("", value).strip()).rstrip()


def text_of(record: Record, selectors: Sequence[str]) -> str:
    """Join the selected fields, one a line. A selector such as 245ab is a tag and subfield codes.

    A bare tag selects every subfield whose code is a letter.
    """

    def selected_text(field: Field, codes: str) -> str:
        values = (value for code, value in field.subfields if (code in codes if codes else code.isalpha()))
        return " ".join(map(_without_isbd_mark, values))

    return clean_text(
        selected_text(field, selector[3:])
        for selector in selectors
        for field in record.get_fields(selector[:3])
    )


def without_closing_punctuation(value: str) -> str:
    """Tidy a main heading or a subdivision. The full stop of an abbreviation stays."""
    part = _without_isbd_mark(clean_label(value))
    return part if _ABBREVIATED.search(part[-200:]) else part.removesuffix(".").rstrip()


def split_heading(heading: str) -> list[str]:
    """Split a heading at each --. In `2020---History`, the first hyphen belongs to the open date."""
    return re.split("--(?!-)", heading)


def links_of(field: Field) -> set[int]:
    """Return the numbers by which $8 links a field to others."""
    return {int(found[0]) for link in field.get_subfields("8") if (found := re.match(r"\d{1,9}", link))}


def _terms(subfields: Subfields) -> list[Subfields]:
    """Split a field that lists several terms, each in its own $a. A $0 may precede or follow its term."""
    codes = [code for code, _ in subfields]
    starts = [index for index, code in enumerate(codes) if code == "a"]
    if len(starts) < 2:
        return [subfields]
    if "0" in codes[: starts[0]]:
        for term in range(1, len(starts)):
            while codes[starts[term] - 1] == "0":
                starts[term] -= 1
    return [subfields[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True)]


def _identified_part(subfields: Subfields) -> Subfields:
    """Drop the subdivisions that follow a heading's $0, since that identifies only what stands before it."""
    is_named = is_identified = False
    for index, (code, _) in enumerate(subfields):
        if is_identified and code in SUBDIVISION_CODES:
            return subfields[:index]
        is_named |= code == "a"
        is_identified |= is_named and code == "0"
    return subfields


def _heading(subfields: Subfields) -> tuple[str, Subfields]:
    """Return a heading as one text, and its subfields with only the punctuation that the text has."""
    main = [(code, clean_label(value)) for code, value in subfields if code not in SUBDIVISION_CODES]
    subdivisions = [
        (code, without_closing_punctuation(value)) for code, value in subfields if code in SUBDIVISION_CODES
    ]
    main_heading = without_closing_punctuation(" ".join(value for _, value in main))
    if main:
        main[-1] = main[-1][0], without_closing_punctuation(main[-1][1])
    parts = [main_heading, *(value for _, value in subdivisions)]
    return "--".join(filter(None, parts)), (*main, *subdivisions)


def _default_codes(tag: str) -> str:
    """A relator, such as "author", is no part of a heading. Of a class number, only $a is."""
    relator = "j" if tag == "611" else "e"
    return _HEADING_CODES.replace(relator, "") if tag.startswith("6") else "0a"


def _source(field: Field, ids: list[str]) -> str:
    """Find a subject's thesaurus: in $2, else in the second indicator, else from its identifier."""
    stated = without_closing_punctuation(field.get("2") or "").lower()
    indicated = _SOURCES.get(field.indicator2, "") if has_thesaurus_indicator(field.tag) else ""
    return stated or indicated or next(filter(None, map(thesaurus_of, ids)), "")


def _subjects(field: Field, codes: str, is_machine_generated: bool) -> Iterator[MarcSubject]:
    codes = codes or _default_codes(field.tag)
    selected = tuple(
        (code, value) for code, value in field.subfields if code and code in codes and value.strip()
    )
    # Local codes, such as the $D that gives the kind of term in 689, are kept but are no part of the heading.
    local = tuple((code, value) for code, value in field.subfields if code.isupper())
    indicators = f"{field.indicator1:1.1}{field.indicator2:1.1}"
    for term in map(_identified_part, _terms(selected)):
        ids = [as_uri(clean_label(value)) for code, value in term if code == "0"]
        ids.sort(key=lambda id: not is_uri(id))
        heading, subfields = _heading(tuple((code, value) for code, value in term if code != "0"))
        if ids or heading:
            written = HeadingField(field.tag, indicators, local + subfields, _source(field, ids))
            yield MarcSubject(ids, heading, written, is_machine_generated)


def subjects_of(record: Record, selectors: Sequence[str]) -> Iterator[MarcSubject]:
    """Yield the subjects in the selected fields. A selector such as 650a0 is a tag and subfield codes."""
    provenance = (field for field in record.get_fields(PROVENANCE_TAG) if field.indicator1 == "0")
    machine_links = {link for field in provenance for link in links_of(field)}
    # The field that closes a chain has no term, and its link is that of the whole chain.
    machine_chains = {
        field.indicator1
        for field in record.get_fields(CHAIN_TAG)
        if field.indicator2 == " " and machine_links & links_of(field)
    }
    for selector in selectors:
        for field in record.get_fields(selector[:3]):
            in_machine_chain = field.tag == CHAIN_TAG and field.indicator1 in machine_chains
            yield from _subjects(
                field, selector[3:], in_machine_chain or bool(machine_links & links_of(field))
            )
