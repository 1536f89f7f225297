"""A block log becomes the intervals in which each editor could not edit."""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from wikicast.history.readers.times import microseconds, moment_of, parse_time

FOR_EVER_WORDS = "infinite,infinity,indefinite,indefinitely,indef,never,forever,for ever".split(",")  # noqa: SIM905
ACTIONS = ("block", "reblock", "unblock")
_SECONDS = {"sec": 1, "second": 1, "min": 60, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SECONDS |= {"fortnight": 1_209_600}
_MONTHS = {"month": 1, "year": 12}
_TERM = re.compile(rf"\+? ?(\d+) ?({'|'.join([*_SECONDS, *_MONTHS])})s?\b[ ,]*(?:and )?")


class Event(NamedTuple):
    """A row of `parts.RAW_BLOCKS`."""

    user: str
    time: int
    end: int | None  # None is for ever
    action: str
    log_id: int | None


class Interval(NamedTuple):
    user: str
    start: int
    end: int | None


def expiry(start: int, duration: str) -> int | None:
    """The end of a block of `2 weeks`, or until a date, as MediaWiki works it out; or a ValueError."""
    words = duration.strip().lower()
    if not words or words in FOR_EVER_WORDS:
        return None
    if _TERM.sub("", words):
        return parse_time(duration.strip())
    terms = [(int(count), unit) for count, unit in _TERM.findall(words)]
    moment = moment_of(start)
    year, month = divmod(moment.month - 1 + sum(n * _MONTHS.get(unit, 0) for n, unit in terms), 12)
    if moment.year + year > 9000:
        return None
    # As in PHP, a month from 31 January runs over into March.
    first = moment.replace(year=moment.year + year, month=month + 1, day=1)
    seconds = sum(n * _SECONDS.get(unit, 0) for n, unit in terms)
    end = microseconds(first + timedelta(days=moment.day - 1)) + seconds * 1_000_000
    return end if end < 2**57 else None


def log_event(
    title: str, time: int, action: str, end: int | None, sitewide: bool, log_id: int | None
) -> Event:
    """A partial block leaves the editor free elsewhere, so it only ends a full one that it replaces."""
    blocked = sitewide and action != "unblock"
    return Event(title.partition(":")[2] or title, time, end, "block" if blocked else "unblock", log_id)


def intervals(events: Iterable[Event]) -> Iterator[Interval]:
    """Replay events that are sorted by user and time. New terms prolong or shorten the block in force."""
    for user, own in groupby(events, itemgetter(0)):
        whole: list[tuple[int, int | None]] = []
        logged: list[tuple[int, int | None]] = []
        for _, time, end, action, _ in own:
            in_force = bool(logged) and (logged[-1][1] is None or logged[-1][1] > time)
            if action == "interval":
                whole.append((time, end))
            elif action == "block":
                logged.append(
                    (logged.pop()[0] if in_force else time, None if end is None else max(end, time))
                )
            elif in_force:
                logged.append((logged.pop()[0], time))
        for start, end in sorted({*whole, *logged}, key=lambda span: (span[0], span[1] is None, span[1])):
            yield Interval(user, start, end)
