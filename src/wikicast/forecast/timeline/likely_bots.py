"""Accounts that count as people, but edit as software does. Only the year before the cutoff is looked at."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.runtime.jobs import NOTICE, log

FEWEST_EDITS, SMALLEST_SHARE = 100, 0.01
_HOUR = 3600


class LikelyBot(NamedTuple):
    editor: int
    edits: int
    share: float  # of everyone's edits in that year
    sign: str


def sign_of_software(times: np.ndarray) -> str | None:
    """Edits of one second count as one: a rebase or a page's move makes many, and so do bare dates."""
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


def likely_bots(timeline: Timeline, humans: Collection[str] = ()) -> list[LikelyBot]:
    """Those who weigh enough to matter, the busiest first. `humans` are above suspicion."""
    is_recent = timeline.times >= timeline.cutoff - 365 * DAY
    owners = np.searchsorted(timeline.starts, np.flatnonzero(is_recent), "right") - 1
    edits, found = np.bincount(owners), []
    for editor in np.flatnonzero(edits >= max(FEWEST_EDITS, SMALLEST_SHARE * len(owners))):
        stop = timeline.starts[editor + 1]
        if sign := sign_of_software(timeline.times[stop - edits[editor] : stop]):
            found.append(LikelyBot(int(editor), int(edits[editor]), float(edits[editor] / len(owners)), sign))
    if found and humans:
        names = timeline.names()
        found = [bot for bot in found if names[bot.editor] not in humans]
    return sorted(found, key=lambda bot: -bot.edits)


def warn_of_bots(name: str, timeline: Timeline, humans: Collection[str]) -> None:
    if bots := likely_bots(timeline, humans):
        names, first = timeline.names(), bots[0]
        others = f" So may be {', '.join(repr(names[bot.editor]) for bot in bots[1:6])}." * (len(bots) > 1)
        log.log(
            NOTICE,
            f"{name}: {names[first.editor]!r}, with {first.share:.0%} of last year's edits, may be a bot: "
            f"it {first.sign}.{others} List each under `bots` or `humans`",
        )
