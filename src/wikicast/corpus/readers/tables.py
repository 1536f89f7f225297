"""Read JSON Lines, CSV, TSV, workbooks and Parquet, with an object or a row for each document."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.exports import ZOTERO_AUTOMATIC_TAGS, ZOTERO_TAGS, ExportedCells
from wikicast.corpus.readers.fields import METADATA, check_fields, choose_fields, field_problems
from wikicast.corpus.readers.records import documents_of
from wikicast.corpus.readers.source import DocumentSource
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.json_records import JsonRecord, json_records
from wikicast.io.table_rows import Columns, plain_name, refuse_repeats
from wikicast.io.tables import read_table

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class _DocumentColumns(Columns):
    """The columns of a table of documents, under the file's own names. Text and labels may span several."""

    source: DocumentSource = field(kw_only=True)
    skipped: Counter[str] = field(default_factory=Counter, kw_only=True)

    def starts_with_text(self, header: Sequence[str]) -> bool:
        return header[0] in choose_fields(self.source, header).text

    def note_skipped(self, reason: str, rows: int = 1) -> None:
        self.skipped[reason] += rows

    def find(self, header: Sequence[str]) -> dict[str, int]:
        names = choose_fields(self.source, header).names()
        return {name: header.index(name) for name in [*names, "scores"] if name in header}

    def missing(self, header: Sequence[str]) -> list[str]:
        return field_problems(self.source, header)

    def checked(self, path: StrPath, header: Sequence[str]) -> dict[str, int]:
        check_fields(self.source, header)
        refuse_repeats(path, header, self.find(header))
        return self.find(header)


def _labels_of_tags_csv(labels: object, scores: object) -> list[str] | None:
    """Split a cell of wikicast's own tags.csv, which is recognised by having a score for each label."""
    if not (isinstance(labels, str) and isinstance(scores, str) and re.fullmatch(r"[\d.;]+", scores)):
        return None
    return labels.split(";") if labels.count(";") == scores.count(";") and labels[:2] != '["' else None


def _rows(source: DocumentSource) -> Iterator[JsonRecord]:
    columns = _DocumentColumns({}, source=source)
    for rows in read_table(source.path, columns, batch_rows=_BATCH_ROWS, encoding=source.settings.encoding):
        fields = choose_fields(source, list(rows.titles))
        exported = ExportedCells(fields.text, fields.labels, source.settings.label_separator)
        for number, record in zip(rows.numbers, rows.table.to_pylist(), strict=True):
            if rows.unit == "line":
                # In delimited text, spaces around a cell are only padding.
                record |= {name: record[name].strip() for name in fields.id if isinstance(record[name], str)}
            if tags := _labels_of_tags_csv(record.get("labels"), record.get("scores")):
                record["labels"] = tags
            exported.split(record)
            yield JsonRecord(number, rows.unit, record)
    # A table may be read several times over, and each pass finds the same rows to skip.
    source.skipped |= columns.skipped


def read_table_documents(source: DocumentSource) -> Iterator[Document]:
    """Read each row of a delimited file, a workbook or a Parquet file as a document."""
    has_labels = False
    for document in documents_of(source, partial(_rows, source)):
        has_labels |= bool(document.labels)
        yield document
    is_zotero = source.label_columns == [ZOTERO_TAGS] and not source.settings.label_columns
    if is_zotero and source.labels == "required" and not (has_labels or source.known_labels):
        raise WikicastError(
            f"{source.path}: no item has '{ZOTERO_TAGS}'; to learn the tags that Zotero imported, "
            f"set label_columns to '{ZOTERO_AUTOMATIC_TAGS}'"
        )


def _objects(source: DocumentSource) -> Iterator[JsonRecord]:
    """Yield the JSON objects, with the parts of inner objects as fields such as `metadata.title`."""
    settings = source.settings
    columns = (
        settings.id_column or "",
        *settings.text_columns,
        *settings.label_columns,
        *settings.flag_columns,
    )
    outer = {METADATA, *(name.partition(".")[0] for name in columns if "." in name)}
    for record in json_records(source.path, settings.encoding):
        for name in sorted(outer):
            if isinstance(inner := record.fields.get(name), dict):
                record.fields.update({f"{name}.{key}": value for key, value in inner.items()})
        yield record


def read_jsonl(source: DocumentSource) -> Iterator[Document]:
    """Read each object of JSON Lines, or of one JSON list, as a document."""
    records = partial(_objects, source)
    # A record that lacks its labels must not pass off another field, such as "category", for them.
    if source.labels == "required" and any("labels" in map(plain_name, own.fields) for own in records()):
        source.label_columns = ["labels"]
    return documents_of(source, records)
