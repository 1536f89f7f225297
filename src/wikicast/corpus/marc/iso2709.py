"""ISO 2709, the binary form of MARC.

pymarc's own reader gives up at a wrong length, and mends odd fields without a word. So records are cut out
here, and become its objects in a way that gives the same bytes back.
"""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from functools import partial
from typing import IO

from pymarc import Field, Indicators, Leader, MARC8ToUnicode, Record, Subfield

MOST_BYTES, MOST_FIELD_BYTES = 99_999, 9_999
_END = b"\x1d"
_PADDING = b"\xef\xbb\xbf \t\r\n\0\x1a"
_LEADER = re.compile(rb"(?=(\d{5})[ -~]{7}\d{5}[ -~]{7}\w{3}\d{9})")
_LEADER_BYTES = 24
# The marks around a leading article, and the joiners, which pymarc would drop.
_MARC8_CONTROLS = {b"\x88": "\x98", b"\x89": "\x9c", b"\x8d": "\u200d", b"\x8e": "\u200c"}


def _parted(piece: bytes) -> list[bytes]:
    """A record that has lost its end runs into the next, which is still whole."""
    whole = (
        found.start() for found in _LEADER.finditer(piece) if int(found[1]) == len(piece) - found.start()
    )
    start = next(whole, 0)
    return [piece[:start], piece[start:]] if start else [piece]


def pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """Each record's bytes. They are cut at its terminator, so a wrong length spoils no other record."""
    rest = b""
    for block in iter(partial(stream.read, 1 << 16), b""):
        *ended, rest = (rest + block).split(_END)
        for piece in filter(None, (piece.lstrip(_PADDING) for piece in ended)):
            yield from _parted(piece + _END)
        if len(rest) > 100 * MOST_BYTES:
            raise ValueError("no record ends within 10 MB")
    if rest.strip(_PADDING):
        yield rest.lstrip(_PADDING)


def _from_marc8(data: bytes) -> str:
    if data.isascii() and b"\x1b" not in data:
        return data.decode()
    converter, complaints = MARC8ToUnicode(), io.StringIO()
    # pymarc puts a space for a character that it does not know, and only prints that it did.
    with redirect_stderr(complaints), suppress(IndexError, TypeError):
        parts = re.split(rb"([\x88\x89\x8d\x8e])", data)
        text = "".join(_MARC8_CONTROLS.get(part) or converter.translate(part) for part in parts)
        if not complaints.getvalue():
            return text
    raise UnicodeError


def _encoding_of(piece: bytes, declared: str | None) -> str:
    """Many exports are UTF-8 under a leader that says MARC-8, whose accents are never valid as UTF-8."""
    if piece[9:10] == b"a":
        return "UTF-8"
    with suppress(UnicodeError):
        if not piece.decode().isascii():
            return "UTF-8"
    return declared or "MARC-8"


def _field(tag: str, data: bytes, encoding: str) -> Field:
    decode = _from_marc8 if encoding == "MARC-8" else partial(str, encoding=encoding)
    try:
        if tag.isdigit() and tag < "010":
            return Field(tag, data=decode(data))
        head, *parts = data.split(b"\x1f")
        subfields = [Subfield(part[:1].decode(), decode(part[1:])) for part in parts]
        return Field(tag, Indicators(decode(head)[:1], decode(head)[1:]), subfields)
    except UnicodeError:
        raise ValueError(f"field {tag} is not valid {encoding}") from None


def decoded(piece: bytes, encoding: str | None = None) -> Record:
    """`encoding` stands in for MARC-8. A ValueError says what is wrong with a broken record."""
    if not piece.endswith(_END):
        raise ValueError("it is cut short")
    if not _LEADER.match(piece):
        raise ValueError("its leader is damaged")
    if int(piece[:5]) != len(piece):
        raise ValueError(f"it has {len(piece):,} bytes, and its leader says {int(piece[:5]):,}")
    base, encoding = int(piece[12:17]), _encoding_of(piece, encoding)
    entries = re.findall(rb"(\w{3})(\d{4})(\d{5})", piece[_LEADER_BYTES:base])
    fields = [(tag, piece[base + int(start) :][: int(size)]) for tag, size, start in entries]
    if sorted(data for _, data in fields) != sorted(re.findall(rb"[^\x1e]*\x1e", piece[base:])):
        raise ValueError("its directory does not fit its fields")
    record = Record(fields=[_field(tag.decode(), data[:-1], encoding) for tag, data in fields])
    record.leader = Leader(f"{piece[:9].decode()}a{piece[10:_LEADER_BYTES].decode()}")
    return record


def control_number(piece: bytes) -> str:
    """Of a broken record, if 001 is still its first field."""
    found = re.match(rb"(?s).{24}001[^\x1e]*\x1e([ -~]{1,40})\x1e", piece)
    return found[1].decode().strip() if found else ""


def encoded(record: Record) -> bytes:
    """In UTF-8. pymarc would write lengths that overflow their digits."""
    for field in record.fields:
        if len(field.as_marc("utf-8")) > MOST_FIELD_BYTES:
            raise ValueError(f"its field {field.tag} would pass ISO 2709's {MOST_FIELD_BYTES:,} bytes")
    if len(piece := record.as_marc()) > MOST_BYTES:
        raise ValueError(f"it would pass ISO 2709's {MOST_BYTES:,} bytes")
    decoded(piece)  # XML and JSON can hold tags and characters that this form cannot
    return piece
