"""The document table: the Arrow table that every source of a corpus is read into."""

import hashlib
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.io.files import StrPath, atomic

if TYPE_CHECKING:
    from scipy import sparse

SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.large_string()),
        ("indices", pa.list_(pa.int32())),
        ("values", pa.list_(pa.float32())),
        ("labels", pa.list_(pa.string())),
    ]
)
_FEATURE_NAMES = b"feature_names"
_BATCH_DOCUMENTS = 4096
_BATCH_CHARACTERS = 1 << 24
_BYTES_PER_ENTRY = 8  # of a vector


class Document(NamedTuple):
    """One document: a text, or a sparse vector with `values` at ascending `indices` from 0.

    `labels` is None if they are unknown, and empty if none applies.
    """

    id: str
    text: str | None = None
    indices: Sequence[int] | np.ndarray | None = None
    values: Sequence[float] | np.ndarray | None = None
    labels: Sequence[str] | None = None


@dataclass(frozen=True)
class Documents:
    """Rows of the document table, in input order."""

    table: pa.Table

    @classmethod
    def from_rows(cls, rows: Iterable[Document], feature_names: Sequence[str] = ()) -> "Documents":
        """Build a table from documents. `feature_names` names the columns of their vectors."""
        table = pa.concat_tables([batch.table for batch in batched(rows)] or [SCHEMA.empty_table()])
        return cls(table).with_feature_names(feature_names)

    @classmethod
    def load(cls, path: StrPath, columns: Sequence[str] | None = None) -> "Documents":
        """Load a table, or only the named columns of it."""
        with pq.ParquetFile(path) as file:
            return cls(file.read(columns=columns, use_threads=False))

    @classmethod
    def batches(cls, path: StrPath, size: int = _BATCH_DOCUMENTS) -> Iterator["Documents"]:
        """Stream a saved table in batches of at most `size` documents."""
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(size, use_threads=False):
                yield cls(pa.Table.from_batches([batch]))

    def replaced_by(self, rows: Iterable[Document]) -> "Documents":
        """Build a table of other documents, which are held as these are."""
        return Documents.from_rows(rows)

    def in_memory(self) -> "Documents":
        """Return the documents with every column in `table`."""
        return self

    @property
    def schema(self) -> pa.Schema:
        """The columns that `split` yields."""
        return self.table.schema

    def split(self) -> Iterator["Documents"]:
        """Yield the rows in batches, without copying them."""
        return (Documents(self.table.slice(start, _BATCH_DOCUMENTS)) for start in self._batch_starts())

    def _batch_starts(self) -> range:
        return range(0, len(self), _BATCH_DOCUMENTS)

    def save(self, path: StrPath) -> None:
        """Write the table as Parquet."""
        save_batches(path, [self], self.schema)

    def __len__(self) -> int:
        return self.table.num_rows

    def take(self, rows: Sequence[int] | np.ndarray) -> "Documents":
        """Select rows by their positions."""
        rows = np.asarray(rows, dtype=np.int64)
        return (
            self
            if len(rows) == len(self) and (rows == np.arange(len(rows))).all()
            else replace(self, table=self.table.take(rows))
        )

    def with_labels(self, labels: Sequence[Sequence[str] | None]) -> "Documents":
        """Return the same documents with other labels."""
        at = self.table.schema.get_field_index("labels")
        column = pa.array(labels, SCHEMA.field("labels").type)
        return replace(self, table=self.table.set_column(at, "labels", column))

    def with_feature_names(self, names: Sequence[str]) -> "Documents":
        """Return the same documents with these names for the columns of their vectors."""
        metadata = {_FEATURE_NAMES: json.dumps(list(names))}
        return replace(self, table=self.table.replace_schema_metadata(metadata))

    def with_groups(self, groups: np.ndarray) -> "Documents":
        """Add each row's group of copies. The groups are renumbered from 0, keeping their order."""
        numbers = np.unique(groups, return_inverse=True)[1]
        return replace(self, table=self.table.append_column("group", [numbers]))

    def with_weights(self, weights: np.ndarray) -> "Documents":
        """Add each row's sample weight."""
        return replace(self, table=self.table.append_column("weight", [weights]))

    @cached_property
    def ids(self) -> list[str]:
        """Each document's id. Ids need not be unique."""
        return self.table["id"].to_pylist()

    @property
    def is_text(self) -> bool:
        """Whether the documents are texts and not vectors. True when there are none."""
        return self.table["text"].null_count == 0

    @property
    def content(self) -> str:
        """The kind of content: "text" or "vectors"."""
        return "text" if self.is_text else "vectors"

    @cached_property
    def texts(self) -> list[str]:
        """Each document's text."""
        return self.table["text"].to_pylist()

    @cached_property
    def labels(self) -> list[list[str] | None]:
        """Each document's labels, or None where they are unknown."""
        # Interned, or each use of a label would be a string of its own.
        batches = (self.table["labels"].slice(start, _BATCH_DOCUMENTS) for start in self._batch_starts())
        return [own and list(map(sys.intern, own)) for batch in batches for own in batch.to_pylist()]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The characters of each text, or the bytes of each vector."""
        import pyarrow.compute as pc

        if self.is_text:
            return pc.utf8_length(self.table["text"]).to_numpy()
        return _BYTES_PER_ENTRY * pc.list_value_length(self.table["indices"]).to_numpy().astype(np.int64)

    def label_counts(self) -> Counter[str]:
        """Count the documents that have each label."""
        return Counter(label for labels in self.labels for label in labels or ())

    @property
    def groups(self) -> np.ndarray:
        """A number for each row, which training documents share if they are copies of one another."""
        return self.table["group"].to_numpy() if "group" in self.table.column_names else np.arange(len(self))

    @property
    def weights(self) -> np.ndarray:
        """Each row's sample weight, which is 1 unless weights were added."""
        return self.table["weight"].to_numpy() if "weight" in self.table.column_names else np.ones(len(self))

    @property
    def feature_names(self) -> list[str]:
        """What each column of `features` stands for, where the source says so; else empty."""
        return json.loads((self.table.schema.metadata or {}).get(_FEATURE_NAMES, "[]"))

    def contents(self) -> Iterator[bytes]:
        """Yield each text or vector as bytes, which are empty for an empty document."""
        if self.is_text:
            return (text.as_buffer().to_pybytes() for text in self.table["text"])
        vectors = self.features()
        spans = pairwise(vectors.indptr)
        return (vectors.indices[a:b].tobytes() + vectors.data[a:b].tobytes() for a, b in spans)

    @cached_property
    def digests(self) -> list[bytes]:
        """The SHA-256 hash of each document's content, or empty bytes for an empty document."""
        return [content and hashlib.sha256(content).digest() for content in self.contents()]

    def features(self, width: int | None = None) -> "sparse.csr_array":
        """Return the vectors as a matrix of documents by features, cut or padded to `width` columns."""
        from scipy import sparse

        lists = self.table["indices"].combine_chunks()
        starts = np.concatenate([[0], np.cumsum(lists.value_lengths().to_numpy())]).astype(np.int32)
        indices = lists.flatten().to_numpy().copy()
        values = self.table["values"].combine_chunks().flatten().to_numpy().copy()
        seen = int(indices.max(initial=-1)) + 1
        matrix = sparse.csr_array((values, indices, starts), shape=(len(self), seen))
        if width is not None:
            matrix.resize((len(self), width))
        return matrix


def _batch(rows: list[Document]) -> Documents:
    columns = zip(zip(*rows, strict=True), SCHEMA, strict=True)
    return Documents(pa.table([pa.array(column, field.type) for column, field in columns], schema=SCHEMA))


def batched(rows: Iterable[Document]) -> Iterator[Documents]:
    """Group a stream of documents into batches that are bounded in both rows and characters."""
    batch: list[Document] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.text or "") if row.indices is None else _BYTES_PER_ENTRY * len(row.indices)
        if len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS:
            yield _batch(batch)
            batch, size = [], 0
    if batch:
        yield _batch(batch)


def save_batches(path: StrPath, batches: Iterable[Documents], schema: pa.Schema = SCHEMA) -> None:
    """Write a stream of batches as one Parquet file, whole or not at all."""
    with atomic(path) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for batch in batches:
            for part in batch.split():
                writer.write_table(part.table)
