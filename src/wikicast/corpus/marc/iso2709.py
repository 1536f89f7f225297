"""Read and write ISO 2709, the binary form of MARC.

pymarc's own reader gives up at a wrong length, and repairs odd fields silently. So records are split here,
and become pymarc's objects in a way that gives the same bytes back.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO

from pymarc import Field, Indicators, Leader, Record, Subfield

from wikicast.corpus.marc.forms import MARC8, is_unimarc
from wikicast.corpus.marc.marc8 import decode_marc8, is_plausible_marc8

MAX_RECORD_BYTES, MAX_FIELD_BYTES = 99_999, 9_999
_TERMINATOR = b"\x1d"
_PADDING = b"\xef\xbb\xbf \t\r\n\0\x1a"
_LEADER = re.compile(rb"(?=(\d{5})[ -~]{7}\d{5}[ -~]{7}\w{3}\d{9})")
_LEADER_BYTES = 24
_DIRECTORY_ENTRY = re.compile(rb"(\w{3})(\d{4})(\d{5})")
_WORD_BREAK = re.compile(rb"\x1f.|[\x1e ]")
_SAMPLED_WORDS = 10_000
_MAX_IMPLAUSIBLE_SHARE = 0.25


def _split_run_on(data: bytes) -> list[bytes]:
    """Separate a record that has lost its terminator from the next, which is still whole."""
    starts = (found.start() for found in _LEADER.finditer(data) if int(found[1]) == len(data) - found.start())
    start = next(starts, 0)
    return [data[:start], data[start:]] if start else [data]


def split_records(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each record's bytes. They are cut at its terminator, so a wrong length spoils no other record."""
    rest = b""
    for block in iter(partial(stream.read, 1 << 16), b""):
        *ended, rest = (rest + block).split(_TERMINATOR)
        for data in filter(None, (data.lstrip(_PADDING) for data in ended)):
            yield from _split_run_on(data + _TERMINATOR)
        if len(rest) > 100 * MAX_RECORD_BYTES:
            raise ValueError("no record ends within 10 MB")
    if rest.strip(_PADDING):
        yield rest.lstrip(_PADDING)


def tags_of(data: bytes) -> set[str]:
    """List the tags in a record's directory, without decoding its fields."""
    directory = data[_LEADER_BYTES:].partition(b"\x1e")[0]
    return {tag.decode() for tag, _, _ in _DIRECTORY_ENTRY.findall(directory)}


def _encoding_of(data: bytes, configured: str | None) -> str:
    """Choose a record's encoding.

    Many exports are UTF-8 under a leader that says MARC-8, whose accents are never valid as UTF-8.
    """
    says_unicode = data[9:10] == b"a"
    with suppress(UnicodeError):
        if not data.decode().isascii() or says_unicode:
            return "UTF-8"
    return configured or ("UTF-8" if says_unicode else MARC8)


def _accented_words(records: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield the non-ASCII words of the records that would be read as MARC-8, with each record's number."""
    for number, data in enumerate(records, 1):
        # Only MARC-8 has escape sequences, and a word cannot be read without those before it.
        if data.isascii() or b"\x1b" in data or _encoding_of(data, None) != MARC8:
            continue
        if not is_unimarc(tags_of(data)):
            fields = data.partition(b"\x1e")[2]
            yield from ((number, word) for word in _WORD_BREAK.split(fields) if not word.isascii())


def evidence_against_marc8(records: Iterable[bytes]) -> tuple[int, bytes] | None:
    """Find a word, after its record's number, which shows that a file is not the MARC-8 it claims to be.

    One record in Latin-1 may be valid MARC-8 by chance, so the file is judged as a whole. It fails if over
    a quarter of its accented words are implausible. Returns None if it passes.
    """
    words = list(islice(_accented_words(records), _SAMPLED_WORDS))
    implausible = [(number, word) for number, word in words if not is_plausible_marc8(word)]
    return implausible[0] if len(implausible) > _MAX_IMPLAUSIBLE_SHARE * len(words) else None


def _decode_field(tag: str, data: bytes, encoding: str) -> Field:
    decode = decode_marc8 if encoding == MARC8 else partial(str, encoding=encoding)
    try:
        if tag.isdigit() and tag < "010":
            return Field(tag, data=decode(data))
        head, *parts = data.split(b"\x1f")
        indicators = decode(head)
        subfields = [Subfield(part[:1].decode(), decode(part[1:])) for part in parts]
        return Field(tag, Indicators(indicators[:1], indicators[1:]), subfields)
    except UnicodeError:
        raise ValueError(f"field {tag} is not valid {encoding.upper()}") from None


def decode_record(data: bytes, encoding: str | None = None) -> Record:
    """Parse one record. `encoding` is used, in the place of MARC-8, if the record is not UTF-8.

    Raises a ValueError that says what is wrong with a broken record.
    """
    if not data.endswith(_TERMINATOR):
        raise ValueError("it is cut short")
    if not _LEADER.match(data):
        raise ValueError("its leader is damaged")
    if int(data[:5]) != len(data):
        raise ValueError(f"it has {len(data):,} bytes, and its leader says {int(data[:5]):,}")
    base, encoding = int(data[12:17]), _encoding_of(data, encoding)
    directory = _DIRECTORY_ENTRY.findall(data[_LEADER_BYTES:base])
    fields = [
        (tag, data[base + int(start) : base + int(start) + int(size)]) for tag, size, start in directory
    ]
    terminated = [content + b"\x1e" for content in data[base:].split(b"\x1e")[:-1]]
    if sorted(content for _, content in fields) != sorted(terminated):
        raise ValueError("its directory does not fit its fields")
    record = Record(fields=[_decode_field(tag.decode(), content[:-1], encoding) for tag, content in fields])
    record.leader = Leader(f"{data[:9].decode()}a{data[10:_LEADER_BYTES].decode()}")
    return record


def control_number(data: bytes) -> str:
    """Return a broken record's 001 if that is still its first field, or else an empty text."""
    found = re.match(rb"(?s).{24}001[^\x1e]*\x1e([ -~]{1,40})\x1e", data)
    return found[1].decode().strip() if found else ""


def encode_record(record: Record) -> bytes:
    """Serialise a record in UTF-8. Raises ValueError if ISO 2709 cannot hold it unchanged."""
    # pymarc would write lengths that overflow their digits.
    for field in record.fields:
        if len(field.as_marc("utf-8")) > MAX_FIELD_BYTES:
            raise ValueError(f"its field {field.tag} would pass ISO 2709's {MAX_FIELD_BYTES:,} bytes")
    if len(data := record.as_marc()) > MAX_RECORD_BYTES:
        raise ValueError(f"it would pass ISO 2709's {MAX_RECORD_BYTES:,} bytes")
    # XML and JSON can hold tags and characters that this form cannot.
    for field, read_back in zip(record.fields, decode_record(data).fields, strict=True):
        if field.subfields != read_back.subfields or _TERMINATOR in field.as_marc("utf-8"):
            raise ValueError(f"its field {field.tag} holds a character that ISO 2709 reserves")
    return data
