"""Labels as people write them in a cell: a list, or names with some separator between them."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

NO_SEPARATOR = "none"
_URI = re.compile(r"<?(https?://[^\s<>]+)>?")
_NAME_KEYS = ("uri", "id", "label", "name")


def plain(value: Any) -> str:
    """A cell as text. A whole number has no decimal point, whichever type stored it."""
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # A JSON escape can hold half an emoji, which is no valid character.
    return str(value).encode(errors="replace").decode()


def clean_label(value: Any) -> str:
    if isinstance(value, dict):
        value = next((value[key] for key in _NAME_KEYS if key in value), value)
    if isinstance(value, dict | list | tuple):
        raise ValueError(f"{str(value)[:60]} is not a label; give a list of names or numbers")
    label = " ".join(unicodedata.normalize("NFC", plain(value)).split())
    return uri[1] if (uri := _URI.fullmatch(label)) else label


def as_list(cell: Any) -> list[Any] | None:
    """The items of a cell that is a list, or spells one as JSON, Python or NumPy do; None for other text."""
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, list | tuple) else [cell]
    text = cell.strip()
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_float=str)
        # NumPy leaves out the commas, and Python would then join the names into one.
        quoted = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", text)
        with suppress(ValueError, SyntaxError):
            if quoted:
                return [ast.literal_eval(item) for item in quoted]
        return re.split(r"[,\s]" if re.fullmatch(r"[\d.,\s]*", text[1:-1]) else ",", text[1:-1])
    words = text.split()
    uris = all(_URI.fullmatch(word) and not re.search("[;|,]", word) for word in words)
    return words if uris else None


def split_labels(cell: str, separator: str) -> list[str]:
    lines = cell.splitlines()
    return lines if separator == NO_SEPARATOR else [part for line in lines for part in line.split(separator)]


def _share_seen_alone(cells: Counter[str], separator: str, *, or_moved: bool) -> float:
    """How many of the parts between separators also fill a cell alone, or change places in their lists."""
    lists = [([part.strip() for part in cell.split(separator)], count) for cell, count in cells.items()]
    lists = [([part for part in parts if part], count) for parts, count in lists]
    known = {parts[0] for parts, _ in lists if len(parts) == 1}
    if or_moved:
        firsts = {part for parts, _ in lists for part in parts[:1]}
        known |= firsts & {part for parts, _ in lists for part in parts[1:]}
    joined = [(part, count) for parts, count in lists if len(parts) > 1 for part in parts]
    total = sum(count for _, count in joined)
    return sum(count for part, count in joined if part in known) / total if total else 1


def find_separator(label_cells: Iterable[str], trained: str | None = None) -> str:
    """What stands between labels.

    Commas and spaces occur inside names too, so they need evidence, or to be the `trained` file's separator.
    """
    cells = Counter(line.strip() for cell in label_cells for line in cell.splitlines())
    example = {mark: next((cell for cell in cells if mark in cell), None) for mark in "\t;|, "}
    marks = [mark for mark in "\t;|" if example[mark]]
    if trained and (trained in marks or not marks):
        return trained
    if len(marks) > 1:
        raise ValueError(
            f"labels hold both {marks[0]!r} and {marks[1]!r}, as in {example[marks[1]]!r}; "
            "set label_separator to the one between labels"
        )
    if marks:
        return marks[0]
    if example[","]:
        unlike_prose = not any(re.search(r",\s|\d,\d", cell) for cell in cells)
        if unlike_prose or _share_seen_alone(cells, ",", or_moved=True) >= 0.5:
            return ","
        raise ValueError(
            f"{example[',']!r} could be one label or several; set label_separator to ',' or to {NO_SEPARATOR}"
        )
    if example[" "] and _share_seen_alone(cells, " ", or_moved=False) >= 0.75:
        return " "
    return NO_SEPARATOR
