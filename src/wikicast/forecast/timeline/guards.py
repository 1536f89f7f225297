"""Choosing the cutoff, and finding the gaps before it."""

from datetime import datetime
from pathlib import Path

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.timeline.record import DAY, Gap, iso
from wikicast.history.activity import DAYS, LONGEST_PAUSE_DAYS, Activity, Silence
from wikicast.history.summary import SUMMARY, HistorySummary
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log

_YEAR_DAYS = 365


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp() // 1)


def _is_usual(silence: Silence, activity: Activity) -> bool:
    """Whether a quiet community paused as long at least twice in its last two years."""
    days = activity.before(silence.start).day
    return bool(np.sum(np.diff(days[days >= silence.start - 2 * _YEAR_DAYS]) >= silence.days) >= 2)


def choose_cutoff(name: str, folder: StrPath, cutoff: datetime | None, level: int = NOTICE) -> int:
    """The cutoff in Unix seconds, checked against the history in `folder`. Doubts are logged at `level`."""
    history = HistorySummary.load(Path(folder, SUMMARY))
    if not (history.first and history.last and history.activity_end and history.default_cutoff):
        raise WikicastError(f"{name}: no edit counts; see `skipped` in history.json for the reasons")
    first, last, end, reach = map(
        _seconds, (history.first, history.last, history.activity_end, history.source_last)
    )
    strays = f"{history.stray_edits:,} later edit{'s' * (history.stray_edits != 1)}, up to {iso(last)[:10]}"
    if cutoff is None:
        if end < last:
            silent = Activity.load(Path(folder, DAYS)).without_strays(history.outages).day[-1] + 1
            log.log(
                level,
                f"{name}: activity ends on {iso(end)[:10]}, so the forecast starts there, without {strays}. "
                f"If no date is mistyped, set `outages: [{iso(silent * DAY)}]`",
            )
        return _seconds(history.default_cutoff)
    chosen = _seconds(cutoff)
    if chosen <= first:
        raise WikicastError(
            f"{name}: the cutoff {iso(chosen)} is not after the first edit, {iso(first)}; set a later cutoff"
        )
    silence = Silence(reach // DAY + 1, chosen // DAY)
    if chosen > reach + LONGEST_PAUSE_DAYS * DAY and not (
        silence.is_among(history.outages) or _is_usual(silence, Activity.load(Path(folder, DAYS)))
    ):
        aside = f" (but for {strays})" if end < last else ""
        raise WikicastError(
            f"{name}: the cutoff {iso(chosen)} is more than {LONGEST_PAUSE_DAYS} days after the last edit, "
            f"{iso(reach)}{aside}, and the gap would be learnt as everyone leaving; "
            "set an earlier cutoff or bring the history up to date, "
            f"or if nobody really edited, set `outages: [{iso(reach + DAY)[:10]}]`"
        )
    return chosen


def find_gaps(folder: StrPath, cutoff: int) -> list[Gap]:
    outages, activity = HistorySummary.load(Path(folder, SUMMARY)).outages, Activity.load(Path(folder, DAYS))
    gaps = activity.gaps(-(-cutoff // DAY), outages)
    return [Gap(silence.start * DAY, silence.stop * DAY, rate) for silence, rate in gaps.items()]
