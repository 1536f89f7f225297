"""A file of MARC records in any form, as a stream in which a broken record keeps its place."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

import ijson
from lxml import etree
from pymarc import Field, Indicators, Record, Subfield

from wikicast.corpus.marc import iso2709
from wikicast.corpus.marc.forms import NAMESPACE, Form, form_of, head_of
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary
from wikicast.runtime.jobs import NOTICE, log

XML_FIELDS = ("{*}controlfield", "{*}datafield")
_NAMED_IN_FULL = 5


class Entry(NamedTuple):
    """`raw` is the record as its file has it. A broken one has a `problem` and no fields."""

    number: int
    id: str  # its 001, if any
    form: Form
    raw: bytes
    record: Record
    problem: str = ""

    @property
    def name(self) -> str:
        return f"record {self.number}" + (f" (001 {self.id})" if self.id else "")


class Troubles:
    """Names the records of a file that something went wrong with: a few in full, the others by number."""

    def __init__(self, path: StrPath, outcome: str) -> None:
        self.path, self.outcome = path, outcome
        self.numbers: list[int] = []

    def add(self, entry: Entry, problem: str) -> None:
        self.numbers.append(entry.number)
        if len(self.numbers) <= _NAMED_IN_FULL:
            log.log(NOTICE, "%s, %s: %s; %s", self.path, entry.name, problem, self.outcome)

    def close(self) -> None:
        if others := self.numbers[_NAMED_IN_FULL:]:
            listed = ", ".join(map(str, others))
            log.log(NOTICE, "%s: likewise these records, making %d: %s", self.path, len(self.numbers), listed)


def _control_field(tag: str, data: str) -> Field:
    """Some systems have their own, such as FMT."""
    field = Field(tag)
    field.control_field, field.data = True, data
    return field


def _data_field(tag: str, about: Any, subfields: Iterable[tuple[str, str]]) -> Field:
    indicators = Indicators(str(about.get("ind1") or " "), str(about.get("ind2") or " "))
    return Field(tag, indicators, [Subfield(code, value) for code, value in subfields])


def _record(leader: str, fields: list[Field]) -> Record:
    if not fields:
        raise ValueError("it has no fields")
    for field in fields:
        if len(field.tag) != 3 or (field.control_field and field.data is None):
            raise ValueError(f"its field '{field.tag}' has no valid tag")
        if any(len(code) != 1 or not isinstance(value, str) for code, value in field.subfields):
            raise ValueError(f"its field {field.tag} has a subfield without a code or a text")
    return Record(fields=fields, leader=leader.ljust(24))


def _from_xml(raw: bytes) -> Record:
    element = etree.fromstring(raw)
    fields = [
        _control_field(own.get("tag", ""), "".join(own.itertext()))
        if own.tag.endswith("controlfield")
        else _data_field(
            own.get("tag", ""),
            own,
            ((part.get("code", ""), "".join(part.itertext())) for part in own.iterchildren("{*}subfield")),
        )
        for own in element.iterchildren(*XML_FIELDS)
    ]
    return _record(element.findtext("{*}leader") or "", fields)


def _from_json(raw: bytes) -> Record:
    try:
        content = json.loads(raw, strict=False)
        fields = [
            _control_field(tag, own)
            if isinstance(own, str)
            else _data_field(tag, own, (pair for part in own["subfields"] for pair in part.items()))
            for ((tag, own),) in map(dict.items, content["fields"])
        ]
        leader = str(content.get("leader") or "")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not valid MARC-in-JSON") from None
    return _record(leader, fields)


def _xml_pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """Wherever they stand: OAI-PMH and SRU wrap each in a `record` of their own."""
    for _, element in etree.iterparse(stream, tag="{*}record"):
        is_marc = etree.QName(element).namespace in (NAMESPACE, None) and element.find(".//{*}record") is None
        if is_marc or next(element.iterchildren(*XML_FIELDS), None) is not None:
            yield etree.tostring(element, encoding="utf-8", with_tail=False)
        element.clear()
        while element.getprevious() is not None and element.getparent() is not None:
            del element.getparent()[0]


def _json_pieces(stream: IO[bytes], is_list: bool) -> Iterator[bytes]:
    for content in ijson.items(stream, "item" if is_list else "", multiple_values=True, use_float=True):
        yield json.dumps(content, ensure_ascii=False).encode()


def _pieces(path: StrPath, form: Form) -> Iterator[bytes]:
    with open_binary(path) as stream:
        has_mark = stream.read(3) == codecs.BOM_UTF8
    with open_binary(path) as stream:
        stream.read(3 * has_mark)
        if form == "iso2709":
            yield from iso2709.pieces(stream)
        elif form == "xml":
            yield from _xml_pieces(stream)
        elif form == "json":
            yield from _json_pieces(stream, head_of(path).startswith(b"["))
        else:
            yield from filter(None, map(bytes.strip, stream))


def _entry(number: int, form: Form, raw: bytes, decode: Callable[[bytes], Record]) -> Entry:
    try:
        record = decode(raw)
    except ValueError as error:
        found = re.search(rb'"001"\s*(?:>|:\s*")([^"<]{1,40})', raw)
        id = found[1].decode(errors="replace").strip() if found else iso2709.control_number(raw)
        return Entry(number, id, form, raw, Record(), str(error))
    ids = (field.data or "" for field in record.get_fields("001"))
    return Entry(number, next(ids, "").strip(), form, raw, record)


def read_entries(path: StrPath, encoding: str | None = None) -> Iterator[Entry]:
    """`encoding` is that of ISO 2709 records which are neither UTF-8 nor MARC-8."""
    form, number, is_sound = form_of(path), 0, False
    binary = partial(iso2709.decoded, encoding=encoding)
    decode = binary if form == "iso2709" else _from_xml if form == "xml" else _from_json
    try:
        for number, raw in enumerate(_pieces(path, form), 1):
            entry = _entry(number, form, raw, decode)
            is_sound |= not entry.problem
            yield entry
    except (ValueError, etree.XMLSyntaxError, ijson.JSONError) as error:
        problem = str(getattr(error, "msg", error)).partition("\n")[0]
        raise WikicastError(
            f"{path}, record {number + 1}: the file cannot be read from here on ({problem}); "
            "mend it or export it again"
        ) from None
    if number and not is_sound:
        raise WikicastError(
            f"{path}: no record can be read, as with {entry.name}: {entry.problem}; "
            "give MARC 21 as ISO 2709, MARCXML or MARC-in-JSON"
        )
