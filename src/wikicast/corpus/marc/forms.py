"""Recognise MARC files and their serialisation. Every corpus is tested here, so this imports little."""

import json
import re
from collections.abc import Collection
from typing import Literal

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary

MarcForm = Literal["iso2709", "xml", "json", "json_lines"]
NAMESPACE = "http://www.loc.gov/MARC21/slim"
MARC8 = "marc-8"
_HEAD_BYTES = 1 << 17  # more than any record of ISO 2709
_ENDINGS: dict[MarcForm, str] = {"iso2709": "mrc|marc|dat|iso", "xml": "xml|marcxml", "json": "json"}
_MARCEDIT_TEXT = re.compile(rb"=(LDR|000)  ")


def read_head(path: StrPath) -> bytes:
    """Read the start of a file as UTF-8, without a byte order mark or leading space."""
    with open_binary(path) as stream:
        head = stream.read(_HEAD_BYTES)
    return head.decode(json.detect_encoding(head), "replace").encode().lstrip()


def is_marc(head: bytes) -> bool:
    """Say whether a file that starts with `head` holds MARC records."""
    if head.startswith(b"<"):
        signs = rb"<(\w+:)?(leader|controlfield|datafield)\b|" + NAMESPACE.encode()
        return b"<mediawiki" not in head and bool(re.search(signs, head))
    if head.startswith((b"[", b"{")):
        opening = rb'[\s\[]*\{\s*("\w+"\s*:\s*("[^"]*"|null)\s*,\s*)*"fields"\s*:\s*\[\s*\{\s*"\w{3}"'
        return b'"subfields"' in head and bool(re.match(opening, head))
    return bool(_MARCEDIT_TEXT.match(head) or re.search(rb"\d{24}\x1e", head))


def is_unimarc(tags: Collection[str]) -> bool:
    """Say whether a record with these tags is UNIMARC, whose title is in 200. MARC 21 has no such field."""
    return "200" in tags and "245" not in tags


def detect_form(path: StrPath) -> MarcForm:
    """Find the serialisation of a MARC file from its content."""
    head = read_head(path)
    if _MARCEDIT_TEXT.match(head):
        raise WikicastError(
            f"{path}: this is MarcEdit's text form (.mrk); compile it to a .mrc file with its MarcMaker"
        )
    if head.startswith(b"{"):
        line = head.partition(b"\n")[0].rstrip()
        return "json_lines" if line.endswith(b"}") and not re.search(rb"\}\s*\{", line) else "json"
    return "xml" if head.startswith(b"<") else "json" if head.startswith(b"[") else "iso2709"


def form_for_ending(path: StrPath) -> MarcForm | None:
    """Find the serialisation that a file's ending asks for, or None if the ending is not MARC's."""
    for form, endings in _ENDINGS.items():
        if re.search(rf"\.({endings})(\.(gz|bz2|xz|zst))?$", str(path), re.IGNORECASE):
            return form
    return None


def ending_of(form: MarcForm) -> str:
    """Return the usual file ending of a serialisation, without the dot."""
    return _ENDINGS.get(form, "json").partition("|")[0]
