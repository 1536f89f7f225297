"""The intermediate format that every reader writes.

A *part* is a folder with one source's edits, block events and metadata, before any row is filtered, joined
or sorted. A reader is a function of a source and a `PartWriter`. Times are microseconds since 1970, UTC.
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

EDITS, BLOCKS, METADATA = "edits.parquet", "blocks.parquet", "notes.json"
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
        "co_author_of": pa.int64(),  # in a co-author's copy of a commit, the commit's revision id
        "email_domain": pa.string(),
        "folder": pa.string(),  # the top folder that a commit changed most
        "extra": pa.map_(pa.string(), pa.string()),  # the filled cells of a table's own columns
    }
)
GROUPING_COLUMNS = ("email_domain", "folder", "extra")  # no forecast depends on these
# A row is a `blocks.BlockEvent`.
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


class SourceMetadata(BaseModel):
    """Facts about a source other than its rows."""

    source: str  # what was read
    location: str | None = None  # as the user gave it, if `source` is a fetched copy
    kind: Literal["edits", "dump", "git", "comments", "blocks"] = "edits"
    sites: list[str] = []  # wikis' database names
    bots: list[str] = []  # user ids
    covers_until: int | None = None
    unreadable_blocks: int = 0
    page_prefix: str | None = None  # a wiki's URL, to which a title is appended
    namespaces: dict[int, str] = {}  # their names, by number
    extra_columns: list[str] = []  # the keys of `extra`


class PartWriter:
    """Writes one source's edits and block events, a batch at a time."""

    def __init__(self, metadata: SourceMetadata, edits: pq.ParquetWriter, blocks: pq.ParquetWriter) -> None:
        self.metadata = metadata
        self._edits, self._blocks = edits, blocks
        self._logged: list[tuple[Any, ...]] = []

    def add_edits(self, columns: Mapping[str, Any]) -> None:
        """Add a batch, as arrays or lists under the names of `RAW_EDITS`."""
        self._edits.write_table(_table(columns, RAW_EDITS))

    def add_blocks(self, columns: Mapping[str, Any]) -> None:
        """Add a batch of block events, under the names of `RAW_BLOCKS`."""
        self._blocks.write_table(_table(columns, RAW_BLOCKS))

    def add_logged(self, parse: Callable[..., tuple[Any, ...]], *entry: Any) -> None:
        """Add the block event that `parse` makes of a log entry, or count the entry as unreadable."""
        try:
            self._logged.append(parse(*entry))
        except ValueError:
            self.metadata.unreadable_blocks += 1
        if len(self._logged) == BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        """Write the events that `add_logged` has buffered."""
        for batch in column_batches(self._logged, RAW_BLOCKS.names):
            self.add_blocks(batch)
        self._logged.clear()


def _table(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    rows = len(next(iter(columns.values())))
    given = {name: columns.get(name, pa.nulls(rows, schema.field(name).type)) for name in schema.names}
    return pa.table(given, schema=schema)


def delta_encodings(schema: pa.Schema) -> dict[str, str]:
    """Choose Parquet's delta encoding for integer and time columns, which is smallest and quickest."""
    numbers = [
        field.name for field in schema if pa.types.is_integer(field.type) or pa.types.is_timestamp(field.type)
    ]
    return dict.fromkeys(numbers, "DELTA_BINARY_PACKED")


@contextmanager
def writing_part(folder: StrPath, source: str) -> Iterator[PartWriter]:
    """Open a part for writing. Its files appear only if the block ends without an error."""
    metadata = SourceMetadata(source=source)
    texts = ["user", "user_id", "address", "title", "left_out", "email_domain", "folder"]
    texts += ["extra.key_value.key", "extra.key_value.value"]
    with (
        atomic(Path(folder, EDITS)) as edits_path,
        atomic(Path(folder, BLOCKS)) as blocks_path,
        pq.ParquetWriter(
            edits_path,
            RAW_EDITS,
            use_dictionary=texts,
            column_encoding=delta_encodings(RAW_EDITS),
            write_statistics=False,
        ) as edits,
        pq.ParquetWriter(blocks_path, RAW_BLOCKS) as blocks,
    ):
        yield (part := PartWriter(metadata, edits, blocks))
        part.flush()
    write_json(Path(folder, METADATA), metadata.model_dump())


def column_batches(rows: Iterable[tuple[Any, ...]], names: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Turn a stream of rows into batches of named columns."""
    rows, names = iter(rows), list(names)
    while batch := list(islice(rows, BATCH_ROWS)):
        yield dict(zip(names, zip(*batch, strict=True), strict=True))


def hash_id(text: str) -> int:
    """Hash a text id to a negative 63-bit number, which cannot collide with a wiki's own ids."""
    return -1 - (int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 2)
