"""A document table whose texts stay on disk, so that a corpus need not fit in memory."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.corpus.documents import SCHEMA, Document, Documents, batched
from wikicast.io.files import StrPath

if TYPE_CHECKING:
    from scipy import sparse

_CONTENT = ["text", "indices", "values"]
_FILE_ROW = "file_row"


class ScratchFile:
    """A Parquet file without a name, which the system deletes even if the job is killed."""

    def __init__(self, folder: StrPath | None = None) -> None:
        self.folder = folder
        self.stream: IO[bytes] = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self.stream.close)

    def write(self, tables: Iterable[pa.Table], schema: pa.Schema) -> None:
        """Write each table as a row group."""
        options: dict[str, Any] = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        with pq.ParquetWriter(self.stream, schema, **options) as writer:
            for table in tables:
                writer.write_table(table)


def open_parquet(source: StrPath | ScratchFile) -> pq.ParquetFile:
    """Open a named Parquet file, or a scratch file."""
    return pq.ParquetFile(source.stream if isinstance(source, ScratchFile) else source, pre_buffer=False)


def row_group_starts(metadata: pq.FileMetaData) -> np.ndarray:
    """Return the first row of each row group, and then the number of rows."""
    return np.cumsum([0, *(metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))])


@dataclass(frozen=True)
class StoredDocuments(Documents):
    """Documents of which only the ids, labels and groups are in `table`. Their content is read when needed.

    `split` streams it. `texts` and `features` hold all of it, so `take` the rows that are needed first.
    """

    source: Path | ScratchFile

    @classmethod
    def open(cls, source: StrPath | ScratchFile, rows: range | None = None) -> "StoredDocuments":
        """Open a saved table, or a range of its rows."""
        with open_parquet(source) as file:
            starts = row_group_starts(file.metadata)
            rows = range(starts[-1]) if rows is None else rows
            groups = np.flatnonzero((starts[1:] > rows.start) & (starts[:-1] < rows.stop)).tolist()
            names = [name for name in file.schema_arrow.names if name not in _CONTENT]
            table = file.read_row_groups(groups, names, use_threads=False)
        table = table.slice(rows.start - starts[groups[0]] if groups else 0, len(rows))
        table = table.append_column(_FILE_ROW, [np.arange(rows.start, rows.stop)])
        return cls(table, source if isinstance(source, ScratchFile) else Path(source))

    @classmethod
    def spool(cls, rows: Iterable[Document], folder: StrPath | None = None) -> "StoredDocuments":
        """Stream documents to a scratch file in `folder`, or else in the system's temporary folder."""
        scratch = ScratchFile(folder)
        scratch.write((batch.table for batch in batched(rows)), SCHEMA)
        return cls.open(scratch)

    def replaced_by(self, rows: Iterable[Document]) -> "StoredDocuments":
        """Build a table of other documents, whose content is on the same disk."""
        folder = self.source.folder if isinstance(self.source, ScratchFile) else self.source.parent
        return self.spool(rows, folder)

    @property
    def schema(self) -> pa.Schema:
        """The columns that `split` yields."""
        added = [field for field in self.table.schema if field.name not in (*SCHEMA.names, _FILE_ROW)]
        return pa.schema([*SCHEMA, *added], self.table.schema.metadata)

    def split(self) -> Iterator[Documents]:
        """Read the rows in batches, one for each row group of the file that has any of them."""
        file_rows, schema = self.table[_FILE_ROW].to_numpy(), self.schema
        with open_parquet(self.source) as file:
            starts = row_group_starts(file.metadata)
            bounds = np.searchsorted(file_rows, starts)
            for group in np.flatnonzero(np.diff(bounds)).tolist():
                first, end = bounds[group : group + 2]
                content = Documents(file.read_row_group(group, _CONTENT, use_threads=False))
                content = content.take(file_rows[first:end] - starts[group])
                rest = self.table.slice(first, end - first)
                columns = [(content.table if name in _CONTENT else rest)[name] for name in schema.names]
                yield Documents(pa.table(columns, schema=schema))

    def in_memory(self) -> Documents:
        """Read all the rows."""
        return Documents(pa.concat_tables([self.schema.empty_table(), *(own.table for own in self.split())]))

    def take(self, rows: Sequence[int] | np.ndarray) -> Documents:
        """Select rows by their positions. Rows that are not in ascending order are read at once."""
        if (np.diff(rows) >= 0).all():
            return super().take(rows)
        ascending, order = np.unique(rows, return_inverse=True)
        return self.take(ascending).in_memory().take(order)

    @cached_property
    def is_text(self) -> bool:
        """Whether the documents are texts and not vectors. True when there are none."""
        return all(batch.is_text for batch in self.take(range(len(self))[:1]).split())

    @cached_property
    def texts(self) -> list[str]:
        """Each document's text."""
        return [text for batch in self.split() for text in batch.texts]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The characters of each text, or the bytes of each vector."""
        return np.concatenate([np.zeros(0, np.int64), *(batch.sizes for batch in self.split())])

    def contents(self) -> Iterator[bytes]:
        """Yield each text or vector as bytes, which are empty for an empty document."""
        return (content for batch in self.split() for content in batch.contents())

    def features(self, width: int | None = None) -> "sparse.csr_array":
        """Return the vectors as a matrix of documents by features, cut or padded to `width` columns."""
        return self.in_memory().features(width)
