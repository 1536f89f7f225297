"""Building a timeline from the edit table. No later stage sees the edits that are dropped here."""

import json
import logging
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikicast.forecast.timeline.guards import choose_cutoff, find_gaps, refuse_surges
from wikicast.forecast.timeline.likely_bots import warn_of_bots
from wikicast.forecast.timeline.order import sort_editors
from wikicast.forecast.timeline.past import refuse_gaps
from wikicast.forecast.timeline.record import DAY, FLAGS, FOR_EVER, NEVER, Timeline
from wikicast.forecast.timeline.shards import AnyTimeline, ShardedTimeline
from wikicast.history.summary import SUMMARY, HistorySummary
from wikicast.io.files import StrPath

OPTIONAL_COLUMNS = ("page", "namespace", "is_new", "is_minor", "is_auto", "comment_length")


def _as_unix_times(column: pa.ChunkedArray) -> np.ndarray:
    """Convert a timestamp column to Unix seconds, with FOR_EVER for null."""
    floored = pc.floor_temporal(column, unit="second").cast(pa.timestamp("s", "UTC"))
    return floored.cast(pa.int64()).fill_null(FOR_EVER).to_numpy()


def _previous_visits(starts: np.ndarray, times: np.ndarray, pages: np.ndarray) -> np.ndarray:
    """Find for each edit when its editor last edited the same page, or NEVER."""
    # Edits are sorted by editor and time, so this makes neighbours of one editor's visits to a page.
    order = np.argsort(pages, kind="stable")
    editors = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
    earlier, later = order[:-1], order[1:]
    is_repeat = (pages[earlier] == pages[later]) & (editors[earlier] == editors[later])
    previous = np.full(len(times), NEVER)
    previous[later[is_repeat]] = times[earlier[is_repeat]]
    return previous


def _read_timeline(folder: StrPath, cutoff: int, shard: StrPath | None) -> Timeline:
    """Read an ingested history up to `cutoff`, one column at a time to spare memory."""
    table = pq.ParquetFile(shard or Path(folder, "edits.parquet"))
    times = _as_unix_times(table.read(["timestamp"])[0])
    before = times < cutoff
    times = times[before]
    known = []

    def column(name: str) -> pa.ChunkedArray:
        values = table.read([name])[0].filter(before)
        if name in OPTIONAL_COLUMNS and values.null_count < len(values):
            known.append(name)
        return values

    runs = pc.run_end_encode(column("user").cast(pa.large_string()).combine_chunks())
    names, starts = runs.values, np.concatenate([[0], runs.run_ends.to_numpy()])

    pages = column("page")
    previous_visit = _previous_visits(starts, times, pages.fill_null(NEVER).to_numpy())
    previous_visit[pages.is_null().to_numpy()] = FOR_EVER

    comment_length = np.asarray(column("comment_length").fill_null(0)).clip(0, 65_535).astype(np.uint16)
    namespace = np.asarray(column("namespace").fill_null(-1))
    is_set = {f"namespace_{number}": namespace == number for number in range(6)}
    is_set |= {flag: np.asarray(column(f"is_{flag}").fill_null(False)) for flag in ("new", "minor", "auto")}
    is_set["comment"] = comment_length > 0
    flags = np.zeros(len(times), np.uint16)
    for bit, flag in enumerate(FLAGS):
        flags |= is_set[flag].astype(np.uint16) << bit

    log = pq.ParquetFile(Path(folder, "blocks.parquet")).read()
    blocked = pc.index_in(log["user"].cast(pa.large_string()), names).fill_null(-1).to_numpy()
    block_start, block_end = _as_unix_times(log["start"]), _as_unix_times(log["end"])
    relevant = (blocked >= 0) & (block_start < cutoff)
    return Timeline(
        cutoff=cutoff,
        is_git=HistorySummary.load(Path(folder, SUMMARY)).git,
        names_json=np.frombuffer(json.dumps(names.to_pylist()).encode(), np.uint8),
        columns=sorted(known),
        starts=starts,
        times=times,
        previous_visit=previous_visit,
        flags=flags,
        comment_length=comment_length,
        block_editor=blocked[relevant],
        block_start=block_start[relevant],
        block_end=np.where(block_end < cutoff, block_end, FOR_EVER)[relevant],
        gaps=find_gaps(folder, cutoff),
    )


def cut_timeline(folder: StrPath, cutoff: int, shard: StrPath | None = None) -> Timeline:
    """Build the timeline of the history in `folder`, or of one `shard`, at a cutoff in Unix seconds."""
    return sort_editors(_read_timeline(folder, cutoff, shard))


def cut_shard(name: str, folder: StrPath, cutoff: datetime | None, shard: StrPath) -> Timeline:
    """Build one shard's timeline at a configured cutoff, or at the default one."""
    return cut_timeline(folder, choose_cutoff(name, folder, cutoff, logging.INFO), shard)


@overload
def checked_timeline(name: str, folder: StrPath, cutoff: datetime | None) -> Timeline: ...
@overload
def checked_timeline(
    name: str, folder: StrPath, cutoff: datetime | None, shard_files: Sequence[StrPath]
) -> AnyTimeline: ...
def checked_timeline(
    name: str, folder: StrPath, cutoff: datetime | None, shard_files: Sequence[StrPath] = ()
) -> AnyTimeline:
    """Build the timeline at a configured or the default cutoff, and refuse it if its last year is damaged.

    `shard_files` hold what `cut_shard` made. Without any, the history is cut here as a single shard.
    `name` stands for the history in messages.
    """
    chosen = choose_cutoff(name, folder, cutoff)
    refuse_surges(name, folder, chosen)
    timeline = ShardedTimeline.of(shard_files) if shard_files else cut_timeline(folder, chosen)
    refuse_gaps(name, timeline, lag_days=0)
    warn_of_bots(name, timeline, HistorySummary.load(Path(folder, SUMMARY)).humans)
    return timeline


def edits_after(
    folder: StrPath, timeline: Timeline, days: int, shard: StrPath | None = None
) -> np.ndarray | None:
    """Count each editor's edits in the `days` from the cutoff. Return None if the history ends sooner."""
    stop, last = timeline.cutoff + days * DAY, HistorySummary.load(Path(folder, SUMMARY)).source_last
    if not last or stop > last.timestamp() + 1:
        return None
    table, names = pq.ParquetFile(shard or Path(folder, "edits.parquet")), timeline.names()
    times = _as_unix_times(table.read(["timestamp"])[0])
    users = table.read(["user"])[0].filter((times >= timeline.cutoff) & (times < stop))
    positions = pc.index_in(users.cast(pa.large_string()), pa.array(names, pa.large_string()))
    return np.bincount(positions.drop_null().to_numpy(), minlength=len(names))
