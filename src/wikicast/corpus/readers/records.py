"""Records with named fields, from JSON Lines or a table, as documents."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.fields import Fields, check_fields, choose_fields
from wikicast.corpus.readers.labels import as_list, clean_label, find_separator, plain, split_labels
from wikicast.corpus.readers.source import Source
from wikicast.errors import WikicastError
from wikicast.io.json_records import JsonRecord

YES = frozenset({"1", "1.0", "true", "yes", "y", "t", "x"})
NO = frozenset({"", "0", "0.0", "false", "no", "n", "f"})
# What spreadsheets, databases and pandas write in an empty cell.
_NOTHING = frozenset({"#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "-"})
_CHECKED_AFTER = 1000


def clean_text(parts: Iterable[Any]) -> str:
    flat = (item for part in parts for item in (part if isinstance(part, list) else [part]))
    text = "\n".join(filter(None, (plain(item).strip() for item in flat)))
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\xa0", " "))


def _text_cell(record: Mapping[str, Any], name: str) -> Any:
    cell = record[name]
    if isinstance(cell, dict):
        raise ValueError(f"'{name}' holds an object; give its text as a string, or a list of strings")
    return cell


class _Picker:
    """Picks a document out of each record."""

    def __init__(self, source: Source, records: Callable[[], Iterator[JsonRecord]]) -> None:
        self.source = source
        self.records = records
        self.fields: Callable[[tuple[str, ...]], Fields] = lru_cache(64)(partial(choose_fields, source))

    @cached_property
    def written_cells(self) -> Counter[str]:
        """The label cells of the whole file that are text, and not lists."""
        cells = (record[name] for *_, record in self.records() for name in self.fields(tuple(record)).labels)
        return Counter(cell.strip() for cell in cells if as_list(cell) is None)

    @cached_property
    def separator(self) -> str:
        source = self.source
        try:
            source.label_separator = source.settings.label_separator or find_separator(
                self.written_cells.elements(), source.label_separator
            )
        except ValueError as error:
            raise WikicastError(f"{source.path}: {error}") from None
        return source.label_separator

    @cached_property
    def na_is_a_label(self) -> bool:
        """R writes NA for an empty cell. Among codes such as EU it is a code."""
        words = {word for cell in self.written_cells if cell != "NA" for word in re.findall(r"\w+", cell)}
        return "NA" in words or all(len(word) <= 4 and word.isupper() for word in words)

    @cached_property
    def are_whole_numbers(self) -> bool:
        """pandas writes 12 as 12.0 in a column that has gaps."""
        return all(re.fullmatch(r"-?\d+\.0", cell) for cell in self.written_cells.keys() - _NOTHING)

    def items(self, cell: Any) -> list[Any]:
        if (items := as_list(cell)) is not None:
            return items
        if cell.strip() in _NOTHING or (cell.strip() == "NA" and not self.na_is_a_label):
            return []
        return [cell.strip()[:-2]] if self.are_whole_numbers else split_labels(cell, self.separator)

    def labels(self, record: Mapping[str, Any], fields: Fields) -> list[str] | None:
        cells = [record[name] for name in fields.labels if record[name] is not None]
        items = [item for cell in cells for item in self.items(cell)]
        for name, label in fields.flags.items():
            flag = plain(record[name]).strip().lower()
            if flag not in YES | NO:
                raise ValueError(f"'{name}' holds {flag[:40]!r}; a flag column holds 1 or 0")
            items += [label] * (flag in YES)
        return list(dict.fromkeys(filter(None, map(clean_label, items)))) if cells or fields.flags else None

    def document(self, record: Mapping[str, Any], number: int) -> Document:
        fields = self.fields(tuple(record))
        identifier = "".join(plain(record[name]) for name in fields.id)
        text = clean_text(_text_cell(record, name) for name in fields.text)
        return Document(identifier or str(number), text, labels=self.labels(record, fields))


def documents_of(source: Source, records: Callable[[], Iterator[JsonRecord]]) -> Iterator[Document]:
    """`records` starts from the top on each call: the label separator is found over the whole file."""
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
        fields = picker.fields(tuple(names))
        source.text_columns, source.label_columns = fields.text, fields.labels
