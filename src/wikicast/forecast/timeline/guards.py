"""Choosing the cutoff, and refusing a history that would mislead the forecast."""

from datetime import datetime
from pathlib import Path

from wikicast.errors import WikicastError
from wikicast.forecast.timeline.record import DAY, iso
from wikicast.history.summary import SUMMARY, Summary
from wikicast.io.files import StrPath

STALE_DAYS = 30


def unix_seconds(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp() // 1)


def choose_cutoff(name: str, folder: StrPath, cutoff: str | None, learnt_days: int = 1083) -> int:
    """The cutoff in Unix seconds, checked against the history in `folder`."""
    history = Summary.load(Path(folder, SUMMARY))
    if not (history.first and history.last and history.source_last):
        raise WikicastError(f"{name}: no edit counts; see `skipped` in history.json for the reasons")
    if cutoff is None:
        return int(history.last.timestamp()) + 1
    chosen, first, last = (
        unix_seconds(cutoff),
        int(history.first.timestamp()),
        int(history.source_last.timestamp()),
    )
    if chosen <= first:
        raise WikicastError(
            f"{name}: the cutoff {iso(chosen)} is not after the first edit, {iso(first)}; set a later cutoff"
        )
    if chosen > last + STALE_DAYS * DAY:
        raise WikicastError(
            f"{name}: the cutoff {iso(chosen)} is more than {STALE_DAYS} days after the last edit, "
            f"{iso(last)}, and the gap would be learnt as everyone leaving; "
            "set an earlier cutoff or bring the history up to date"
        )
    return chosen
