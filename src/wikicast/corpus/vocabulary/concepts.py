"""The concept table: what every vocabulary becomes. It is columnar, since one may hold millions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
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
    ]
)


class Name(NamedTuple):
    text: str
    language: str = ""  # unknown
    preferred: bool = True


class Concept(NamedTuple):
    """`id` is the label as the training documents have it. `broader` and `related` hold ids."""

    id: str
    names: Sequence[Name] = ()
    notations: Sequence[str] = ()
    broader: Sequence[str] = ()
    related: Sequence[str] = ()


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

    def save(self, path: StrPath) -> None:
        with atomic(path) as draft:
            pq.write_table(self.table, draft, compression="zstd")

    def __len__(self) -> int:
        return self.table.num_rows

    @cached_property
    def ids(self) -> list[str]:
        return self.table["id"].to_pylist()
