"""Choosing the cutoff, and refusing a history that would mislead the forecast."""

from datetime import datetime
from typing import Any

from wikicast.errors import WikicastError
from wikicast.forecast.timeline.record import DAY, iso

STALE_DAYS = 30


def unix_seconds(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp() // 1)


def choose_cutoff(name: str, history: dict[str, Any], cutoff: str | None) -> int:
    """The cutoff in Unix seconds, checked against the summary in history.json."""
    if not history["edits"]:
        raise WikicastError(f"{name}: no edit counts; see `skipped` in history.json for the reasons")
    if cutoff is None:
        return unix_seconds(history["last"]) + 1
    chosen, first, last = map(unix_seconds, (cutoff, history["first"], history["source_last"]))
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
