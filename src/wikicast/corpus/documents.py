"""The document table: what every source of a corpus becomes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from wikicast.io.files import StrPath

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


class Document(NamedTuple):
    """One row: a text, or `values` at ascending `indices` from 0. Null labels are unknown."""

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
        columns = list(zip(*rows, strict=True)) or [()] * len(SCHEMA)
        arrays = [pa.array(column, field.type) for column, field in zip(columns, SCHEMA, strict=True)]
        metadata = {_FEATURE_NAMES: json.dumps(list(feature_names))} if feature_names else None
        return cls(pa.Table.from_arrays(arrays, schema=SCHEMA).replace_schema_metadata(metadata))

    @classmethod
    def load(cls, path: StrPath, columns: Sequence[str] | None = None) -> "Documents":
        """Load a table, or only the named columns of it."""
        with pq.ParquetFile(path) as file:
            return cls(file.read(columns=columns, use_threads=False))

    @classmethod
    def batches(cls, path: StrPath, size: int = 4096) -> Iterator["Documents"]:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(size, use_threads=False):
                yield cls(pa.Table.from_batches([batch]))

    def __len__(self) -> int:
        return self.table.num_rows

    def take(self, rows: Sequence[int] | np.ndarray) -> "Documents":
        return Documents(self.table.take(np.asarray(rows, dtype=np.int64)))

    @cached_property
    def ids(self) -> list[str]:
        return self.table["id"].to_pylist()

    @property
    def is_text(self) -> bool:
        """Whether the documents are texts and not vectors. True when there are none."""
        return self.table["text"].null_count == 0

    @cached_property
    def texts(self) -> list[str]:
        return self.table["text"].to_pylist()

    @cached_property
    def labels(self) -> list[list[str] | None]:
        return self.table["labels"].to_pylist()

    @property
    def feature_names(self) -> list[str]:
        """What each column of `features` stands for, where the source says so; else empty."""
        return json.loads((self.table.schema.metadata or {}).get(_FEATURE_NAMES, "[]"))

    def features(self, width: int | None = None) -> sparse.csr_array:
        """The vectors, documents by features. Features from `width` on, which training never saw, go."""
        lists = self.table["indices"].combine_chunks()
        starts = np.concatenate([[0], np.cumsum(lists.value_lengths().to_numpy())]).astype(np.int32)
        indices = lists.flatten().to_numpy().copy()
        values = self.table["values"].combine_chunks().flatten().to_numpy().copy()
        seen = int(indices.max(initial=-1)) + 1
        matrix = sparse.csr_array((values, indices, starts), shape=(len(self), seen))
        if width is not None:
            matrix.resize((len(self), width))
        return matrix
