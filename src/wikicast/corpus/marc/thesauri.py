"""How MARC names a thesaurus and its concepts, and what a catalogue's records showed of that."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from pydantic import Field

from wikicast.io.json_model import JsonModel

# The second indicator of a subject field. 7 points to $2, and 4 names no source.
INDICATORS = {"lcsh": "0", "cyac": "1", "mesh": "2", "nal": "3", "cash": "5", "rvm": "6"}


class _Thesaurus(NamedTuple):
    source: str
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


def bare(uri: str) -> str:
    return re.sub(r"^https?://|/$", "", uri)


def is_uri(label: str) -> bool:
    return bool(re.fullmatch(r"(https?://|urn:)\S+", label))


@lru_cache(1 << 16)
def as_uri(identifier: str) -> str:
    """The usual URI for a $0, where there is one, so that each way to write it is one label."""
    identifier = identifier.removeprefix("(uri)").strip()
    for _, uri, control_number in _THESAURI:
        if control_number and (found := re.fullmatch(control_number, identifier.replace(" ", ""))):
            return uri + found[1]
        if (rest := identifier.partition("://")[2]).startswith(start := uri.partition("://")[2]):
            return uri + rest.removeprefix(start)
    return identifier


def thesaurus_of(label: str) -> str:
    """Where its URI, or a prefix such as gnd:, tells."""
    return next(
        (source for source, uri, _ in _THESAURI if bare(label).startswith((bare(uri), f"{source}:"))), ""
    )


def _family(label: str) -> str:
    """What a concept shares with the others of its thesaurus. A mere heading shares nothing."""
    found = re.match(r"\(\S+\)|\S*[/#:](?=\S+$)", bare(label))
    return found[0] if found else label


class Headings(JsonModel):
    """By label: how the training records wrote their subjects."""

    names: dict[str, str] = Field(default_factory=dict)
    sources: dict[str, str] = Field(default_factory=dict)  # by family
    subdivisions: dict[str, str] = Field(default_factory=dict)  # their codes, where these are not all x

    def source_of(self, label: str) -> str:
        """A URI knows its thesaurus better than records do, whose headings may be another's."""
        seen = self.sources.get(_family(label), "")
        source = thesaurus_of(label) or seen
        return seen if seen.partition("/")[0] == source else source


class HeadingCounts:
    """Gathers Headings: for each label, what most records wrote."""

    def __init__(self) -> None:
        self._written: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._sources: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, label: str, heading: str, subdivisions: str, source: str) -> None:
        if heading:
            self._written[label][heading, subdivisions] += 1
        if source:
            self._sources[_family(label)][source] += 1

    def usual(self) -> Headings:
        written = {label: own.most_common(1)[0][0] for label, own in self._written.items()}
        return Headings(
            names={label: heading for label, (heading, _) in written.items() if heading != label},
            sources={family: own.most_common(1)[0][0] for family, own in self._sources.items()},
            subdivisions={label: codes for label, (_, codes) in written.items() if codes.strip("x")},
        )
