"""Infer how a file writes the label cells that are plain text, from all of them together."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from wikicast.corpus.readers.labels import bracketed_items, parse_list_cell, unescaped
from wikicast.corpus.readers.separators import NO_SEPARATOR, UnclearSeparator, find_separators, split_labels
from wikicast.corpus.readers.source import DocumentSource

# What spreadsheets, databases and pandas write in an empty cell.
_MISSING_VALUES = frozenset({"#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "-"})
# pandas writes 12 as 12.0 in a column that has gaps.
is_whole_number = re.compile(r"-?\d+\.0").fullmatch


def vector_width(items: list[str]) -> int:
    """Return how many flags or probabilities a cell holds, or 0 if it holds labels."""
    if len(items) == 1:
        return len(items[0]) if re.fullmatch("[01]{4,}", items[0]) else 0
    return len(items) * all(re.fullmatch(r"(?i)0(\.\d*)?|1(\.0*)?|true|false", item) for item in items)


def _normalise_cell(cell: str) -> str:
    return "\n".join(unescaped(cell).strip().splitlines())


def _empty_cells(cells: Iterable[str]) -> frozenset[str]:
    """Return the spellings of an empty cell. R writes NA for one, but among codes such as EU it is a code."""
    words = {word for cell in cells if cell != "NA" for word in re.findall(r"\w+", cell)}
    is_code = "NA" in words or all(len(word) <= 4 and word.isupper() for word in words)
    return _MISSING_VALUES if is_code else _MISSING_VALUES | {"NA"}


def _unwrap_lists(cells: Counter[str], certain_lists: int) -> dict[str, list[str]]:
    """Map each cell that is a list in brackets, or a whole number such as 12.0, to its items."""
    if all(map(is_whole_number, cells)):
        return {cell: [cell[:-2]] for cell in cells}
    lists = {cell: items for cell in cells if (items := bracketed_items(cell)) is not None}
    if certain_lists + 2 * sum(cells[cell] for cell in lists) >= cells.total():
        return lists
    # Among plain cells, [Draft] and (none, yet) are names.
    return {cell: items for cell, items in lists.items() if len(items) != 1 and cell[0] != "("}


class LabelSyntax:
    """The labels in each plain-text label cell of one file."""

    def __init__(self, source: DocumentSource, cells: Iterable[tuple[str, Any]]) -> None:
        """Split all the file's `cells`, each given with its place, and record the separator in `source`."""
        written, places = Counter[str](), dict[str, str]()
        known, certain_lists = set(source.known_labels), 0
        for place, cell in cells:
            if (items := parse_list_cell(cell)) is None:
                written[cell := _normalise_cell(cell)] += 1
                places.setdefault(cell, place)
            elif cell is not None:
                certain_lists += 1
                known.update(item for item in items if isinstance(item, str))
        self.items: dict[str, list[str]] = {cell: [] for cell in _empty_cells(written)}
        written = Counter({cell: count for cell, count in written.items() if cell not in self.items})
        lists = {
            cell: own for cell, own in _unwrap_lists(written, certain_lists).items() if cell not in known
        }
        # Where no brackets hold a comma, as in [a b], what separates inside them is yet to be found.
        are_split = any(len(items) > 1 for items in lists.values())
        self.items |= {cell: items for cell, items in lists.items() if are_split or not items}
        known.update(*self.items.values())
        texts = {cell: lists.get(cell, [cell])[0] for cell in written if cell not in self.items}

        counts = Counter(text for cell, text in texts.items() for _ in range(written[cell]))
        given = source.settings.label_separator
        try:
            marks = [given] if given else find_separators(counts, known, source.label_separator)
        except UnclearSeparator as unclear:
            place = next(places[cell] for cell, text in texts.items() if unclear.example in text)
            raise source.error_at(place, str(unclear)) from None
        marks = [mark for mark in marks if mark != NO_SEPARATOR]
        for cell, text in texts.items():
            self.items[cell] = [text] if text in known and not given else split_labels(text, marks)
        source.label_separator = next(iter(marks), NO_SEPARATOR)
        ways = [f"split at {' and '.join(map(repr, marks))}"] * bool(marks)
        ways += ["written as lists"] * bool(are_split or certain_lists)
        source.label_syntax = " or ".join(ways) or "one to a cell"

    def items_of(self, cell: str) -> list[str]:
        """Return the labels in one of the file's cells."""
        return self.items[_normalise_cell(cell)]
