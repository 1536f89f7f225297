"""The report's section "Whom to welcome": the latest arrivals, and retention by first experience."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from wikicast.community.health.monthly import RETURN_DAYS
from wikicast.community.newcomers.arrivals import Newcomers, NewcomerSummary
from wikicast.community.newcomers.experience import FIRST_DAYS, ExperienceGroup
from wikicast.community.newcomers.returning import ARRIVAL_DAYS
from wikicast.community.terms import CommunityTerms
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Bars, bar_chart
from wikicast.report.components.page import Section, chips, file_link, folded, link, paragraph, unbroken
from wikicast.report.components.table import Cells, Column, table_of
from wikicast.stats.shares import share_interval

MAX_ARRIVALS_SHOWN = 2000
_WEEK = pd.Timedelta(days=7)
_TITLES = {
    "days": f"By how many of their first {FIRST_DAYS} days had an edit",
    "reverted": "By whether their first edit was reverted",
    "area": "By the area of their first edit",
}


def _name_cell(person: pd.Series) -> Markup:
    name = link(person["user"], person["link"]) if pd.notna(person["link"]) else person["user"]
    return Markup("{} {}").format(name, chips(["this week"])) if person["is_this_week"] else name


def _listing(people: pd.DataFrame, summary: NewcomerSummary, terms: CommunityTerms) -> Markup:
    cells: Cells[pd.Series] = {
        Column("Newcomer"): _name_cell,
        Column("Chance of coming back", formats.percent): lambda person: person["p_return"],
        Column(terms.translate("First edit")): lambda person: unbroken(person["first_edit"]),
        Column(terms.translate("Edits"), formats.count): lambda person: person["edits"],
        Column("Days active", formats.count): lambda person: person["active_days"],
    }
    optional = {"reverts": Column("Reverted", formats.count), "main_pages": Column("Main pages", wide=True)}
    for name, column in optional.items():
        if people[name].notna().any():
            cells[column] = lambda person, name=name: None if pd.isna(person[name]) else person[name]  # type: ignore[misc]
    note = (
        f"Coming back means any {terms.edit} in the {plural(summary.horizon_days, 'day')} "
        f"from {summary.cutoff[:10]}."
    )
    if not summary.is_held_out:
        note += (
            " The pretrained model behind the chances learnt from this history, so it may know that period."
        )
    if len(people) > MAX_ARRIVALS_SHOWN:
        note += f" This page holds the first {MAX_ARRIVALS_SHOWN:,}."
    return table_of(
        f"Arrivals of the last {ARRIVAL_DAYS} days ({len(people):,})",
        (person for _, person in people.head(MAX_ARRIVALS_SHOWN).iterrows()),
        cells,
        note=Markup("{} {} has everyone.").format(note, file_link("newcomers.csv")),
        first=5,
        search="Search",
    )


def _retention_chart(title: str, groups: list[ExperienceGroup]) -> Markup:
    came_back, sizes = np.array([(group.came_back, group.newcomers) for group in groups]).T
    return bar_chart(
        title,
        [f"{group.group} ({group.newcomers:,})" for group in groups],
        [Bars("Came back", *share_interval(came_back, sizes))],
        axis=Axis(format=formats.percent),
    )


def _retention(summary: NewcomerSummary, terms: CommunityTerms) -> Markup | None:
    if not summary.retention or not summary.earlier_arrived:
        return None
    first, last = summary.earlier_arrived
    introduction = (
        f"Of the {plural(summary.earlier_newcomers, 'newcomer')} from "
        f"{first} to {last}, the share who came back "
        f"{RETURN_DAYS[0]} to {RETURN_DAYS[1]} days after their first {terms.edit}, with 95% intervals. "
        "The groups differ in other ways too, so this shows what goes with staying, not what causes it."
    )
    charts = [
        _retention_chart(terms.translate(title), groups)
        for experience, title in _TITLES.items()
        if (groups := [group for group in summary.retention if group.experience == experience])
    ]
    return folded("Retention by first experience", introduction, *charts)


def newcomers_section(newcomers: Newcomers, terms: CommunityTerms) -> Section:
    """Build the section. Under pseudonyms it shows no name, page or link."""
    people, summary = newcomers.shareable_table(), newcomers.summary
    week_start = f"{pd.Timestamp(summary.cutoff) - _WEEK:%Y-%m-%d}"
    people = people.assign(is_this_week=people["first_edit"] >= week_start)
    period = f"in the {ARRIVAL_DAYS} days before {summary.cutoff[:10]}"
    finding = f"Nobody made their first {terms.edit} {period}."
    if len(people):
        finding = (
            f"{plural(len(people), 'newcomer')} made their first {terms.edit} {period}, and "
            f"{people['is_this_week'].sum():,} of them in the last week, from {week_start}. "
            f"About {people['p_return'].sum():,.0f} should come back."
        )
    blocks = [paragraph(finding), _listing(people, summary, terms), _retention(summary, terms)]
    return Section("Whom to welcome", blocks)
