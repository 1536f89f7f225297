"""Turning a block log into the intervals in which each editor could not edit. Times are microseconds."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from wikicast.history.readers.times import microseconds, moment_of, parse_time

FOR_EVER_WORDS = "infinite,infinity,indefinite,indefinitely,indef,never,forever,for ever".split(",")  # noqa: SIM905
ACTIONS = ("block", "reblock", "unblock")
_UNNUMBERED, _LISTED = -1, -2  # in place of a block id
_FOR_EVER = 2**62
_SECONDS = {"sec": 1, "second": 1, "min": 60, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SECONDS |= {"fortnight": 1_209_600}
_MONTHS = {"month": 1, "year": 12}
_TERM = re.compile(rf"\+? ?(\d+) ?({'|'.join([*_SECONDS, *_MONTHS])})s?\b[ ,]*(?:and )?")


class BlockEvent(NamedTuple):
    """One entry of a block log.

    `action` is one of MediaWiki's `ACTIONS`, or `interval` for a whole block from a table. Wikimedia's
    mediawiki_history has three more: `listed` and `unlisted` for an event with and without a block's terms,
    and `lapsed` for its own guess of when a block ran out.
    """

    user: str
    time: int
    end: int | None  # None is for ever
    action: str
    log_id: int | None
    block_id: int | None  # from MediaWiki 1.44, where a user can have several blocks at once


class BlockInterval(NamedTuple):
    """A period in which a user was blocked. An `end` of None is for ever."""

    user: str
    start: int
    end: int | None


def expiry(start: int, duration: str) -> int | None:
    """Compute a block's end from a duration such as `2 weeks`, or a date, as MediaWiki does.

    Returns None for a block without end, and raises ValueError for other text.
    """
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
    title: str, time: int, action: str, end: int | None, log_id: int, terms: Mapping[str, Any]
) -> BlockEvent:
    """Build an event from a log entry. A partial block ends at once, since the user can edit elsewhere."""
    blocked = action != "unblock" and terms.get("sitewide", True)
    block_id = int(terms.get("blockId") or 0) or None
    return BlockEvent(
        title.partition(":")[2] or title, time, end if blocked else time, action, log_id, block_id
    )


def _apply(event: BlockEvent, ends: dict[int, int]) -> None:
    """Update the end of each of a user's blocks, keyed by block id, for one event."""
    end = _FOR_EVER if event.end is None else event.end
    if event.action == "lapsed":
        ends.pop(_LISTED, None)
    elif event.action in ("listed", "unlisted"):
        # With no terms listed, an administrator either lifted a block or made one.
        lifted = event.action == "unlisted" and any(end > event.time for end in ends.values())
        ends.clear()
        ends[_LISTED] = event.time if lifted else _FOR_EVER
    elif event.block_id is None:
        ends.clear()
        ends[_UNNUMBERED] = end
    else:
        if event.action != "block" and event.block_id not in ends:  # it was logged before blocks had ids
            ends.pop(_UNNUMBERED, None)
            ends.pop(_LISTED, None)
        ends[event.block_id] = end


def _replayed(user: str, events: list[BlockEvent]) -> list[BlockInterval]:
    """Replay one user's log, and merge the blocks that overlap."""
    logged = {event.time for event in events if event.action in ACTIONS}
    ends: dict[int, int] = {}
    spans: list[tuple[int, int]] = []
    for event in events:
        # A log says more than mediawiki_history does of the same moment.
        if event.action == "interval" or (event.action in ("listed", "unlisted") and event.time in logged):
            continue
        _apply(event, ends)
        until = max([event.time, *ends.values()])
        if spans and spans[-1][1] > event.time:
            spans[-1] = (spans[-1][0], until)
        elif until > event.time:
            spans.append((event.time, until))
    return [BlockInterval(user, start, None if end == _FOR_EVER else end) for start, end in spans]


def intervals(events: Iterable[BlockEvent]) -> Iterator[BlockInterval]:
    """Yield the blocked intervals from events that are sorted by user and time."""
    for user, group in groupby(events, attrgetter("user")):
        own = list(group)
        whole = (BlockInterval(user, event.time, event.end) for event in own if event.action == "interval")
        yield from sorted(
            {*whole, *_replayed(user, own)}, key=lambda span: (span.start, span.end or _FOR_EVER)
        )
