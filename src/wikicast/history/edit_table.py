"""Writing the sorted edit table, in one piece or as shards that are sorted separately and then merged.

A shard holds the editors whose first edit falls in one span of time. A forecast also numbers editors by
their first edits, so concatenating the shards' results gives the results of the whole.
"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.history.activity import DAYS
from wikicast.history.database import Database, open_database, view_files, write_rows
from wikicast.history.details import DETAILS
from wikicast.history.parts import BLOCKS, EDITS, RAW_EDITS, delta_encodings
from wikicast.history.readers.times import SECOND
from wikicast.history.summary import LEFT_OUT, SUMMARY
from wikicast.io.files import StrPath, atomic

TIME = pa.timestamp("us", "UTC")
COPIED_COLUMNS = ["page", "revision_id", "namespace", "is_new", "is_minor", "is_auto", "is_reverted"]
COPIED_COLUMNS += ["comment_length", "size_change"]
EDIT_TABLE = pa.schema([("user", pa.string()), ("timestamp", TIME), *map(RAW_EDITS.field, COPIED_COLUMNS)])
_SHARD_TABLE = EDIT_TABLE.append(pa.field("editor", pa.int32()))  # numbered by name, which the merge follows
_EDITORS = "editors.parquet"
_EDITS_AN_EDITOR_WEIGHS = 10
_GROUP_ROWS, _SHARD_GROUP_ROWS, _MERGED_ROWS = 1_000_000, 2**17, 2_000_000


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    options: dict[str, Any] = {"use_dictionary": ["user", "namespace"], "compression": "zstd"}
    if schema is _SHARD_TABLE:  # not every program reads this encoding, so the users' table goes without
        options = {
            "use_dictionary": ["user"],
            "column_encoding": delta_encodings(schema),
            "write_statistics": False,
        }
    return pq.ParquetWriter(path, schema, **options)


def _write_sorted(db: Database, path: Path, schema: pa.Schema, group_rows: int) -> None:
    """Write the view `counted` in order, with each editor's name from `editors`."""
    editors = db.sql("SELECT editor, label FROM editors ORDER BY editor").to_arrow_table()
    numbers, names = editors["editor"].to_numpy(), editors["label"].combine_chunks()
    # Every column takes part in the order, so that rows which tie are the same.
    rest = ", ".join(["revision_id", *(name for name in COPIED_COLUMNS if name != "revision_id")])
    rows = db.sql(f"SELECT editor, time AS timestamp, {rest} FROM counted ORDER BY ALL")
    with _writer(path, schema) as file:
        for batch in rows.to_arrow_reader(group_rows):
            users = names.take(np.searchsorted(numbers, batch["editor"].to_numpy()))
            file.write_table(pa.table(batch.append_column("user", users)).select(schema.names).cast(schema))


def write_edits(db: Database, path: Path) -> None:
    """Write edits.parquet from the views `counted` and `editors`."""
    _write_sorted(db, path, EDIT_TABLE, _GROUP_ROWS)


def partition_edits(db: Database, folder: Path, shards: int) -> None:
    """Partition the view `counted` into unsorted shards of similar size, by each editor's first edit."""
    weight = f"sum(edits + {_EDITS_AN_EDITOR_WEIGHS})"
    assigned = f"""SELECT editor, label,
        (({weight} OVER (ORDER BY earliest // {SECOND}) - 1) * {shards} // {weight} OVER ())::INTEGER AS shard
        FROM editors ORDER BY shard"""
    write_rows(db, assigned, folder / _EDITORS)
    view_files(db, "assigned", [folder / _EDITORS])
    write_rows(
        db, "SELECT counted.*, shard FROM counted JOIN assigned USING (editor)", folder / "unsorted", "shard"
    )


def sort_shard(split: StrPath, shard: int, path: StrPath) -> None:
    """Sort one of the shards that `partition_edits` left in the folder `split`."""
    pieces = sorted(Path(split, "unsorted", f"shard={shard}").glob("*.parquet"))
    with atomic(path) as draft, open_database(draft.parent) as db:
        if not pieces:
            pq.write_table(_SHARD_TABLE.empty_table(), draft)
            return
        view_files(db, "counted", pieces)
        view_files(db, "assigned", [Path(split, _EDITORS)])
        db.execute(f"CREATE VIEW editors AS FROM assigned WHERE shard = {shard}")
        _write_sorted(db, draft, _SHARD_TABLE, _SHARD_GROUP_ROWS)


def _merged(shards: Sequence[StrPath]) -> Iterator[pa.Table]:
    """Merge the sorted shards by editor, holding about `_MERGED_ROWS` rows however many shards there are."""
    size = max(1, _MERGED_ROWS // len(shards))
    unread = {
        at: pq.ParquetFile(path, pre_buffer=False).iter_batches(size, use_threads=False)
        for at, path in enumerate(shards)
    }
    held = [_SHARD_TABLE.empty_table() for _ in shards]
    while unread:
        for at in [at for at in unread if len(held[at]) < size]:
            if (batch := next(unread[at], None)) is None:
                del unread[at]
            else:
                held[at] = pa.concat_tables([held[at], pa.table(batch)])
        # An editor is in one shard, so the others have read past all who come before this one.
        last = min((held[at]["editor"][-1].as_py() for at in unread), default=2**31 - 1)
        stops = [int(np.searchsorted(rows["editor"].to_numpy(), last, "right")) for rows in held]
        ready = pa.concat_tables(rows[:stop] for rows, stop in zip(held, stops, strict=True))
        held = [rows[stop:] for rows, stop in zip(held, stops, strict=True)]
        yield ready.drop_columns("editor").take(np.argsort(ready["editor"].to_numpy(), kind="stable"))


def join_shards(split: StrPath, shards: Sequence[StrPath], folder: StrPath) -> None:
    """Write into `folder` what `combine` would have, from the folder `split` and its sorted `shards`."""
    with atomic(Path(folder, EDITS)) as draft, _writer(draft, EDIT_TABLE) as file:
        for rows in _merged(shards):
            file.write_table(rows, _GROUP_ROWS)
    for name in (BLOCKS, LEFT_OUT, DAYS, DETAILS, SUMMARY):
        with atomic(Path(folder, name)) as draft:
            shutil.copyfile(Path(split, name), draft)
