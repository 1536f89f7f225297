"""Ordering the editors, which decides their cross-validation folds and bootstrap samples.

The order does not depend on names: an export gives today's name for old edits, so names leak the future.
"""

import json
from dataclasses import replace

import numpy as np

from wikicast.forecast.timeline.record import EDIT_FIELDS, Timeline


def _record(timeline: Timeline, editor: int) -> bytes:
    """Encode an editor's edits as a sort key, oldest first, so that later edits only break ties."""
    own = slice(*timeline.starts[editor : editor + 2])
    edits = np.array([getattr(timeline, field)[own] for field in EDIT_FIELDS])
    return (edits.T[np.lexsort(edits[::-1])] + 2**62).astype(">u8").tobytes() + b"\xff"


def sort_editors(timeline: Timeline) -> Timeline:
    """Sort a timeline's editors by their first edits, and break ties by their other edits and blocks."""
    firsts, sizes = timeline.times[timeline.starts[:-1]], np.diff(timeline.starts)
    _, moment, sharing = np.unique(firsts, return_inverse=True, return_counts=True)
    tied = np.flatnonzero(sharing[moment] > 1).tolist()
    ranks, blocks = np.zeros((2, len(firsts)), np.int64)
    records = np.array([_record(timeline, editor) for editor in tied], "O")
    ranks[tied] = np.unique(records, return_inverse=True)[1]
    np.add.at(blocks, timeline.block_editor, timeline.block_start * 3 + timeline.block_end % 2**40)
    order = np.lexsort((blocks, ranks, firsts))
    starts = np.append(0, np.cumsum(sizes[order]))
    edits = np.repeat(timeline.starts[order] - starts[:-1], sizes[order])
    edits += np.arange(len(edits))
    return replace(
        timeline,
        names_json=np.frombuffer(json.dumps(timeline.names()[order].tolist()).encode(), np.uint8),
        starts=starts,
        block_editor=np.argsort(order)[timeline.block_editor],
        **{field: getattr(timeline, field)[edits] for field in EDIT_FIELDS},
    )
