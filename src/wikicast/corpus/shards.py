"""Divide a document table into shards of consecutive rows. The DAG needs this, so it imports little."""

from collections.abc import Iterable
from pathlib import Path

from wikicast.io.files import StrPath

# The work of a shard, in bytes. Tagging a text takes far longer than counting its terms.
SHARD_BYTES = {"train": 100 * 2**20, "predict": 16 * 2**20}
MAX_SHARDS = 1000
_BYTES_PER_ROW = 200  # what a document costs besides its length
_SMALL_BYTES = 32 * 2**20


def are_small(files: Iterable[StrPath]) -> bool:
    """Tell whether source files surely need no shards, so that their documents need not be measured first."""
    return sum(path.stat().st_size for path in map(Path, files) if path.is_file()) <= _SMALL_BYTES


def _cumulative_work(table: StrPath) -> tuple[list[int], list[int]]:
    """Return the rows and the bytes of work before each row group, and then those of the whole table."""
    import pyarrow.parquet as pq

    metadata, rows, work = pq.read_metadata(table), [0], [0]
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        rows.append(rows[-1] + group.num_rows)
        work.append(work[-1] + group.total_byte_size + _BYTES_PER_ROW * group.num_rows)
    return rows, work


def count_shards(table: StrPath, shard_bytes: int) -> int:
    """Choose the number of shards of a saved table. Two would not repay the jobs that they add."""
    count = -(-_cumulative_work(table)[1][-1] // shard_bytes)
    return min(count, MAX_SHARDS) if count > 2 else 1


def shard_rows(table: StrPath, shard: str) -> range:
    """Return the rows of a shard such as "0-of-3". Shards have equal work, as lengths drift along a dump."""
    import numpy as np

    number, count = map(int, shard.split("-of-"))
    rows, work = _cumulative_work(table)
    start, stop = np.interp([work[-1] * own / count for own in (number, number + 1)], work, rows)
    return range(round(start), round(stop))
