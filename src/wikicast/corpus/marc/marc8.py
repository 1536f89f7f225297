"""Decode MARC-8, the character encoding of MARC 21 records before Unicode.

It follows part 2 of the Library of Congress's "MARC 21 Specifications for Record Structure, Character Sets,
and Exchange Media". The code tables are pymarc's. Its decoder is not used, because it drops or misreads
characters without an error.
"""

import re
import unicodedata
from typing import NamedTuple

from pymarc.marc8_mapping import CODESETS, ODD_MAP

from wikicast.io.unicode import normalize

_ASCII, _ANSEL, _EAST_ASIAN = b"B", b"E", b"1"
_ESCAPE = re.compile(rb"\x1b(?:(?P<short>[bgps])|(?:\$?(?:[(,]|(?P<upper>[)-]))|\$)!?(?P<final>[0-~]))")
# The lossless conversion from Unicode writes each character that MARC-8 lacks as a reference.
_REFERENCE = re.compile(rb"&#[xX]([0-9A-Fa-f]{1,6});")
# The marks around a leading article, and the two joiners. No escape sequence changes them.
_CONTROLS = {0x88: "\x98", 0x89: "\x9c", 0x8D: "\u200d", 0x8E: "\u200c"}
# MARC-8 has two halves for a mark over two letters. Unicode prefers one mark, after the first letter.
_DOUBLE_MARKS = re.compile("\ufe20([^\ufe20\ufe21]{1,4})\ufe21|\ufe22([^\ufe22\ufe23]{1,4})\ufe23")
# pymarc has placeholders for these East Asian characters, which Unicode has since gained.
_ADDED_TO_UNICODE = {
    0x217559: 0x212C4,
    0x222A34: 0x2251B,
    0x223339: 0x22C4D,
    0x6F7625: 0x318D,
    0x6F773C: 0xC717,
}
_SEVEN_BITS = 0x7F7F7F


class _Character(NamedTuple):
    text: str
    is_accent: bool = False


def _character_sets() -> dict[bytes, dict[int, _Character]]:
    """Index each set by 7-bit codes, since it may be placed in either half of the byte range."""
    sets = {
        bytes([final]): {
            code & _SEVEN_BITS: _Character(chr(point), bool(is_accent))
            for code, (point, is_accent) in table.items()
        }
        for final, table in CODESETS.items()
    }
    sets[_EAST_ASIAN] |= {
        code: _Character(chr(point)) for code, point in (ODD_MAP | _ADDED_TO_UNICODE).items()
    }
    return sets


_SETS = _character_sets()


def _referenced(data: bytes, position: int) -> tuple[_Character, int] | None:
    """Read a reference such as &#x2019;. One that names no printable character is ordinary text."""
    if (found := _REFERENCE.match(data, position)) and (point := int(found[1], 16)) <= 0x10FFFF:
        is_valid = point >= 0x20 and not 0xD800 <= point <= 0xDFFF and point not in (0xFFFE, 0xFFFF)
        return (_Character(chr(point)), found.end()) if is_valid else None
    return None


def _character_at(data: bytes, position: int, lower: bytes, upper: bytes) -> tuple[_Character, int]:
    """Read one character in the working sets G0 (`lower`) and G1 (`upper`), and return where it ends."""
    byte = data[position]
    if byte <= 0x20 or byte == 0x7F or byte in _CONTROLS:
        return _Character(_CONTROLS.get(byte, chr(byte))), position + 1
    if lower == _ASCII and (referenced := _referenced(data, position)):
        return referenced
    name = upper if byte > 0x7F else lower
    end = position + (3 if name == _EAST_ASIAN else 1)
    character = _SETS[name].get(int.from_bytes(data[position:end]) & _SEVEN_BITS)
    if character is None or 0x80 <= byte <= 0xA0:
        raise UnicodeError(f"no character has the code {data[position:end].hex()}")
    return character, end


def _joined_halves(found: re.Match[str]) -> str:
    return f"\u0361{found[1]}" if found[1] else f"\u0360{found[2]}"


def decode_marc8(data: bytes) -> str:
    """Decode one subfield or control field to composed Unicode (NFC).

    Raises UnicodeError for an unknown character or escape sequence, and for an accent at the very end.
    """
    if data.isascii() and b"\x1b" not in data and b"&#" not in data:
        return data.decode()
    lower, upper, position = _ASCII, _ANSEL, 0
    text: list[str] = []
    accents: list[str] = []  # MARC-8 writes them before their letter, and Unicode after it
    while position < len(data):
        if data[position] == 0x1B:
            escape = _ESCAPE.match(data, position)
            name = (escape["final"] or escape["short"].replace(b"s", _ASCII)) if escape else b""
            if not escape or name not in _SETS:
                raise UnicodeError("an escape sequence names no character set")
            lower, upper = (lower, name) if escape["upper"] else (name, upper)
            position = escape.end()
            continue
        character, position = _character_at(data, position, lower, upper)
        if character.is_accent:
            accents.append(character.text)
        else:
            text += [character.text, *accents]
            accents.clear()
    if accents:
        raise UnicodeError("an accent has no letter after it")
    return normalize("NFC", _DOUBLE_MARKS.sub(_joined_halves, "".join(text)))


def is_plausible_marc8(word: bytes) -> bool:
    """Say whether a word is valid MARC-8 and each of its accents forms a letter that Unicode has.

    Most accented letters of Latin-1 are accents in MARC-8, where they land on whatever follows them.
    """
    try:
        text = decode_marc8(word)
    except UnicodeError:
        return False
    return all(not unicodedata.combining(letter) or letter in "\u0360\u0361" for letter in text)
