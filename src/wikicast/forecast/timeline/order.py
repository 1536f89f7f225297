"""The order of the editors, which decides their folds and bags.

It owes nothing to their names: an export gives today's name for old edits, so names know the future.
"""

import json
from dataclasses import replace

import numpy as np

from wikicast.forecast.timeline.record import EDIT_FIELDS, Timeline


def _record(timeline: Timeline, editor: int) -> bytes:
    """An editor's edits, oldest first, so that later ones only ever break ties: backtests keep the order."""
    own = slice(*timeline.starts[editor : editor + 2])
    edits = np.array([getattr(timeline, field)[own] for field in EDIT_FIELDS])
    return (edits.T[np.lexsort(edits[::-1])] + 2**62).astype(">u8").tobytes() + b"\xff"


def without_name_order(timeline: Timeline) -> Timeline:
    """The same timeline, with editors in the order of their first edits, then of all else they did."""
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
