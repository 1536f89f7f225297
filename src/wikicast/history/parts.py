"""What every reader writes: one source's rows, before any is judged, joined or sorted.

A reader is a function of a source and a `Part`. Times are microseconds since 1970, in UTC.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from wikicast.io.files import StrPath, atomic, write_json

EDITS, BLOCKS, NOTES = "edits.parquet", "blocks.parquet", "notes.json"
BATCH_ROWS = 20_000

# Null is unknown. An edit with neither a user nor a user id has a hidden editor.
RAW_EDITS = pa.schema(
    {
        "user": pa.string(),
        "user_id": pa.string(),
        "address": pa.string(),  # a git author's, unless the mailmap has decided whose it is
        "time": pa.int64(),
        "page": pa.int64(),
        "title": pa.string(),  # a commit has one a line
        "namespace": pa.int32(),
        "revision_id": pa.int64(),
        "parent_id": pa.int64(),  # 0 for none: the earliest such revision created its page
        "size": pa.int64(),  # of the page afterwards
        "size_change": pa.int64(),
        "comment_length": pa.int32(),
        "is_new": pa.bool_(),
        "is_minor": pa.bool_(),
        "is_auto": pa.bool_(),
        "is_reverted": pa.bool_(),
        "is_anonymous": pa.bool_(),  # where null, the name decides
        "is_bot": pa.bool_(),  # likewise
        "left_out": pa.string(),  # a reason that only the source knows
    }
)
# A row is a `blocks.Event`.
RAW_BLOCKS = pa.schema(
    {
        "user": pa.string(),
        "time": pa.int64(),
        "end": pa.int64(),
        "action": pa.string(),
        "log_id": pa.int64(),
        "block_id": pa.int64(),
    }
)


class Notes(BaseModel):
    """What a source says besides its rows."""

    source: str
    kind: Literal["edits", "dump", "git", "comments", "blocks"] = "edits"
    sites: list[str] = []  # wikis' database names
    bots: list[str] = []  # user ids
    covers_until: int | None = None
    unreadable_blocks: int = 0


class Part:
    def __init__(self, notes: Notes, edits: pq.ParquetWriter, blocks: pq.ParquetWriter) -> None:
        self.notes = notes
        self._edits, self._blocks = edits, blocks
        self._logged: list[tuple[Any, ...]] = []

    def add_edits(self, columns: Mapping[str, Any]) -> None:
        """Add a batch, as arrays or lists under the names of `RAW_EDITS`."""
        self._edits.write_table(_table(columns, RAW_EDITS))

    def add_blocks(self, columns: Mapping[str, Any]) -> None:
        self._blocks.write_table(_table(columns, RAW_BLOCKS))

    def add_logged(self, parse: Callable[..., tuple[Any, ...]], *entry: Any) -> None:
        """Add the row of `RAW_BLOCKS` that `parse` makes of a log's entry, or count it as unreadable."""
        try:
            self._logged.append(parse(*entry))
        except ValueError:
            self.notes.unreadable_blocks += 1
        if len(self._logged) == BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        for batch in in_columns(self._logged, RAW_BLOCKS.names):
            self.add_blocks(batch)
        self._logged.clear()


def _table(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    rows = len(next(iter(columns.values())))
    given = {name: columns.get(name, pa.nulls(rows, schema.field(name).type)) for name in schema.names}
    return pa.table(given, schema=schema)


def as_differences(schema: pa.Schema) -> dict[str, str]:
    """Parquet's encoding of its numbers and times that is both smallest and quickest."""
    numbers = [
        field.name for field in schema if pa.types.is_integer(field.type) or pa.types.is_timestamp(field.type)
    ]
    return dict.fromkeys(numbers, "DELTA_BINARY_PACKED")


@contextmanager
def writing_part(folder: StrPath, source: str) -> Iterator[Part]:
    notes = Notes(source=source)
    texts = ["user", "user_id", "address", "title", "left_out"]
    with (
        atomic(Path(folder, EDITS)) as edits_path,
        atomic(Path(folder, BLOCKS)) as blocks_path,
        pq.ParquetWriter(
            edits_path,
            RAW_EDITS,
            use_dictionary=texts,
            column_encoding=as_differences(RAW_EDITS),
            write_statistics=False,
        ) as edits,
        pq.ParquetWriter(blocks_path, RAW_BLOCKS) as blocks,
    ):
        yield (part := Part(notes, edits, blocks))
        part.flush()
    write_json(Path(folder, NOTES), notes.model_dump())


def in_columns(rows: Iterable[tuple[Any, ...]], names: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Turn a stream of rows into batches of named columns."""
    rows, names = iter(rows), list(names)
    while batch := list(islice(rows, BATCH_ROWS)):
        yield dict(zip(names, zip(*batch, strict=True), strict=True))


def code_of_text(text: str) -> int:
    """A number for an id that is text. It depends on no other row, and is negative, unlike a wiki's own."""
    return -1 - (int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 2)
