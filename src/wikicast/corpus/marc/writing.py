"""Write MARC records back as they came, but for the fields that are added."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree
from pymarc import Field, Record
from xopen import xopen

from wikicast.corpus.marc import iso2709
from wikicast.corpus.marc.forms import NAMESPACE, MarcForm, detect_form, ending_of
from wikicast.corpus.marc.reading import XML_FIELDS, MarcEntry, RecordProblems
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic

# What stands before the records, between them and after them.
_FRAMES: dict[MarcForm, tuple[str, str, str]] = {
    "iso2709": ("", "", ""),
    "xml": (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{NAMESPACE}">\n',
        "\n",
        "\n</collection>\n",
    ),
    "json": ("[\n", ",\n", "\n]\n"),
    "json_lines": ("", "\n", "\n"),
}


def _insertions(record: Record, added: Sequence[Field]) -> list[tuple[int, Field]]:
    """Pair each new field with its index, for inserting them in turn.

    A field goes after the nearest tag up to its own, because local fields may stand anywhere.
    """
    tags, insertions = [field.tag for field in record.fields], []
    for field in added:
        _, before = max(
            ((tag, index) for index, tag in enumerate(tags) if tag <= field.tag), default=("", -1)
        )
        tags.insert(before + 1, field.tag)
        insertions.append((before + 1, field))
    return insertions


def _as_iso2709(entry: MarcEntry, added: Sequence[Field]) -> bytes:
    record = Record(fields=list(entry.record.fields))
    record.leader = entry.record.leader
    for index, field in _insertions(entry.record, added):
        record.fields.insert(index, field)
    return iso2709.encode_record(record)


def _append_xml_field(record: etree._Element, field: Field) -> etree._Element:
    """Append a field to a record's element. pymarc's writer would turn a carriage return into a line feed."""
    namespace = record.tag.removesuffix("record")
    if field.control_field:
        element = etree.SubElement(record, f"{namespace}controlfield", tag=field.tag)
        element.text = field.data
        return element
    element = etree.SubElement(
        record, f"{namespace}datafield", tag=field.tag, ind1=field.indicator1, ind2=field.indicator2
    )
    for code, value in field.subfields:
        etree.SubElement(element, f"{namespace}subfield", code=code).text = value
    return element


def _xml_record(record: Record) -> etree._Element:
    element = etree.Element(f"{{{NAMESPACE}}}record", nsmap={None: NAMESPACE})
    try:
        etree.SubElement(element, f"{{{NAMESPACE}}}leader").text = str(record.leader)
        for field in record.fields:
            _append_xml_field(element, field)
    except ValueError:
        raise ValueError("it holds a control character that XML forbids") from None
    return element


def _as_xml(entry: MarcEntry, added: Sequence[Field]) -> bytes:
    element = etree.fromstring(entry.raw) if entry.form == "xml" else _xml_record(entry.record)
    for index, field in _insertions(entry.record, added):
        fields = list(element.iterchildren(*XML_FIELDS))
        position = element.index(fields[index - 1]) + 1 if index else element.index(fields[0])
        element.insert(position, _append_xml_field(element, field))
    return etree.tostring(element, encoding="utf-8")


def _as_json(entry: MarcEntry, added: Sequence[Field]) -> bytes:
    content: Any = json.loads(entry.raw, strict=False) if "json" in entry.form else entry.record.as_dict()
    for index, field in _insertions(entry.record, added):
        content["fields"][index:index] = Record(fields=[field]).as_dict()["fields"]
    return json.dumps(content, ensure_ascii=False).encode()


def write_entries(
    path: StrPath, form: MarcForm, origin: StrPath, entries: Iterable[tuple[MarcEntry, Sequence[Field]]]
) -> None:
    """Write each entry of the file `origin` with the fields to add to it. All are written, or none.

    A record that is broken, or too long for its new fields, is written back unchanged. If that is
    impossible because `form` is not the origin's, this raises WikicastError.
    """
    origin_form = detect_form(origin)
    form = origin_form if ending_of(origin_form) == ending_of(form) else form
    encode = {"iso2709": _as_iso2709, "xml": _as_xml}.get(form, _as_json)
    opening, between, closing = (part.encode() for part in _FRAMES[form])
    unchanged = RecordProblems(
        origin, "it is written back without new subjects, which a .xml file would hold"
    )

    def serialise(entry: MarcEntry, added: Sequence[Field]) -> bytes:
        problem = entry.problem
        if not problem:
            try:
                return encode(entry, added)
            except ValueError as error:
                problem = str(error)
        if form != origin_form:
            raise WikicastError(
                f"{origin}, {entry.name}: {problem}, so it cannot change its form; "
                f"mend it, or write a .{ending_of(origin_form)} file"
            )
        if not entry.problem:
            unchanged.add(entry, problem)
        return entry.raw

    with atomic(path) as draft, xopen(draft, "wb", threads=0) as stream:
        stream.write(opening)
        for entry, added in entries:
            stream.write(between * (entry.number > 1) + serialise(entry, added))
        stream.write(closing)
    unchanged.close()
