"""The report's section on who does the work, and where."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
from markupsafe import Markup

from wikicast.community.groups.summary import (
    MIN_GROUP_PEOPLE,
    MIN_MONTH_PEOPLE,
    NO_GROUP,
    ORGANISATION,
    SMALL_GROUPS,
    GroupingYear,
    GroupSummary,
    GroupYear,
    grouping_kind,
)
from wikicast.community.terms import CommunityTerms
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Line, line_chart
from wikicast.report.components.page import Section, folded, isolated, paragraph, strong
from wikicast.report.components.table import Cell, Cells, Column, meter, table_of
from wikicast.report.forecast.outlook import MONTH_AXIS, MonthSpan

_CHARTED_GROUPS = 5
_MAX_EVEN_RATIO = 1.25  # the work is even if the busiest did at most this many times an equal share
# Groups are singled out in words only if they do this much of the work, and moved by this much.
_NOTABLE_SHARE, _NOTABLE_CHANGE, _NOTABLE_EDITS = 0.05, 0.25, 20


def _span(summary: GroupSummary) -> str:
    return str(MonthSpan(np.datetime64(summary.first_month), np.datetime64(summary.last_month)))


def _people(count: int) -> str:
    return "one person" if count == 1 else f"{count:,} people"


def concentration_finding(summary: GroupSummary, terms: CommunityTerms) -> str:
    """Say in one sentence how few people did the last year's work."""
    year, span = summary.concentration, _span(summary)
    when = span[0].upper() + span[1:]
    if not year.edits:
        return f"There was no {terms.edit} {span}."
    if year.editors == 1:
        work = f"all {terms.edits(year.edits)}" if year.edits > 1 else f"the only {terms.edit}"
        return f"{when}, one person made {work}."
    share = year.their_edits / year.edits
    if share <= _MAX_EVEN_RATIO * year.absence_factor / year.editors:
        return f"{when}, {_people(year.editors)} shared {terms.edits(year.edits)} about evenly."
    return (
        f"{when}, {year.absence_factor:,} of {_people(year.editors)} made {formats.percent(share)} "
        f"of the {terms.edits(year.edits)}."
    )


def _how_many_groups(grouping: GroupingYear, total: int, terms: CommunityTerms) -> str:
    """Say how many groups were active, and for organisations what their elephant factor is."""
    noun = grouping_kind(grouping.by) or "group"
    if not grouping.active_groups:
        return f"No {terms.edit} had a known {noun}. "
    groups = plural(grouping.active_groups, noun)
    if noun != ORGANISATION:
        return f"{groups} had {terms.edit}s. "
    fewest, edits = grouping.groups_for_half, terms.edits(grouping.grouped_edits)
    if grouping.grouped_edits < total:
        edits += f" with a known organisation ({formats.percent(grouping.grouped_edits / total)} of all)"
    who = f"{fewest:,} of {groups} made at least half of" if grouping.active_groups > 1 else f"{groups} made"
    return f"{who} the {edits}, so the elephant factor is {fewest:,}. "


def _is_floor(group: GroupYear, pseudonyms: bool) -> bool:
    """Tell whether a group's absence factor stands for that number or any lower one."""
    return pseudonyms and group.is_named and group.absence_factor == MIN_MONTH_PEOPLE


def _largest(named: list[GroupYear], pseudonyms: bool, terms: CommunityTerms) -> list[str]:
    if not named or not (group := named[0]).edits:
        return []
    fewest, people = group.absence_factor, _people(group.editors)
    if group.editors == 1:
        who = ", all by one person"
    elif _is_floor(group, pseudonyms):
        who = f"; {fewest} or fewer of its {people} made at least half of those"
    elif fewest > 1 and 2 * _MAX_EVEN_RATIO * fewest >= group.editors:
        who = f", shared about evenly by {people}"
    else:
        who = f"; {fewest:,} of its {people} made at least half of those"
    return [
        "Of those that can be named, the largest is " if pseudonyms else "The largest is ",
        isolated(group.group),
        f", with {formats.percent(group.share)} of all {terms.edit}s{who}. ",
    ]


def _movers(named: list[GroupYear], total: int, pseudonyms: bool, terms: CommunityTerms) -> Iterator[str]:
    """Name the group that lost most edits since the year before, and the one that gained most."""
    changes = [(group, group.edits_before) for group in named if group.edits_before is not None]
    for sign, move in ((-1, "fall"), (1, "rise")):
        group, before = max(changes, key=lambda pair: sign * (pair[0].edits - pair[1]), default=(None, 0))
        least = max(_NOTABLE_SHARE * total, _NOTABLE_CHANGE * before, _NOTABLE_EDITS)
        if group and sign * (group.edits - before) >= least:
            yield from (f"{'Their' if pseudonyms else 'The'} largest {move} is in ", isolated(group.group))
            yield f", from {before:,} to {terms.edits(group.edits)}. "


def _change(group: GroupYear) -> Cell:
    if group.edits_before is None:
        return Cell(formats.MISSING, None)
    if not group.edits_before:
        return Cell("from 0", float(group.edits))
    change = group.edits / group.edits_before - 1
    return Cell(f"{change:+z,.0%}".replace("-", "\N{MINUS SIGN}"), change)


def _table(grouping: GroupingYear, pseudonyms: bool, terms: CommunityTerms) -> Markup:
    def absence_factor(group: GroupYear) -> Cell:
        is_floor = _is_floor(group, pseudonyms)
        text = f"{'≤' if is_floor else ''}{group.absence_factor:,}" if group.edits else formats.MISSING
        return Cell(text, group.absence_factor)

    cells: Cells[GroupYear] = {
        Column((grouping_kind(grouping.by) or "group").capitalize()): lambda group: isolated(group.group),
        Column("Share", formats.percent): lambda group: meter(group.share),
        Column("Change", str): _change,
        Column("Rests on", str): absence_factor,
        Column("People", formats.count): lambda group: group.editors,
        Column(terms.translate("Edits"), formats.count): lambda group: group.edits,
        Column("Newcomers", formats.count): lambda group: group.newcomers,
    }
    if all(group.edits_before is None for group in grouping.groups):
        del cells[Column("Change", str)]
    notes = []
    if any(group.group == NO_GROUP for group in grouping.groups):
        is_organisation = grouping_kind(grouping.by) == ORGANISATION
        notes += [f"{NO_GROUP} is {'free mail or ' if is_organisation else ''}unknown."]
    if gone := sum(not group.edits for group in grouping.groups):
        notes += [terms.translate(f"{plural(gone, 'group')} had edits only in the year before.")]
    if grouping.unlisted_groups:
        notes += [f"groups.csv has {grouping.unlisted_groups:,} smaller ones too."]
    return table_of(f"By {grouping.by}", grouping.groups, cells, note=" ".join(notes), first=6, printed=15)


def _chart(
    by: str, named: list[GroupYear], summary: GroupSummary, terms: CommunityTerms, marks: Mapping[date, str]
) -> Markup:
    lines = []
    for group in named[:_CHARTED_GROUPS]:
        months = np.datetime64(summary.last_month) + np.arange(1 - len(group.monthly_edits), 1)
        lines.append(Line(group.group, months.astype("datetime64[D]"), np.array(group.monthly_edits, float)))
    note = f"Months with fewer than {MIN_MONTH_PEOPLE} people are left out." if summary.pseudonyms else ""
    title = f"{terms.translate('Edits')} a month, by {by}"
    chart = lines and line_chart(
        title, lines, x=MONTH_AXIS, y=Axis(format=formats.count), note=note, marks=marks
    )
    return folded(f"The largest by {by}, month by month", chart or None)


def _introduction(summary: GroupSummary, terms: CommunityTerms) -> str:
    sentences = [f"These are the edits {_span(summary)}."]
    if any(group.edits_before is not None for grouping in summary.groupings for group in grouping.groups):
        sentences += ["“Change” compares a group's edits with the twelve months before."]
    sentences += ["“Rests on” is the fewest people who made half of a group's edits."]
    if summary.pseudonyms:
        sentences += [
            f"To protect their people, groups of under {MIN_GROUP_PEOPLE} are pooled as {SMALL_GROUPS}."
        ]
    return terms.translate(" ".join(sentences))


def groups_section(
    summary: GroupSummary, terms: CommunityTerms, marks: Mapping[date, str] | None = None
) -> Section | None:
    """Build the section, with a finding, a table and a chart for each entry of `by`. None without any."""
    if not summary.groupings:
        return None
    title, total = "Who does the work, and where", summary.concentration.edits
    if not total:
        return Section(title, [concentration_finding(summary, terms)])
    blocks = [_introduction(summary, terms)]
    for grouping in summary.groupings:
        named = [group for group in grouping.groups if group.is_named]
        finding = paragraph(
            strong(f"By {grouping.by}. "),
            _how_many_groups(grouping, total, terms),
            *_largest(named, summary.pseudonyms, terms),
            *_movers(named, total, summary.pseudonyms, terms),
        )
        chart = _chart(grouping.by, named, summary, terms, marks or {})
        blocks += [finding, _table(grouping, summary.pseudonyms, terms), chart]
    return Section(title, blocks)
