"""The text and the subjects of a record."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pymarc import Field, Record

from wikicast.corpus.marc.thesauri import INDICATORS, as_uri, is_uri, thesaurus_of
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text

PROVENANCE, PROCESS = "883", "wikicast"
SUBDIVIDED = "--"
_SUBDIVISIONS = "vxyz"
_SOURCES = {indicator: source for source, indicator in INDICATORS.items()}
_NOT_FILED = re.compile("[\x98\x9c]|<<|>>")  # around a leading article
_ABBREVIATED = re.compile(r"(\.\s?\w|, .*\b[A-Z]|\.\.|\b(etc|Inc|Jr|Sr|Co|Ltd|Bros|Dept|cent))\.$")


class Subject(NamedTuple):
    ids: list[str]  # URIs first
    heading: str
    subdivisions: str  # their codes
    source: str
    is_suggested: bool  # by wikicast, and confirmed by nobody

    def spellings(self) -> list[str]:
        """What a vocabulary may know it as, surest first. Without one, the first is its label."""
        schemes = ((thesaurus_of(id) or self.source.partition("/")[0], id) for id in self.ids)
        prefixed = [f"{scheme}:{re.split(r'[)/]', id)[-1]}" for scheme, id in schemes if scheme]
        names = self.heading, self.heading.rstrip("."), f"{self.heading}.", self.heading.split(SUBDIVIDED)[0]
        return list(dict.fromkeys([*self.ids, *prefixed, *(names if self.heading else ())]))

    def is_from(self, source: str | None) -> bool:
        """yso takes in yso/fin."""
        return not source or source.lower() in (self.source, self.source.partition("/")[0])


def _unpunctuated(value: str) -> str:
    """Without the ISBD mark that leads to the next subfield."""
    return re.sub(r"(\s[/:;=]|\s?--|[,:;])$", "", _NOT_FILED.sub("", value).strip()).rstrip()


def text_of(record: Record, wanted: Sequence[str]) -> str:
    """Each of `wanted` is a tag and the codes of its subfields; with no codes, every letter."""
    return clean_text(
        " ".join(
            _unpunctuated(value)
            for code, value in field.subfields
            if (code in own[3:] if own[3:] else code.isalpha())
        )
        for own in wanted
        for field in record.get_fields(own[:3])
    )


def heading_part(value: str) -> str:
    part = _unpunctuated(clean_label(value))
    return part if _ABBREVIATED.search(part) else part.removesuffix(".").rstrip()


def links_of(field: Field) -> set[int]:
    """The numbers by which $8 ties it to other fields."""
    return {int(found[0]) for link in field.get_subfields("8") if (found := re.match(r"\d{1,9}", link))}


def _subject(field: Field, codes: str, suggested: set[int]) -> Subject:
    is_heading = field.tag.startswith("6")
    # A relator, such as "author", is no part of a heading. Of a class mark, only $a is.
    relator = "j" if field.tag == "611" else "e"
    codes = codes or ("0abcdefghjklmnopqrstuvxyz".replace(relator, "") if is_heading else "0a")
    given = [(code, value) for code, value in field.subfields if code and code in codes and value.strip()]
    ids = [as_uri(clean_label(value)) for code, value in given if code == "0"]
    main = " ".join(value for code, value in given if code not in f"0{_SUBDIVISIONS}")
    further = [(code, value) for code, value in given if code in _SUBDIVISIONS]
    stated = heading_part(field.get("2") or "").lower()
    return Subject(
        sorted(ids, key=lambda id: not is_uri(id)),
        SUBDIVIDED.join(filter(None, map(heading_part, [main, *(value for _, value in further)]))),
        "".join(code for code, _ in further),
        stated or (_SOURCES.get(field.indicator2, "") if is_heading else ""),
        not suggested.isdisjoint(links_of(field)),
    )


def subjects_of(record: Record, wanted: Sequence[str]) -> Iterator[Subject]:
    suggested = {
        link
        for field in record.get_fields(PROVENANCE)
        if field.indicator1 == "0" and (field.get("a") or "").startswith(PROCESS)
        for link in links_of(field)
    }
    for own in wanted:
        for field in record.get_fields(own[:3]):
            if (subject := _subject(field, own[3:], suggested)).ids or subject.heading:
                yield subject
