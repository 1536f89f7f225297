"""Stream the records of a MARC file in any serialisation. A broken record keeps its place."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import ijson
from lxml import etree
from pymarc import Field, Indicators, Record, Subfield

from wikicast.corpus.marc import iso2709
from wikicast.corpus.marc.forms import NAMESPACE, MarcForm, detect_form, is_unimarc, read_head
from wikicast.corpus.parse_errors import parser_message
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary
from wikicast.runtime.jobs import NOTICE, log

XML_FIELDS = ("{*}controlfield", "{*}datafield")
_REPORTED_IN_FULL = 5


class MarcEntry(NamedTuple):
    """One record of a file, parsed and as `raw` bytes. A broken one has a `problem` and no fields."""

    number: int  # from 1
    id: str  # its 001, if any
    form: MarcForm
    raw: bytes
    record: Record
    problem: str = ""

    @property
    def name(self) -> str:
        """How a message refers to the record."""
        return f"record {self.number}" + (f" (001 {self.id})" if self.id else "")


class RecordProblems:
    """Logs the records of a file that have a problem: the first few in full, and the others by number."""

    def __init__(self, path: StrPath, outcome: str) -> None:
        self.path, self.outcome = path, outcome
        self.numbers: list[int] = []

    def add(self, entry: MarcEntry, problem: str) -> None:
        """Report one record."""
        self.numbers.append(entry.number)
        if len(self.numbers) <= _REPORTED_IN_FULL:
            log.log(NOTICE, "%s, %s: %s; %s", self.path, entry.name, problem, self.outcome)

    def close(self) -> None:
        """List the records that were not reported in full."""
        if others := self.numbers[_REPORTED_IN_FULL:]:
            message = "%s: %d records have such a problem; the others are %s"
            log.log(NOTICE, message, self.path, len(self.numbers), ", ".join(map(str, others)))


def _control_field(tag: str, data: str) -> Field:
    """Make a control field with any tag, since some systems have their own, such as FMT."""
    field = Field(tag)
    field.control_field, field.data = True, data
    return field


def _data_field(tag: str, attributes: Any, subfields: Iterable[tuple[str, str]]) -> Field:
    first, second = (attributes.get(name) for name in ("ind1", "ind2"))
    indicators = Indicators(*(" " if value in (None, "") else str(value) for value in (first, second)))
    return Field(tag, indicators, [Subfield(code, value) for code, value in subfields])


def _checked_record(leader: str, fields: list[Field]) -> Record:
    if not fields:
        raise ValueError("it has no fields")
    for field in fields:
        if len(field.tag) != 3 or (field.control_field and field.data is None):
            raise ValueError(f"its field '{field.tag}' has no valid tag")
        if any(len(code) != 1 or not isinstance(value, str) for code, value in field.subfields):
            raise ValueError(f"its field {field.tag} has a subfield without a code or a text")
    return Record(fields=fields, leader=leader.ljust(24))


def _xml_field(element: etree._Element) -> Field:
    tag = element.get("tag", "")
    if element.tag.endswith("controlfield"):
        return _control_field(tag, "".join(element.itertext()))
    children = element.iterchildren("{*}subfield")
    return _data_field(
        tag, element, ((child.get("code", ""), "".join(child.itertext())) for child in children)
    )


def _from_xml(raw: bytes) -> Record:
    element = etree.fromstring(raw)
    fields = list(map(_xml_field, element.iterchildren(*XML_FIELDS)))
    return _checked_record(element.findtext("{*}leader") or "", fields)


def _json_field(field: dict[str, Any]) -> Field:
    ((tag, content),) = field.items()
    if isinstance(content, str):
        return _control_field(tag, content)
    return _data_field(tag, content, (pair for subfield in content["subfields"] for pair in subfield.items()))


def _from_json(raw: bytes) -> Record:
    try:
        content = json.loads(raw, strict=False)
        fields = list(map(_json_field, content["fields"]))
        leader = str(content.get("leader") or "")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not valid MARC-in-JSON") from None
    return _checked_record(leader, fields)


def _split_xml(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each record at any depth, since OAI-PMH and SRU wrap it in a `record` of their own."""
    for _, element in etree.iterparse(stream, tag="{*}record"):
        is_marc = etree.QName(element).namespace in (NAMESPACE, None) and element.find(".//{*}record") is None
        if is_marc or next(element.iterchildren(*XML_FIELDS), None) is not None:
            yield etree.tostring(element, encoding="utf-8", with_tail=False)
        element.clear()
        while element.getprevious() is not None and element.getparent() is not None:
            del element.getparent()[0]


def _split_json(stream: IO[bytes], is_list: bool) -> Iterator[bytes]:
    for content in ijson.items(stream, "item" if is_list else "", multiple_values=True, use_float=True):
        yield json.dumps(content, ensure_ascii=False).encode()


def _raw_records(path: StrPath, form: MarcForm) -> Iterator[bytes]:
    with open_binary(path) as stream:
        start = stream.read(3)
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with open_binary(path) as stream:
        stream.read(3 if start == codecs.BOM_UTF8 else 0)
        if form == "iso2709":
            yield from iso2709.split_records(stream)
        elif form == "xml":
            yield from _split_xml(stream)
        elif form == "json":
            # ijson would take the recoder's `readinto`, which passes bytes through as they are.
            recoded: Any = SimpleNamespace(read=codecs.EncodedFile(stream, "utf-8", "utf-16").read)
            yield from _split_json(recoded if is_utf16 else stream, read_head(path).startswith(b"["))
        else:
            lines = map(str.encode, io.TextIOWrapper(stream, "utf-16")) if is_utf16 else stream
            yield from filter(None, map(bytes.strip, lines))


def _entry(number: int, form: MarcForm, raw: bytes, decode: Callable[[bytes], Record]) -> MarcEntry:
    try:
        record = decode(raw)
    except ValueError as error:
        found = re.search(rb'"001"\s*(?:>|:\s*")([^"<]{1,40})', raw)
        id = found[1].decode(errors="replace").strip() if found else iso2709.control_number(raw)
        return MarcEntry(number, id, form, raw, Record(), str(error))
    ids = (field.data or "" for field in record.get_fields("001"))
    return MarcEntry(number, next(ids, "").strip(), form, raw, record)


def _check_marc8(path: StrPath) -> None:
    """Refuse a binary file whose leaders say MARC-8 and whose text is in another encoding."""
    if evidence := iso2709.evidence_against_marc8(_raw_records(path, "iso2709")):
        number, word = evidence
        raise WikicastError(
            f"{path}, record {number}: the leader says MARC-8, but the accents do not look like it; "
            f"if '{word[:40].decode('cp1252', 'replace')}' is the right spelling, set `encoding` to cp1252, "
            "or else to the file's own encoding, which may be marc-8"
        )


def _check_marc21(path: StrPath, entry: MarcEntry) -> None:
    is_undecoded = entry.problem and entry.form == "iso2709"
    if is_unimarc(
        iso2709.tags_of(entry.raw) if is_undecoded else {field.tag for field in entry.record.fields}
    ):
        raise WikicastError(
            f"{path}, {entry.name}: this is UNIMARC, with its title in field 200; "
            "export the records as MARC 21, or convert them to it"
        )


def read_entries(path: StrPath, encoding: str | None = None) -> Iterator[MarcEntry]:
    """Stream a file's records. `encoding` is that of ISO 2709 records which are not UTF-8.

    Raises WikicastError if the file is not MARC 21, or if none of its records can be read.
    """
    form, number, any_readable = detect_form(path), 0, False
    from_binary = partial(iso2709.decode_record, encoding=encoding)
    decode = from_binary if form == "iso2709" else _from_xml if form == "xml" else _from_json
    try:
        if form == "iso2709" and not encoding:
            _check_marc8(path)
        for number, raw in enumerate(_raw_records(path, form), 1):
            entry = _entry(number, form, raw, decode)
            _check_marc21(path, entry)
            any_readable |= not entry.problem
            yield entry
    except (ValueError, etree.XMLSyntaxError, ijson.JSONError) as error:
        raise WikicastError(
            f"{path}, record {number + 1}: the file cannot be read from here on ({parser_message(error)}); "
            "mend it or export it again"
        ) from None
    if number and not any_readable:
        raise WikicastError(
            f"{path}: no record can be read, as with {entry.name}: {entry.problem}; "
            "give MARC 21 as ISO 2709, MARCXML or MARC-in-JSON"
        )
