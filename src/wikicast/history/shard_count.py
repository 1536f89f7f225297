"""Deciding how many shards a history needs. The DAG is built from this, so it imports little."""

from collections.abc import Collection, Iterable
from pathlib import Path

from wikicast.history.sources import HistorySource
from wikicast.io.files import StrPath

MAX_UNSHARDED_ROWS, SHARD_ROWS = 2_000_000, 10_000_000
_SMALL_BYTES = 32 * 2**20


def is_small(sources: Collection[HistorySource]) -> bool:
    """Tell whether the sources surely fit one shard, so that their rows need not be counted first."""
    if any(source.kind not in ("file", "git", "unmatched") for source in sources):
        return False
    paths = (Path(source.location) for source in sources)
    return sum(path.stat().st_size for path in paths if path.is_file()) <= _SMALL_BYTES


def count_shards(parts: Iterable[StrPath]) -> int:
    """Choose the number of shards from the number of rows in the parts."""
    import pyarrow.parquet as pq

    from wikicast.history.parts import EDITS

    rows = sum(pq.read_metadata(Path(part, EDITS)).num_rows for part in parts)
    return 1 if rows <= MAX_UNSHARDED_ROWS else max(2, -(-rows // SHARD_ROWS))
