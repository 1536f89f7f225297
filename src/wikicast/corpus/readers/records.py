"""Turn records with named fields, from JSON Lines or a table, into documents."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from wikicast.corpus.documents import Document
from wikicast.corpus.limits import MAX_LABEL_CELL_CHARACTERS, check_label_count, check_length, check_limits
from wikicast.corpus.readers.fields import DocumentFields, check_fields, choose_fields
from wikicast.corpus.readers.label_syntax import LabelSyntax, is_whole_number, vector_width
from wikicast.corpus.readers.labels import NO, YES, cell_to_text, clean_label, parse_list_cell
from wikicast.corpus.readers.separators import NO_SEPARATOR
from wikicast.corpus.readers.source import DocumentSource
from wikicast.errors import WikicastError
from wikicast.io.json_records import JsonRecord
from wikicast.io.unicode import normalize

_CHECKED_AFTER = 1000

Records = Callable[[], Iterator[JsonRecord]]


def clean_text(parts: Iterable[Any]) -> str:
    """Join a document's fields with line breaks, and normalise its Unicode to NFC."""
    flat = (item for part in parts for item in (part if isinstance(part, list) else [part]))
    text = "\n".join(filter(None, (cell_to_text(item).strip() for item in flat)))
    return normalize("NFC", text.replace("\r\n", "\n").replace("\xa0", " "))


def _text_cell(record: Mapping[str, Any], name: str) -> Any:
    cell = record[name]
    if isinstance(cell, dict):
        raise ValueError(f"'{name}' holds an object; name its part in text_columns, as '{name}.PART'")
    return cell


def _check_label_cell(cell: Any) -> None:
    """Refuse a huge cell before any time is spent on parsing it."""
    if isinstance(cell, str):
        check_length(cell, MAX_LABEL_CELL_CHARACTERS, "list of labels")
    elif isinstance(cell, list):
        check_label_count(len(cell))


class _DocumentBuilder:
    """Builds a document from each record of one file."""

    def __init__(self, source: DocumentSource, records: Records) -> None:
        self.source = source
        self.records = records
        self.fields: Callable[[tuple[str, ...]], DocumentFields] = lru_cache(64)(
            partial(choose_fields, source)
        )
        self.vector_widths: set[int] = set()

    @cached_property
    def syntax(self) -> LabelSyntax:
        return LabelSyntax(self.source, self.label_cells())

    def label_cells(self) -> Iterator[tuple[str, Any]]:
        """Yield every label cell of the file, with its place."""
        for number, unit, record in self.records():
            for name in self.fields(tuple(record)).labels:
                try:
                    _check_label_cell(record[name])
                except ValueError as error:
                    raise self.source.error_at(f"{unit} {number}", str(error)) from None
                yield f"{unit} {number}", record[name]

    @cached_property
    def ids_are_whole_numbers(self) -> bool:
        ids = (self.identifier(record.fields) for record in self.records())
        return all(map(is_whole_number, (own for own in ids if "." in own)))

    def identifier(self, record: Mapping[str, Any]) -> str:
        return "".join(cell_to_text(record[name]) for name in self.fields(tuple(record)).id)

    def items(self, cell: Any) -> list[str]:
        _check_label_cell(cell)
        listed = parse_list_cell(cell)
        items = list(map(clean_label, self.syntax.items_of(cell) if listed is None else listed))
        if items and 0 not in self.vector_widths:
            self.vector_widths.add(0 if items[0] in self.source.known_labels else vector_width(items))
        return items

    def labels(self, record: Mapping[str, Any], fields: DocumentFields) -> list[str] | None:
        cells = [record[name] for name in fields.labels if record[name] is not None]
        items = [item for cell in cells for item in self.items(cell)]
        for name, label in fields.flags.items():
            flag = cell_to_text(record[name]).strip().lower()
            if flag not in YES | NO:
                raise ValueError(f"'{name}' holds {flag[:40]!r}; a flag column holds 1 or 0")
            items += [clean_label(label)] * (flag in YES)
        return list(dict.fromkeys(filter(None, items))) if cells or fields.flags else None

    def document(self, record: Mapping[str, Any], number: int) -> Document:
        fields, identifier = self.fields(tuple(record)), self.identifier(record)
        if is_whole_number(identifier) and self.ids_are_whole_numbers:
            identifier = identifier[:-2]
        text = clean_text(_text_cell(record, name) for name in fields.text)
        labels = self.labels(record, fields)
        check_limits(identifier, labels)
        return Document(identifier or str(number), text, labels=labels)

    def refuse_vectors(self) -> None:
        """Refuse a file whose label cells are all indicator vectors, which do not name the labels."""
        is_given = self.source.settings.label_separator == NO_SEPARATOR and self.source.label_syntax
        if len(self.vector_widths) == 1 and (width := max(self.vector_widths)) and not is_given:
            raise WikicastError(
                f"{self.source.path}: each document's labels are a row of {width} 1s and 0s, which does not "
                "name them; write their names, or give each label a column and list those in flag_columns"
            )


def documents_of(source: DocumentSource, records: Records) -> Iterator[Document]:
    """Yield a document for each record, and record the fields that were used in `source`.

    `records` must start from the top on each call, because the label syntax is inferred from the whole file.
    """
    builder = _DocumentBuilder(source, records)
    names: dict[str, Any] = {}
    for number, (at, unit, record) in enumerate(records(), source.first_id):
        names.update(record)
        # A wrong column name should not take a whole file to come to light.
        if number == source.first_id + _CHECKED_AFTER and not builder.fields(tuple(names)).text:
            check_fields(source, list(names))
        try:
            yield builder.document(record, number)
        except ValueError as error:
            raise source.error_at(f"{unit} {at}", str(error)) from None
    if names:
        check_fields(source, list(names))
        builder.refuse_vectors()
        fields = builder.fields(tuple(names))
        source.text_columns, source.label_columns = fields.text, fields.labels
        source.has_id_column = bool(fields.id)
