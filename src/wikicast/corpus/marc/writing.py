"""Records go back as they came, but for the fields that are added."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree
from pymarc import Field, Record, record_to_xml
from xopen import xopen

from wikicast.corpus.marc import iso2709
from wikicast.corpus.marc.forms import NAMESPACE, Form, ending_of, form_of
from wikicast.corpus.marc.reading import XML_FIELDS, Entry, Troubles
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic

# What stands before the records, between them and after them.
_FRAMES: dict[Form, tuple[str, str, str]] = {
    "iso2709": ("", "", ""),
    "xml": (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{NAMESPACE}">\n',
        "\n",
        "\n</collection>\n",
    ),
    "json": ("[\n", ",\n", "\n]\n"),
    "json_lines": ("", "\n", "\n"),
}


def _places(record: Record, added: Sequence[Field]) -> list[int]:
    """For each in turn: after the nearest tag up to its own, as local fields may stand anywhere."""
    tags, places = [field.tag for field in record.fields], []
    for field in added:
        _, before = max(((tag, at) for at, tag in enumerate(tags) if tag <= field.tag), default=("", -1))
        tags.insert(before + 1, field.tag)
        places.append(before + 1)
    return places


def _as_iso2709(entry: Entry, added: Sequence[Field]) -> bytes:
    record = Record(fields=list(entry.record.fields))
    record.leader = entry.record.leader
    for place, field in zip(_places(entry.record, added), added, strict=True):
        record.fields.insert(place, field)
    return iso2709.encoded(record)


def _as_xml(entry: Entry, added: Sequence[Field]) -> bytes:
    try:
        element = etree.fromstring(
            entry.raw if entry.form == "xml" else record_to_xml(entry.record, namespace=True)
        )
    except etree.XMLSyntaxError:
        raise ValueError("it holds a control character that XML forbids") from None
    space = element.tag.removesuffix("record")
    for place, field in zip(_places(entry.record, added), added, strict=True):
        new = element.makeelement(
            f"{space}datafield", tag=field.tag, ind1=field.indicator1, ind2=field.indicator2
        )
        fields = list(element.iterchildren(*XML_FIELDS))
        element.insert(element.index(fields[place - 1]) + 1 if place else element.index(fields[0]), new)
        for code, value in field.subfields:
            etree.SubElement(new, f"{space}subfield", code=code).text = value
    return etree.tostring(element, encoding="utf-8")


def _as_json(entry: Entry, added: Sequence[Field]) -> bytes:
    content: Any = json.loads(entry.raw, strict=False) if "json" in entry.form else entry.record.as_dict()
    for place, field in zip(_places(entry.record, added), added, strict=True):
        content["fields"][place:place] = Record(fields=[field]).as_dict()["fields"]
    return json.dumps(content, ensure_ascii=False).encode()


def write_entries(
    path: StrPath, form: Form, origin: StrPath, entries: Iterable[tuple[Entry, Sequence[Field]]]
) -> None:
    """Each entry of the file `origin`, with the fields to add to it. All are written, or none."""
    own_form = form_of(origin)
    form = own_form if ending_of(own_form) == ending_of(form) else form
    encode = _as_iso2709 if form == "iso2709" else _as_xml if form == "xml" else _as_json
    opening, between, closing = (part.encode() for part in _FRAMES[form])
    unchanged = Troubles(origin, "it is written back without new subjects, which a .xml file would hold")

    def written(entry: Entry, added: Sequence[Field]) -> bytes:
        problem = entry.problem
        if not problem:
            try:
                return encode(entry, added)
            except ValueError as error:
                problem = str(error)
        if form != own_form:
            raise WikicastError(
                f"{origin}, {entry.name}: {problem}, so it cannot change its form; "
                f"mend it, or write a .{ending_of(own_form)} file"
            )
        if not entry.problem:
            unchanged.add(entry, problem)
        return entry.raw

    with atomic(path) as draft, xopen(draft, "wb", threads=0) as stream:
        stream.write(opening)
        for entry, added in entries:
            stream.write(between * (entry.number > 1) + written(entry, added))
        stream.write(closing)
    unchanged.close()
