"""The concept table: what every vocabulary becomes. It is columnar, since one may hold millions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikicast.io.files import StrPath, atomic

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
    text: str
    language: str = ""  # unknown
    preferred: bool = True


class Concept(NamedTuple):
    """`id` is the label as train.parquet has it. Preferred names come first, the default one in front."""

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
    table: pa.Table

    @classmethod
    def from_rows(cls, rows: Iterable[Concept]) -> "Concepts":
        return cls(pa.Table.from_struct_array(pa.array(list(rows), pa.struct(SCHEMA))))

    @classmethod
    def named(cls, names: Mapping[str, str]) -> "Concepts":
        return cls.from_rows(Concept(id, [Name(name)]) for id, name in sorted(names.items()))

    @classmethod
    def load(cls, path: StrPath) -> "Concepts":
        with pq.ParquetFile(path) as file:
            return cls(file.read(use_threads=False))

    def stamped(self, stamp: str | None) -> "Concepts":
        return Concepts(self.table.replace_schema_metadata({"stamp": stamp or ""}))

    @property
    def stamp(self) -> str:
        """Of the file that these were read from."""
        return (self.table.schema.metadata or {}).get(b"stamp", b"").decode()

    @classmethod
    def stamp_at(cls, path: StrPath) -> str:
        return cls(pq.read_schema(path).empty_table()).stamp

    def save(self, path: StrPath) -> None:
        with atomic(path) as draft:
            # The bytes must not depend on how the table came about.
            schema = SCHEMA.with_metadata({"stamp": self.stamp})
            table = pa.table(self.table.combine_chunks().columns, schema=schema)
            pq.write_table(table, draft, compression="zstd")

    def __len__(self) -> int:
        return self.table.num_rows

    @cached_property
    def ids(self) -> list[str]:
        return self.table["id"].to_pylist()

    def live(self) -> "Concepts":
        return Concepts(self.table.filter(pc.invert(self.table["deprecated"])))

    def rows_of(self, ids: Iterable[str]) -> pa.Array:
        """Null for an id that is no concept's."""
        return pc.index_in(pa.array(ids, pa.string()), self.table["id"].combine_chunks())

    def flat(self, column: str) -> tuple[np.ndarray, pa.Array]:
        """The items of a column of lists, after the row of each."""
        lists = self.table[column].combine_chunks()
        return pc.list_parent_indices(lists).to_numpy(), lists.flatten()

    def adds_to(self, older: "Concepts") -> bool:
        """Whether there is a concept, or a name of one, that `older` lacks."""

        def entries(concepts: Concepts) -> pa.Array:
            ids, (rows, names) = concepts.table["id"].combine_chunks(), concepts.flat("names")
            named = pc.binary_join_element_wise(ids.take(rows), names.field("text"), "\n")
            return pa.concat_arrays([ids, named])

        return not pc.all(pc.is_in(entries(self), entries(older))).as_py()
