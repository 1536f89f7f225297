"""Detecting accounts that count as people but edit like software, in the year before the cutoff."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.runtime.jobs import NOTICE, log

MIN_EDITS, MIN_SHARE = 100, 0.01
_HOUR = 3600


class LikelyBot(NamedTuple):
    """An account that edits like software, with its edits in the last year and the evidence in words."""

    editor: int
    name: str
    edits: int
    share: float  # of everyone's edits in that year
    sign: str


def sign_of_software(times: np.ndarray) -> str | None:
    """Describe what makes an account's edit times (Unix seconds) look automated, or return None.

    Edits in the same second count as one, since a rebase, a page move or a table of bare dates makes many.
    """
    pauses = np.diff(np.unique(times))
    if (quick := np.sum(pauses <= 10) / len(times)) >= 0.4:
        return f"made {quick:.0%} of its edits within ten seconds of the one before"
    hours_a_day = np.unique(np.unique(times // _HOUR) // 24, return_counts=True)[1]
    if (sleepless := np.sum(hours_a_day >= 20)) >= 2:
        return f"edited in 20 or more hours of the day on {sleepless} days"
    if np.any(times % DAY) and len(pauses):
        usual = np.median(pauses)
        if (punctual := np.sum(abs(pauses - usual) <= 2) / len(times)) >= 0.8:
            return f"made {punctual:.0%} of its edits {usual:,.0f} seconds after the one before"
    return None


def likely_bots(timeline: AnyTimeline, humans: Collection[str] = ()) -> list[LikelyBot]:
    """List the busy accounts that edit like software, the busiest first, except those in `humans`."""
    since, found = timeline.cutoff - 365 * DAY, []
    total = sum(int(np.count_nonzero(shard.times >= since)) for shard in timeline.shards())
    for shard in timeline.shards():
        edits = np.add.reduceat(shard.times >= since, shard.starts[:-1], dtype=np.int64)
        for editor in np.flatnonzero(edits >= max(MIN_EDITS, MIN_SHARE * total)).tolist():
            stop, own = shard.starts[editor + 1], int(edits[editor])
            sign = sign_of_software(shard.times[stop - own : stop])
            if sign and (name := shard.names()[editor]) not in humans:
                found.append(LikelyBot(shard.first_editor + editor, name, own, own / total, sign))
    return sorted(found, key=lambda bot: -bot.edits)


def warn_of_bots(name: str, timeline: AnyTimeline, humans: Collection[str]) -> None:
    """Log a notice that names the likely bots."""
    if bots := likely_bots(timeline, humans):
        first = bots[0]
        others = f" So may be {', '.join(repr(bot.name) for bot in bots[1:6])}." * (len(bots) > 1)
        log.log(
            NOTICE,
            f"{name}: {first.name!r}, with {first.share:.0%} of last year's edits, may be a bot: "
            f"it {first.sign}.{others} List each under `bots` or `humans`",
        )
