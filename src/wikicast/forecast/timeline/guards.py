"""Choosing the cutoff, and refusing a history whose damage would mislead the forecast."""

import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from wikicast.errors import StaleHistoryError, WikicastError
from wikicast.forecast.timeline.record import DAY, Gap, iso
from wikicast.history import gaps
from wikicast.history.activity import DAYS, DailyActivity, date_of
from wikicast.history.readers.times import unix_seconds
from wikicast.history.summary import SUMMARY, HistorySummary
from wikicast.history.surges import find_surges
from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.runtime.jobs import NOTICE, log

_SURGE_MATTERS_DAYS = 730
# A gap of up to a month hardly moves a forecast once it is a small share of the time since it began.
_SHORT_GAP_DAYS, _SHORT_GAP_SHARE = 30, 0.1


def _load(folder: StrPath) -> tuple[HistorySummary, DailyActivity]:
    return HistorySummary.load(Path(folder, SUMMARY)), DailyActivity.load(Path(folder, DAYS))


def _no_edits(name: str, history: HistorySummary) -> WikicastError:
    reasons = ", ".join(f"{count:,} as {why.replace('_', ' ')}" for why, count in history.skipped.items())
    return WikicastError(
        f"{name}: no edit counts, since every row was left out ({reasons}); give a history with edits by "
        "registered people, or check `humans`, `bots`, `start`, `namespaces` and `pages`"
    )


def _stray_edits(history: HistorySummary) -> str:
    return plural(history.stray_edits, "later edit")


def _refuse_stale_export(name: str, history: HistorySummary, activity: DailyActivity, cutoff: int) -> None:
    """Raise if the history ends so long before the cutoff that the silence cannot be a pause."""
    source_last, day = unix_seconds(history.source_last) if history.source_last else 0, cutoff // DAY
    if day <= source_last // DAY + 1:
        return
    regular = gaps.without_strays(activity, history.outages)
    if gaps.is_stale(regular, day, history.outages):
        first_quiet_day = date_of(regular.day[-1] + 1)
        aside = f" (apart from {_stray_edits(history)} with doubtful dates)" if history.stray_edits else ""
        raise StaleHistoryError(
            f"{name}: the cutoff {iso(cutoff)} is {plural((cutoff - source_last) // DAY, 'day')} after the "
            f"history ends, on {iso(source_last)[:10]}{aside}. This community does not usually pause so "
            "long, and the silence would be learnt as everyone leaving; set an earlier cutoff or none, bring "
            f"the history up to date, or if nobody really edited, set `outages: [{first_quiet_day}]`"
        )


def choose_cutoff(name: str, folder: StrPath, cutoff: datetime | None, level: int = NOTICE) -> int:
    """Check a cutoff against the history in `folder`, or take the default one. Return Unix seconds.

    Stray edits that the default cutoff ignores are logged at `level`.
    """
    history, activity = _load(folder)
    if not (history.first and history.last and history.activity_end and history.default_cutoff):
        raise _no_edits(name, history)
    if cutoff is None:
        if history.activity_end < history.last:
            first_quiet_day = gaps.without_strays(activity, history.outages).day[-1] + 1
            log.log(
                level,
                f"{name}: activity ends on {history.activity_end.date()}, so the forecast starts there, "
                f"without {_stray_edits(history)}, up to {history.last.date()}, by far fewer people than "
                f"usual. If their dates are right, set `outages: [{date_of(first_quiet_day)}]`",
            )
        return unix_seconds(history.default_cutoff)
    chosen, first = unix_seconds(cutoff), unix_seconds(history.first)
    if chosen <= first:
        raise WikicastError(
            f"{name}: the cutoff {iso(chosen)} is not after the first edit, {iso(first)}; set a later cutoff"
        )
    if cutoff > history.default_cutoff:
        _refuse_stale_export(name, history, activity, chosen)
    return chosen


def find_gaps(folder: StrPath, cutoff: int) -> list[Gap]:
    """List the gaps before the cutoff that are long or recent enough to mislead a forecast."""
    history, activity = _load(folder)
    cutoff_day = math.ceil(cutoff / DAY)
    return [
        Gap(start * DAY, stop * DAY, usual_editors=usual_editors, editors=editors)
        for start, stop, usual_editors, editors in gaps.find_gaps(activity, cutoff_day, history.outages)
        if stop - start > min(_SHORT_GAP_DAYS, _SHORT_GAP_SHARE * (cutoff_day - start))
    ]


def refuse_gaps_since(name: str, found: Sequence[Gap], since: int) -> None:
    """Raise if any of the gaps ends after `since`, in Unix seconds."""
    if not (recent := [gap for gap in found if gap.stop > since]):
        return
    gap, dates = recent[-1], ", ".join(iso(gap.start) for gap in recent)
    others = f" There are {len(recent)} such gaps." if len(recent) > 1 else ""
    raise WikicastError(
        f"{name}: {'almost ' if gap.editors else ''}nobody edited in the {(gap.stop - gap.start) // DAY} "
        f"days from {iso(gap.start)} to {iso(gap.stop - DAY)}, though about {gap.usual_editors:,.0f} people "
        f"a week did before and after.{others} That would be learnt as everyone leaving; add the missing "
        f"part of the history, or if the community was really closed, set `outages: [{dates}]`"
    )


def refuse_surges(name: str, folder: StrPath, cutoff: int) -> None:
    """Raise if, in the two years before the cutoff, a crowd appeared that looks like imported accounts."""
    history, activity = _load(folder)
    known = activity.before(math.ceil(cutoff / DAY))
    surges = find_surges(known, history.campaigns)
    if recent := [surge for surge in surges if surge.day > cutoff // DAY - _SURGE_MATTERS_DAYS]:
        surge, dates = recent[-1], ", ".join(str(date_of(surge.day)) for surge in recent)
        raise WikicastError(
            f"{name}: {surge.people:,} accounts edited within one {surge.within} on {date_of(surge.day)}, "
            f"though a busy day has about {surge.usual_editors:,.0f} people. That would be learnt as "
            f"growth; if they were imported or are spam, set `imports: [{dates}]` to leave out those days' "
            f"edits, or if they are real people, set `campaigns: [{dates}]`"
        )
