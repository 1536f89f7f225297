"""The concept table, which every vocabulary is read into. It is columnar, since one may hold millions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikicast.io.files import StrPath, atomic
from wikicast.io.unicode import stream_safe

_TEXTS = pa.list_(pa.string())
_NAME = pa.struct([("text", pa.string()), ("language", pa.string()), ("preferred", pa.bool_())])
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("names", pa.list_(_NAME)),
        ("notations", _TEXTS),
        ("broader", _TEXTS),
        ("related", _TEXTS),
        ("replaced_by", _TEXTS),
        ("types", _TEXTS),
        ("collections", _TEXTS),
        ("deprecated", pa.bool_()),
    ]
)


class Name(NamedTuple):
    """One name of a concept."""

    text: str
    language: str = ""  # unknown
    preferred: bool = True


class Concept(NamedTuple):
    """One row of the concept table.

    `id` is the label as train.parquet has it. Preferred names come first, with the default one in front.
    """

    id: str
    names: Sequence[Name] = ()
    notations: Sequence[str] = ()
    broader: Sequence[str] = ()
    related: Sequence[str] = ()
    replaced_by: Sequence[str] = ()
    types: Sequence[str] = ()
    collections: Sequence[str] = ()  # and schemes
    deprecated: bool = False


@dataclass(frozen=True)
class Concepts:
    """A vocabulary's concepts, as an Arrow table with the columns of `Concept`."""

    table: pa.Table

    @classmethod
    def from_rows(cls, rows: Iterable[Concept]) -> "Concepts":
        """Build the table from concepts, in their order."""
        return cls(pa.Table.from_struct_array(pa.array(list(rows), pa.struct(SCHEMA))))

    @classmethod
    def named(cls, names: Mapping[str, str]) -> "Concepts":
        """Build the table from a name for each id."""
        return cls.from_rows(Concept(id, [Name(stream_safe(name))]) for id, name in sorted(names.items()))

    @classmethod
    def load(cls, path: StrPath) -> "Concepts":
        """Read a Parquet file that `save` wrote."""
        with pq.ParquetFile(path) as file:
            return cls(file.read(use_threads=False))

    def save(self, path: StrPath) -> None:
        """Write the table as Parquet."""
        with atomic(path) as draft:
            # The bytes must not depend on how the table came about.
            table = pa.table(self.table.combine_chunks().columns, schema=SCHEMA)
            pq.write_table(table, draft, compression="zstd")

    def __len__(self) -> int:
        return self.table.num_rows

    @cached_property
    def ids(self) -> list[str]:
        """The id of each row."""
        return self.table["id"].to_pylist()

    def live(self) -> "Concepts":
        """Return the concepts that are not deprecated."""
        return Concepts(self.table.filter(pc.invert(self.table["deprecated"])))

    def rows_of(self, ids: Iterable[str]) -> pa.Array:
        """Return the row of each id, or null for one that is no concept's."""
        return pc.index_in(pa.array(ids, pa.string()), self.table["id"].combine_chunks())

    def flat(self, column: str) -> tuple[np.ndarray, pa.Array]:
        """Flatten a column of lists. Returns the row of each item, and the items."""
        lists = self.table[column].combine_chunks()
        return pc.list_parent_indices(lists).to_numpy(), lists.flatten()
