"""Numba kernels that compute the features of `definition.py`, in its order, from each editor's edits.

`compute_features` passes the kernels four tuples: `edits`, the timeline's arrays; `constants`, from
`definition.py`; and `decay` and `periods`, which hold lookup tables and scratch arrays.
"""

import numpy as np

from wikicast.forecast.features import definition
from wikicast.forecast.timeline.record import DAY, FLAGS, FOR_EVER, Timeline
from wikicast.runtime.kernels import frozen, kernel, subroutine

# Numba's cache would not notice a change to a constant of another file, so those arrive as arguments.
_DAY = 86_400
_FINE_BITS = 8
_TILE = 16  # editors written together: one cache line of each output column


@subroutine
def _volume_features(row: np.ndarray, times: np.ndarray, end: int, constants: tuple, decay: tuple) -> int:
    """Write Herring's families 1 to 10 (age, rates, recency) to `row`, and return its next free position."""
    windows, half_lives, ranks, series_lags, long_days, _, never_days = constants
    by_day, by_coarse, by_fine, decayed = decay
    count = len(times)
    age = (end - times[0]) / _DAY
    present = max(age, 1.0)
    row[0], row[1] = age, np.log1p(age)
    at = 2
    for index, days in enumerate(windows):
        edits = count - np.searchsorted(times, end - days * _DAY)
        row[at + index] = edits / days
        row[at + len(windows) + index] = np.log1p(edits) if edits else 0.0
        row[at + 2 * len(windows) + index] = edits / min(present, days)
    at += 3 * len(windows)

    # 2 ** -(t / h) factors into whole days and two parts of the seconds: three lookups replace each exp.
    decayed[:] = 0
    total = 0
    for time in times:
        ago = np.uint64(end - time)
        seconds = ago % np.uint64(_DAY)
        day, coarse, fine = ago // np.uint64(_DAY), seconds >> np.uint64(_FINE_BITS), np.uint8(seconds)
        for life in range(np.uint64(len(decayed))):
            decayed[life] += by_day[day, life] * by_coarse[coarse, life] * by_fine[fine, life]
        total += end - time
    ago = np.uint64(max(end - times[0], _DAY))
    seconds = ago % np.uint64(_DAY)
    day, coarse, fine = ago // np.uint64(_DAY), seconds >> np.uint64(_FINE_BITS), np.uint8(seconds)
    for index in range(len(half_lives)):
        before_joining = by_day[day, index] * by_coarse[coarse, index] * by_fine[fine, index]
        row[at + index] = decayed[index]
        row[at + len(half_lives) + index] = decayed[index] / (1 - before_joining)
    at += 2 * len(half_lives)

    for rank in ranks:
        row[at] = (end - times[count - rank]) / _DAY if rank <= count else never_days
        at += 1
    for lag in series_lags:
        stop = end - lag * _DAY
        row[at] = np.searchsorted(times, stop) - np.searchsorted(times, stop - long_days * _DAY)
        at += 1

    mean, squares = total / count, 0.0
    for time in times:
        squares += (end - time - mean) ** 2
    spread = np.sqrt(squares / count)
    row[at], row[at + 1], row[at + 2] = mean / _DAY, spread / _DAY, mean / spread if spread else never_days
    return at + 3


@subroutine
def _edit_type_features(
    row: np.ndarray, at: int, edits: tuple, end: int, constants: tuple, comment_bit: int, counts: np.ndarray
) -> int:
    """Write Herring's families 11 to 16 (pages, namespaces, flags) from `row[at]`; return the next position.

    `counts` is scratch space: (all time, long window, short window) x (distinct pages, each flag).
    """
    times, previous_visit, flags, comment_length = edits
    _, _, _, _, long_days, short_days, _ = constants
    count, present = len(times), max((end - times[0]) / _DAY, 1.0)
    counts[:] = 0
    for window, start in enumerate((times[0], end - long_days * _DAY, end - short_days * _DAY)):
        first = np.searchsorted(times, start)
        visits, window_flags = previous_visit[first:], flags[first:]
        pages = 0
        for position in range(np.uint64(len(visits))):
            pages += visits[position] < start
        counts[window, 0] = pages
        for bit in range(counts.shape[1] - 1 if len(window_flags) else 0):
            flagged = 0
            for position in range(np.uint64(len(window_flags))):
                flagged += (window_flags[position] >> bit) & 1
            counts[window, bit + 1] = flagged
    for kind in range(counts.shape[1]):
        total = counts[0, kind]
        row[at], row[at + 1], row[at + 2] = total / count, total, total / present
        row[at + 3], row[at + 4] = counts[1, kind], counts[2, kind]
        at += 5
        if kind == comment_bit + 1:
            row[at] = comment_length.sum() / total if total else 0.0
            at += 1
    return at


@subroutine
def _regularity_features(
    row: np.ndarray, at: int, times: np.ndarray, end: int, periods: tuple, never_days: int
) -> None:
    """Write the added families from `row[at]`: active days, weeks and months, and gaps between them."""
    period_days, windows, ranks, by_day, logs, active, edits_on = periods
    days = 0  # active[i] is the ith latest active day, in whole days before the end
    for position in range(len(times) - 1, -1, -1):
        day = (end - 1 - times[position]) // _DAY
        if not days or day != active[days - 1]:
            active[days], edits_on[days] = day, 0
            days += 1
        edits_on[days - 1] += 1

    lives = by_day.shape[1]
    for length in period_days:
        decayed = at + len(windows) + 1
        row[at : decayed + 2 * lives] = 0
        index = 0
        while index < days:
            nearest, edits = active[index] - active[index] % length, 0
            while index < days and active[index] < nearest + length:
                edits += edits_on[index]
                index += 1
            for window in range(len(windows)):
                row[at + window] += nearest < windows[window]
            row[decayed - 1] += 1
            log_edits = logs[edits] if edits < len(logs) else np.log1p(edits)
            for life in range(lives):
                row[decayed + life] += by_day[nearest, life]
                row[decayed + lives + life] += by_day[nearest, life] * log_edits
        at = decayed + 2 * lives

    for rank in ranks:
        row[at] = active[rank - 1] if rank <= days else never_days
        at += 1
    longest = 0
    for index in range(1, days):
        longest = max(longest, active[index] - active[index - 1])
    row[at] = (times[-1] - times[0]) / _DAY
    row[at + 1], row[at + 2] = (active[days - 1] - active[0]) / max(days - 1, 1), longest


@kernel
def _fill_features(
    out: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    blocked_since: np.ndarray,
    edits: tuple,
    end: int,
    constants: tuple,
    decay: tuple,
    periods: tuple,
    comment_bit: int,
    counts: np.ndarray,
) -> None:
    """Fill `out` (columns x samples). The edits of sample i are `starts[i]:stops[i]` of each of `edits`."""
    all_times, previous_visit, flags, comment_length = edits
    never_days = constants[-1]
    tile = np.empty((_TILE, len(out)))
    for first in range(0, len(starts), _TILE):
        size = min(_TILE, len(starts) - first)
        for sample in range(first, first + size):
            row, own = tile[sample - first], slice(starts[sample], stops[sample])
            times = all_times[own]
            at = _volume_features(row, times, end, constants, decay)
            own_edits = (times, previous_visit[own], flags[own], comment_length[own])
            at = _edit_type_features(row, at, own_edits, end, constants, comment_bit, counts)
            since = blocked_since[sample]
            row[at] = since < end
            row[at + 1] = (end - since) / _DAY if since < end else 0.0
            row[at + 2] = len(times) - np.searchsorted(times, since)
            if len(out) > at + 3:
                _regularity_features(row, at + 3, times, end, periods, never_days)
        for column in range(len(out)):
            for offset in range(size):
                out[column, first + offset] = tile[offset, column]


@kernel
def _positions(
    editors: np.ndarray, starts: np.ndarray, spans: np.ndarray, times: np.ndarray, moment: int
) -> np.ndarray:
    positions = np.empty(len(editors), np.int64)
    for at, editor in enumerate(editors):
        start, stop = starts[editor], starts[editor + 1]
        # Most editors came and went on one side of any moment, and their edits need not be read.
        positions[at] = start if spans[editor, 0] >= moment else stop
        if (spans[editor, 0] < moment) & (spans[editor, 1] >= moment):
            positions[at] = start + np.searchsorted(times[start:stop], moment)
    return positions


def positions_at(timeline: Timeline, moment: int, editors: np.ndarray | None = None) -> np.ndarray:
    """Find the position of the first edit at or after `moment`, for each of `editors` or for everyone."""
    editors = np.arange(len(timeline.spans)) if editors is None else editors
    return _positions(
        frozen(editors), frozen(timeline.starts), frozen(timeline.spans), frozen(timeline.times), moment
    )


def _decay_factors(days: np.ndarray, half_lives: tuple[int, ...]) -> np.ndarray:
    # The floor keeps products clear of subnormal numbers, which are slow.
    return np.exp2(np.maximum(-days[:, None] / np.array(half_lives), -300))


def _blocked_since(timeline: Timeline, end: int) -> np.ndarray:
    """Find when each editor's unbroken run of blocks began, or FOR_EVER if none stood just before `end`."""
    since = np.full(len(timeline.starts) - 1, end)
    # Each pass reaches back through one more block that touches or overlaps the run.
    while True:
        so_far = since[timeline.block_editor]
        joins = (timeline.block_start < so_far) & (timeline.block_end >= so_far)
        if not joins.any():
            return np.where(since < end, since, FOR_EVER)
        np.minimum.at(since, timeline.block_editor[joins], timeline.block_start[joins])


def compute_features(
    timeline: Timeline, editors: np.ndarray, end: int, *, published_only: bool = False
) -> np.ndarray:
    """Compute the features (columns x editors, float32) at `end` of editors who have edited before it."""
    starts, stops = timeline.starts[editors], positions_at(timeline, end, editors)
    days = np.arange((end - timeline.times[starts].min(initial=end)) // DAY + 2)
    lists = (definition.WINDOWS, definition.HALF_LIVES, definition.RANKS, definition.SERIES_LAGS)
    constants = (*map(np.array, lists), definition.LONG_DAYS, definition.SHORT_DAYS, definition.NEVER_DAYS)
    steps = (days, np.arange(0, DAY, 2**_FINE_BITS) / DAY, np.arange(2**_FINE_BITS) / DAY)
    decay = (
        *(_decay_factors(step, definition.HALF_LIVES) for step in steps),
        np.empty(len(definition.HALF_LIVES)),
    )
    periods = (
        *map(np.array, (definition.PERIOD_DAYS, definition.PERIOD_WINDOWS, definition.ACTIVE_DAY_RANKS)),
        _decay_factors(days, definition.PERIOD_HALF_LIVES),
        np.log1p(np.arange(1024)),
        np.empty_like(days),
        np.empty_like(days),
    )
    edits = (timeline.times, timeline.previous_visit, timeline.flags, timeline.comment_length)
    width = definition.PUBLISHED_COUNT if published_only else len(definition.COLUMNS)
    out = np.empty((width, len(editors)), np.float32)
    _fill_features(
        out,
        starts,
        stops,
        _blocked_since(timeline, end)[editors],
        tuple(map(frozen, edits)),
        end,
        constants,
        decay,
        periods,
        FLAGS.index("comment"),
        np.empty((3, 1 + len(FLAGS)), np.int64),
    )
    return out
