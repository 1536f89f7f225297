"""How MARC names a thesaurus and its concepts, and how a catalogue's records wrote each subject."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from pydantic import Field

from wikicast.io.json_model import JsonModel

# The second indicator of a subject field. 7 points to $2, and 4 names no source.
INDICATORS = {"lcsh": "0", "cyac": "1", "mesh": "2", "nal": "3", "cash": "5", "rvm": "6"}
# Elsewhere that indicator means something else: in 653 the kind of term, and in 689 the place in a chain.
_TAGS_WITH_THESAURUS_INDICATOR = re.compile(r"6([0-4]\d|5[01567]|9\d)")

Subfields = tuple[tuple[str, str], ...]


class _Thesaurus(NamedTuple):
    source: str  # its code in $2
    uri: str  # to which a concept's number is added
    control_number: str = ""  # a pattern for its $0, with that number as a group


_THESAURI = (
    _Thesaurus("gnd", "https://d-nb.info/gnd/", r"\(DE-588\)([\dX-]+)"),
    _Thesaurus("lcsh", "http://id.loc.gov/authorities/subjects/", r"\(DLC\)(sh\d+)"),
    _Thesaurus("fast", "http://id.worldcat.org/fast/", r"\(OCoLC\)fst0*(\d+)"),
    _Thesaurus("mesh", "http://id.nlm.nih.gov/mesh/", r"\(DNLM\)(D[\dQ]+)"),
    _Thesaurus("stw", "http://zbw.eu/stw/descriptor/"),
    _Thesaurus("yso", "http://www.yso.fi/onto/yso/"),
    _Thesaurus("ykl", "http://urn.fi/URN:NBN:fi:au:ykl:"),
    _Thesaurus("agrovoc", "http://aims.fao.org/aos/agrovoc/"),
    _Thesaurus("aat", "http://vocab.getty.edu/aat/"),
    _Thesaurus("eurovoc", "http://eurovoc.europa.eu/"),
)


def has_thesaurus_indicator(tag: str) -> bool:
    """Say whether the second indicator of this field names a thesaurus."""
    return bool(_TAGS_WITH_THESAURUS_INDICATOR.fullmatch(tag))


def without_scheme(uri: str) -> str:
    """Remove http://, https:// and a final slash, in which spellings of one URI differ."""
    return re.sub(r"^https?://|/$", "", uri)


def is_uri(label: str) -> bool:
    """Say whether a label is a web address or a URN."""
    return bool(re.fullmatch(r"(https?://|urn:)\S+", label))


@lru_cache(1 << 16)
def as_uri(identifier: str) -> str:
    """Turn a $0 into its usual URI, where there is one, so that all ways to write it are one label."""
    identifier = identifier.removeprefix("(uri)").strip()
    for _, uri, control_number in _THESAURI:
        if control_number and (found := re.fullmatch(control_number, identifier.replace(" ", ""))):
            return uri + found[1]
        if (rest := identifier.partition("://")[2]).startswith(start := uri.partition("://")[2]):
            return uri + rest.removeprefix(start)
    return identifier


@lru_cache(1 << 16)
def thesaurus_of(label: str) -> str:
    """Return the code of the thesaurus that a URI, or a prefix such as gnd:, shows. It may be empty."""
    for source, uri, _ in _THESAURI:
        if without_scheme(label).startswith((without_scheme(uri), f"{source}:")):
            return source
    return ""


def _namespace(label: str) -> str:
    """Return the start that an identifier shares with the others of its thesaurus, or else the label."""
    found = re.match(r"\(\S+\)|(?=\S+$).*[/#:](?=.)", without_scheme(label))
    return found[0] if found else label


class HeadingField(NamedTuple):
    """A subject's field without its links and identifiers. Saved models store this as a list."""

    tag: str
    indicators: str
    subfields: Subfields  # codes and values; may be empty if the field had only a $0
    source: str  # the code of its thesaurus; may be empty


class Headings(JsonModel):
    """How the training records wrote their subjects. A saved model keeps all of this but `names`."""

    names: dict[str, str] = Field(default_factory=dict)  # by label, where the heading is not the label
    fields: dict[str, HeadingField] = Field(default_factory=dict)  # by label; since model format 3
    sources: dict[str, str] = Field(default_factory=dict)  # by namespace
    subdivisions: dict[str, str] = Field(default_factory=dict)  # their codes, by label; only in format 2

    def source_of(self, label: str) -> str:
        """Return the code of a label's thesaurus. Its URI overrules what the records said."""
        field = self.fields.get(label)
        recorded = (field and field.source) or self.sources.get(_namespace(label), "")
        source = thesaurus_of(label) or recorded
        return recorded if recorded.partition("/")[0] == source else source


class HeadingCounts:
    """Counts the ways in which records write each label, to find the commonest."""

    def __init__(self) -> None:
        self._fields: defaultdict[str, Counter[tuple[str, HeadingField]]] = defaultdict(Counter)
        self._sources: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, label: str, heading: str, field: HeadingField) -> None:
        """Count one use of a label."""
        self._fields[label][heading, field] += 1
        if field.source and (namespace := _namespace(label)) != label:
            self._sources[namespace][field.source] += 1

    def most_common(self) -> Headings:
        """Return each label's commonest field, preferring one with a heading to one with only a $0."""
        names, fields = {}, {}
        for label, counts in self._fields.items():
            ranked = [written for written, _ in counts.most_common()]
            heading, fields[label] = next((written for written in ranked if written[0]), ranked[0])
            if heading not in ("", label):
                names[label] = heading
        sources = {namespace: counts.most_common(1)[0][0] for namespace, counts in self._sources.items()}
        return Headings(names=names, fields=fields, sources=sources)
