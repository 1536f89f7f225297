"""How a file writes the label cells that are plain text, by the evidence of all its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from wikicast.corpus.readers.labels import bracketed_items, certain_items, unescaped
from wikicast.corpus.readers.separators import NO_SEPARATOR, UnclearSeparator, find_separators, split_labels
from wikicast.corpus.readers.source import DocumentSource

# What spreadsheets, databases and pandas write in an empty cell.
_NOTHING = frozenset({"#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "-"})
# pandas writes 12 as 12.0 in a column that has gaps.
is_whole_number = re.compile(r"-?\d+\.0").fullmatch


def vector_width(items: list[str]) -> int:
    """How many flags or chances a cell holds, if it holds those and not labels; else 0."""
    if len(items) == 1:
        return len(items[0]) if re.fullmatch("[01]{4,}", items[0]) else 0
    return len(items) * all(re.fullmatch(r"(?i)0(\.\d*)?|1(\.0*)?|true|false", item) for item in items)


def _tidy(cell: str) -> str:
    return "\n".join(unescaped(cell).strip().splitlines())


def _empty_cells(cells: Iterable[str]) -> frozenset[str]:
    """R writes NA for an empty cell. Among codes such as EU it is a code."""
    words = {word for cell in cells if cell != "NA" for word in re.findall(r"\w+", cell)}
    is_code = "NA" in words or all(len(word) <= 4 and word.isupper() for word in words)
    return _NOTHING if is_code else _NOTHING | {"NA"}


def _unwrapped(cells: Counter[str], certain_lists: int) -> dict[str, list[str]]:
    """The items of the cells that are lists in brackets, or whole numbers with a decimal point."""
    if all(map(is_whole_number, cells)):
        return {cell: [cell[:-2]] for cell in cells}
    lists = {cell: items for cell in cells if (items := bracketed_items(cell)) is not None}
    if certain_lists + 2 * sum(cells[cell] for cell in lists) >= cells.total():
        return lists
    # Among plain cells, [Draft] and (none, yet) are names.
    return {cell: items for cell, items in lists.items() if len(items) != 1 and cell[0] != "("}


class LabelSyntax:
    def __init__(self, source: DocumentSource, cells: Iterable[tuple[str, Any]]) -> None:
        """`cells` are all the file's label cells, each with its place. `source` is told what is found."""
        written, places = Counter[str](), dict[str, str]()
        known, certain_lists = set(source.known_labels), 0
        for place, cell in cells:
            if (items := certain_items(cell)) is None:
                written[cell := _tidy(cell)] += 1
                places.setdefault(cell, place)
            elif cell is not None:
                certain_lists += 1
                known.update(item for item in items if isinstance(item, str))
        self.items: dict[str, list[str]] = {cell: [] for cell in _empty_cells(written)}
        written = Counter({cell: count for cell, count in written.items() if cell not in self.items})
        lists = {cell: own for cell, own in _unwrapped(written, certain_lists).items() if cell not in known}
        # Where no brackets hold a comma, as in [a b], what separates inside them is yet to be found.
        are_split = any(len(items) > 1 for items in lists.values())
        self.items |= {cell: items for cell, items in lists.items() if are_split or not items}
        known.update(*self.items.values())
        texts = {cell: lists.get(cell, [cell])[0] for cell in written if cell not in self.items}

        counts = Counter(text for cell, text in texts.items() for _ in range(written[cell]))
        given = source.settings.label_separator
        try:
            marks = [given] if given else find_separators(counts, known, source.label_separator)
        except UnclearSeparator as doubt:
            place = next(places[cell] for cell, text in texts.items() if doubt.example in text)
            raise source.fault(place, str(doubt)) from None
        marks = [mark for mark in marks if mark != NO_SEPARATOR]
        for cell, text in texts.items():
            self.items[cell] = [text] if text in known and not given else split_labels(text, marks)
        source.label_separator = next(iter(marks), NO_SEPARATOR)
        ways = [f"split at {' and '.join(map(repr, marks))}"] * bool(marks)
        ways += ["written as lists"] * bool(are_split or certain_lists)
        source.label_syntax = " or ".join(ways) or "one to a cell"

    def items_of(self, cell: str) -> list[str]:
        return self.items[_tidy(cell)]
