"""Normalise a label, and parse the ways in which programs write a list of labels into one cell."""

import ast
import html
import json
import re
from contextlib import suppress
from html.entities import name2codepoint
from typing import Any

from wikicast.corpus.readers.separators import split_labels
from wikicast.io.unicode import normalize

YES = frozenset({"1", "1.0", "true", "yes", "y", "t", "x"})
NO = frozenset({"", "0", "0.0", "false", "no", "n", "f"})
_URI = re.compile(r"<?(https?://[^\s<>]+)>?|<([a-z]+:[^\s<>]+)>")
_ENTITY = re.compile(rf"&(#\d{{1,7}}|#[xX][\da-fA-F]{{1,6}}|apos|{'|'.join(name2codepoint)});")
_NAME_KEYS = ("uri", "id", "label", "name")
_QUOTED = r"""u?(?:'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)")"""
# Python, NumPy, which leaves out the commas, and R.
_QUOTED_LIST = re.compile(
    rf"(?:[\[{{]|c?\()(?>(?:{_QUOTED}|[\s,])*)[\]}})]|(?:set\(|character\(0)\)", re.DOTALL
)
_BARE_LIST = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}|c?\([^()]*\)")
_ANGLED_LIST = re.compile(r"(?>(?:<[^<>]++>[\s,;|]*+)+)")


def cell_to_text(value: Any) -> str:
    """Convert a cell to text. A whole number gets no decimal point, whichever type stored it."""
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # A JSON escape can hold half an emoji, which is no valid character. Exports pad with NULs.
    return str(value).encode(errors="replace").decode().replace("\0", "")


def unescaped(text: str) -> str:
    """Decode complete HTML entities only: html.unescape alone would find one in `R&notes`."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def clean_label(value: Any) -> str:
    """Normalise a label: NFC, single spaces, entities decoded, and no angle brackets around a URI."""
    if isinstance(value, dict):
        value = next((value[key] for key in _NAME_KEYS if key in value), value)
    if isinstance(value, dict | list | tuple):
        raise ValueError(f"{str(value)[:60]} is not a label; give a list of names or numbers")
    label = " ".join(normalize("NFC", unescaped(cell_to_text(value))).split())
    return uri[1] or uri[2] if (uri := _URI.fullmatch(label)) else label


def _items_of_object(cell: dict[str, Any]) -> list[Any]:
    """Unpack an object that wraps one list (Label Studio), has a flag for each label, or is one label."""
    lists = [value for value in cell.values() if isinstance(value, list)]
    if len(lists) == len(cell) == 1:
        return lists[0]
    flags = {key: cell_to_text(value).lower() for key, value in cell.items()}
    if cell.keys().isdisjoint(_NAME_KEYS) and set(flags.values()) <= YES | NO:
        return [key for key, flag in flags.items() if flag in YES]
    return [cell]


def parse_list_cell(cell: Any) -> list[Any] | None:
    """Return the items of a cell that is plainly a list, an object or URIs, and None for other text."""
    if isinstance(cell, dict):
        return _items_of_object(cell)
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, list | tuple) else [cell]
    text = cell.strip()
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return parse_list_cell(json.loads(text, parse_float=lambda number: number.removesuffix(".0")))
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if _QUOTED_LIST.fullmatch(text):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, text)]
        if re.match(r"(\[\{|\{|\[)'", text) and isinstance(written := ast.literal_eval(text), list | dict):
            return parse_list_cell(written)
    words = text.split()
    return words if all(_URI.fullmatch(word) and not re.search("[;|,]", word) for word in words) else None


def bracketed_items(cell: str) -> list[str] | None:
    """Return the items of `[a, b]`, `{a,"b c"}` or `<a><b>`, and None for any other cell."""
    if _ANGLED_LIST.fullmatch(cell):
        return re.findall("<([^<>]+)>", cell)
    if not _BARE_LIST.fullmatch(cell):
        return None
    inside = " ".join(cell.removeprefix("c")[1:-1].split())
    if re.fullmatch(r"[\d.,\s]*", inside):
        return [number.removesuffix(".") for number in re.findall(r"[\d.]+", inside)]
    mark = next((mark for mark in ";|" if mark in inside and "," not in inside and '"' not in inside), ",")
    return [item for item in split_labels(inside, mark) if item not in ("NULL", "None", "nan")]
