"""The forms that a file of MARC records takes. Every file of documents is tried, so this imports little."""

import codecs
import re
from typing import Literal

from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary

Form = Literal["iso2709", "xml", "json", "json_lines"]
NAMESPACE = "http://www.loc.gov/MARC21/slim"
_HEAD = 1 << 17  # more than any record of ISO 2709
_ENDINGS: dict[Form, str] = {"iso2709": "mrc|marc|dat|iso", "xml": "xml|marcxml", "json": "json"}


def head_of(path: StrPath) -> bytes:
    with open_binary(path) as stream:
        return stream.read(_HEAD).removeprefix(codecs.BOM_UTF8).lstrip()


def is_marc(head: bytes) -> bool:
    if head.startswith(b"<"):
        signs = rb"<(\w+:)?(leader|controlfield|datafield)\b|" + NAMESPACE.encode()
        return b"<mediawiki" not in head and bool(re.search(signs, head))
    if head.startswith((b"[", b"{")):
        opening = rb'[\s\[]*\{\s*("\w+"\s*:\s*("[^"]*"|null)\s*,\s*)*"fields"\s*:\s*\[\s*\{\s*"\w{3}"'
        return b'"subfields"' in head and bool(re.match(opening, head))
    return bool(re.search(rb"\d{24}\x1e", head))


def form_of(path: StrPath) -> Form:
    """Of a file that holds MARC, by its content."""
    head = head_of(path)
    if head.startswith(b"{"):
        line = head.partition(b"\n")[0].rstrip()
        return "json_lines" if line.endswith(b"}") and not re.search(rb"\}\s*\{", line) else "json"
    return "xml" if head.startswith(b"<") else "json" if head.startswith(b"[") else "iso2709"


def form_named(path: StrPath) -> Form | None:
    """Of a file to write, by its ending."""
    for form, endings in _ENDINGS.items():
        if re.search(rf"\.({endings})(\.(gz|bz2|xz|zst))?$", str(path), re.IGNORECASE):
            return form
    return None


def ending_of(form: Form) -> str:
    return _ENDINGS.get(form, "json").partition("|")[0]
