"""CSV, TSV, workbooks and Parquet: a row for each document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.fields import choose_fields, field_faults
from wikicast.corpus.readers.records import Record, check_fields, documents_of
from wikicast.corpus.readers.source import Source
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.table_rows import Columns
from wikicast.io.tables import read_table

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class _DocumentColumns(Columns):
    """Text and labels may each lie in several columns, which come under the file's own names."""

    source: Source = field(kw_only=True)

    def find(self, header: Sequence[str]) -> dict[str, int]:
        return {name: header.index(name) for name in choose_fields(self.source, header).names()}

    def missing(self, header: Sequence[str]) -> list[str]:
        return field_faults(self.source, header)

    def checked(self, path: StrPath, header: Sequence[str]) -> dict[str, int]:
        check_fields(self.source, header)
        found = self.find(header)
        for name in found:
            if header.count(name) > 1:
                raise WikicastError(f"{path}: two columns are called '{name}'; rename or remove one")
        return found


def _records(source: Source) -> Iterator[Record]:
    columns = _DocumentColumns({}, source=source)
    for rows in read_table(source.path, columns, batch_rows=_BATCH_ROWS):
        ids = choose_fields(source, list(rows.titles)).id
        for number, record in zip(rows.numbers, rows.table.to_pylist(), strict=True):
            if rows.unit == "line":
                # In delimited text, spaces around a cell are only padding.
                record |= {name: record[name].strip() for name in ids if isinstance(record[name], str)}
            yield f"{rows.unit} {number}", record


def read_table_documents(source: Source) -> Iterator[Document]:
    return documents_of(source, lambda: _records(source))
