"""Records with named fields, from JSON Lines or a table, as documents."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.fields import Fields, check_fields, choose_fields
from wikicast.corpus.readers.labels import (
    NO,
    YES,
    bracketed_items,
    certain_items,
    clean_label,
    plain,
    unescaped,
)
from wikicast.corpus.readers.separators import NO_SEPARATOR, UnclearSeparator, find_separators, split_labels
from wikicast.corpus.readers.source import Source
from wikicast.errors import WikicastError
from wikicast.io.json_records import JsonRecord

# What spreadsheets, databases and pandas write in an empty cell.
_NOTHING = frozenset({"#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "-"})
# pandas writes 12 as 12.0 in a column that has gaps.
_WHOLE_NUMBER = re.compile(r"-?\d+\.0").fullmatch
_BITS = {"1.0": "1", "0.0": "0", "true": "1", "false": "0"}
_CHECKED_AFTER = 1000

Records = Callable[[], Iterator[JsonRecord]]


def clean_text(parts: Iterable[Any]) -> str:
    flat = (item for part in parts for item in (part if isinstance(part, list) else [part]))
    text = "\n".join(filter(None, (plain(item).strip() for item in flat)))
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\xa0", " "))


def _text_cell(record: Mapping[str, Any], name: str) -> Any:
    cell = record[name]
    if isinstance(cell, dict):
        raise ValueError(f"'{name}' holds an object; name its part in text_columns, as '{name}.PART'")
    return cell


def _tidy(cell: str) -> str:
    return "\n".join(unescaped(cell).splitlines())


class _LabelSyntax:
    """How a file writes the label cells that are plain text, by the evidence of all its cells."""

    def __init__(self, source: Source, cells: Iterable[tuple[str, Any]]) -> None:
        self.source = source
        counts, places, known = Counter[str](), dict[str, str](), set(source.known_labels)
        lists = 0
        for place, cell in cells:
            if (items := certain_items(cell)) is None:
                counts[cell.strip()] += 1
                places.setdefault(_tidy(cell), place)
            elif cell is not None:
                lists += 1
                known.update(item for item in items if isinstance(item, str))
        words = {word for cell in counts if cell != "NA" for word in re.findall(r"\w+", cell)}
        # R writes NA for an empty cell. Among codes such as EU it is a code.
        is_code = "NA" in words or all(len(word) <= 4 and word.isupper() for word in words)
        self.items: dict[str, list[str]] = {cell: [] for cell in [*_NOTHING, *["NA"] * (not is_code)]}
        written = counts.keys() - self.items.keys()

        bracketed = {cell: items for cell in written if (items := bracketed_items(cell)) is not None}
        given = source.settings.label_separator
        if 2 * (lists + sum(counts[cell] for cell in bracketed)) >= lists + sum(
            counts[cell] for cell in written
        ):
            self.items |= {cell: items for cell, items in bracketed.items() if cell not in known}
        if all(map(_WHOLE_NUMBER, written)):
            self.items |= {cell: [cell[:-2]] for cell in written}
        known.update(*self.items.values())

        rest = Counter({_tidy(cell): count for cell, count in counts.items() if cell not in self.items})
        try:
            self.marks = [given] if given else find_separators(rest, known, source.label_separator)
        except UnclearSeparator as doubt:
            place = next(place for cell, place in places.items() if doubt.example in cell)
            raise source.fault(place, str(doubt)) from None
        self.marks = [mark for mark in self.marks if mark != NO_SEPARATOR]
        self.whole = set() if given else known
        source.label_separator = next(iter(self.marks), NO_SEPARATOR)
        if self.marks:
            source.label_syntax = f"split at {' and '.join(map(repr, self.marks))}"
        else:
            source.label_syntax = (
                "listed in brackets" if any(self.items.values()) and bracketed else "one a cell"
            )

    def items_of(self, cell: str) -> list[str]:
        if (items := self.items.get(cell := cell.strip())) is None:
            items = self.items[cell] = [cell] if cell in self.whole else split_labels(_tidy(cell), self.marks)
        return items


class _Picker:
    """Picks a document out of each record."""

    def __init__(self, source: Source, records: Records) -> None:
        self.source = source
        self.records = records
        self.fields: Callable[[tuple[str, ...]], Fields] = lru_cache(64)(partial(choose_fields, source))
        self.bit_counts: set[int] = set()  # of each cell: its length if it is all 1s and 0s, else 0

    @cached_property
    def syntax(self) -> _LabelSyntax:
        cells = (
            (f"{unit} {number}", record[name])
            for number, unit, record in self.records()
            for name in self.fields(tuple(record)).labels
        )
        return _LabelSyntax(self.source, cells)

    @cached_property
    def ids_are_whole_numbers(self) -> bool:
        ids = (self.identifier(record.fields) for record in self.records())
        return all(map(_WHOLE_NUMBER, (own for own in ids if "." in own)))

    def identifier(self, record: Mapping[str, Any]) -> str:
        return "".join(plain(record[name]) for name in self.fields(tuple(record)).id)

    def items(self, cell: Any) -> list[str]:
        listed = certain_items(cell)
        items = list(map(clean_label, self.syntax.items_of(cell) if listed is None else listed))
        if items and 0 not in self.bit_counts:
            bits = "".join(_BITS.get(item.lower(), item) for item in items)
            self.bit_counts.add(0 if bits.strip("01") else len(bits))
        return items

    def labels(self, record: Mapping[str, Any], fields: Fields) -> list[str] | None:
        cells = [record[name] for name in fields.labels if record[name] is not None]
        items = [item for cell in cells for item in self.items(cell)]
        for name, label in fields.flags.items():
            flag = plain(record[name]).strip().lower()
            if flag not in YES | NO:
                raise ValueError(f"'{name}' holds {flag[:40]!r}; a flag column holds 1 or 0")
            items += [clean_label(label)] * (flag in YES)
        return list(dict.fromkeys(filter(None, items))) if cells or fields.flags else None

    def document(self, record: Mapping[str, Any], number: int) -> Document:
        fields, identifier = self.fields(tuple(record)), self.identifier(record)
        if _WHOLE_NUMBER(identifier) and self.ids_are_whole_numbers:
            identifier = identifier[:-2]
        text = clean_text(_text_cell(record, name) for name in fields.text)
        return Document(identifier or str(number), text, labels=self.labels(record, fields))

    def refuse_bit_vectors(self) -> None:
        is_given = self.source.settings.label_separator == NO_SEPARATOR and self.source.label_syntax
        if len(self.bit_counts) == 1 and (width := max(self.bit_counts)) > 2 and not is_given:
            raise WikicastError(
                f"{self.source.path}: each document's labels are a row of {width} 1s and 0s, which does not "
                "name them; write their names, or give each label a column and list those in flag_columns"
            )


def documents_of(source: Source, records: Records) -> Iterator[Document]:
    """`records` starts from the top on each call: the labels' syntax is found over the whole file."""
    picker = _Picker(source, records)
    names: dict[str, Any] = {}
    for number, (at, unit, record) in enumerate(records(), source.first_id):
        names.update(record)
        # A wrong column name should not take a whole file to come to light.
        if number == source.first_id + _CHECKED_AFTER and not picker.fields(tuple(names)).text:
            check_fields(source, list(names))
        try:
            yield picker.document(record, number)
        except ValueError as error:
            raise source.fault(f"{unit} {at}", str(error)) from None
    if names:
        check_fields(source, list(names))
        picker.refuse_bit_vectors()
        fields = picker.fields(tuple(names))
        source.text_columns, source.label_columns = fields.text, fields.labels
