"""The content of groups.json: how the work of the last twelve months was shared."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from wikicast.community.periods import month_of, month_start
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.json_model import JsonModel

ORGANISATION, AREA, SOURCE = "organisation", "area", "source"
NO_GROUP, SMALL_GROUPS = "(none)", "(small groups)"
# With pseudonyms, a group needs this many people to be named, and one of its months this many to be shown.
MIN_GROUP_PEOPLE, MIN_MONTH_PEOPLE = 5, 3
CHARTED_MONTHS = 36
_YEAR = 12


def grouping_kind(by: str) -> str | None:
    """Tell whether an entry of `by` is ORGANISATION (in either spelling), AREA or SOURCE. None otherwise."""
    kind = by.strip().lower().replace("organization", ORGANISATION)
    return kind if kind in (ORGANISATION, AREA, SOURCE) else None


class LastYear(NamedTuple):
    """The last twelve whole months, as month numbers. A younger community has fewer, or its first month."""

    first: int
    last: int
    has_year_before: bool  # the history covers the twelve months before these too

    @classmethod
    def of(cls, timeline: AnyTimeline) -> Self:
        """Find the months before a timeline's cutoff."""
        began = int(month_of(timeline.first))
        last = max(int(month_of(timeline.cutoff)) - 1, began)
        return cls(max(last - _YEAR + 1, began), last, has_year_before=began <= last - 2 * _YEAR + 1)

    @property
    def first_before(self) -> int:
        """The first month of the year before."""
        return self.first - _YEAR


class YearConcentration(BaseModel, frozen=True):
    """How few people did the whole community's work in the year."""

    edits: int
    editors: int
    absence_factor: int  # CHAOSS's contributor absence factor: the fewest people who made half of the edits
    their_edits: int  # what those people made


class GroupYear(BaseModel, frozen=True):
    """One group's year. The figures of the year before are None if unknown, or withheld by pseudonyms."""

    group: str
    edits: int
    share: float  # of the whole community's edits
    editors: int
    newcomers: int
    absence_factor: int  # with pseudonyms, a named group's is never given as less than MIN_MONTH_PEOPLE
    edits_before: int | None
    editors_before: int | None
    monthly_edits: list[int | None]  # in up to CHARTED_MONTHS months that end with the year; None if withheld

    @property
    def is_named(self) -> bool:
        """Whether this is a real group, and not the edits that have none or the pool of small groups."""
        return self.group not in (NO_GROUP, SMALL_GROUPS)


class GroupingYear(BaseModel, frozen=True):
    """The year, broken down by one entry of `by`."""

    by: str
    active_groups: int  # those with an edit in the year, pooled or not
    grouped_edits: int  # the edits that have a group
    groups_for_half: int  # the fewest groups that made half of `grouped_edits`
    groups: list[GroupYear]  # the largest of this year and the one before, busiest first
    unlisted_groups: int


class GroupSummary(JsonModel):
    """The last twelve whole months of a community, as a whole and by group."""

    first_month: str  # such as 2024-01
    last_month: str
    pseudonyms: bool
    concentration: YearConcentration
    elephant_factor: int | None  # CHAOSS's: `groups_for_half` by organisation, if any is known
    groupings: list[GroupingYear]


def fewest_for_half(amounts: np.ndarray) -> int:
    """Count how few of the amounts, largest first, add up to at least half of their sum. 0 if that is 0."""
    running = np.append(0, np.cumsum(np.sort(amounts)[::-1]))
    return int(np.searchsorted(2 * running, running[-1]))


def year_concentration(timeline: AnyTimeline, year: LastYear) -> YearConcentration:
    """Measure how the year's edits were shared among all the editors."""
    start, stop = month_start(year.first), month_start(year.last + 1)
    counts = []
    for shard in timeline.shards():
        in_year = np.flatnonzero((shard.times >= start) & (shard.times < stop))
        counts.append(np.diff(np.searchsorted(in_year, shard.starts)))
    edits = np.sort(np.concatenate(counts))[::-1]
    fewest = fewest_for_half(edits)
    return YearConcentration(
        edits=int(edits.sum()),
        editors=int(np.count_nonzero(edits)),
        absence_factor=fewest,
        their_edits=int(edits[:fewest].sum()),
    )
