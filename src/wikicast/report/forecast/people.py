"""The report's sections on people: whom to contact, and everyone's forecast."""

import heapq
from itertools import chain, islice

import pandas as pd
from markupsafe import Markup

from wikicast.community.contacts.table import with_reasons
from wikicast.forecast.contact_lists.lists import (
    FADING,
    GONE_DAYS,
    MAJORITY,
    MIN_EDITS,
    MIN_P_DROP,
    NEWCOMER,
    QUIET,
    QUIET_DAYS,
    most_urgent_first,
)
from wikicast.forecast.contact_lists.records import edits_by_month
from wikicast.forecast.features.samples import ACTIVE_DAYS
from wikicast.forecast.timeline.record import DAY, iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.forecast.total import forecast_total
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.page import (
    Section,
    chips,
    file_link,
    folded,
    isolated,
    notice,
    paragraph,
    strong,
    unbroken,
)
from wikicast.report.components.table import Cell, Column, sparkline, table
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.left_out import excluded_accounts

MAX_NAMED, MAX_LISTED, MAX_SEARCHABLE = 10, 100, 5000
TITLES = {FADING: "Still here but fading", QUIET: "Recently gone quiet", NEWCOMER: "Promising newcomers"}
_AT_RISK = f"whose chance of a drop is {MIN_P_DROP:.0%} or more"
_RULES = {
    FADING: f"frequent editors seen in the last {QUIET_DAYS} days {_AT_RISK}",
    QUIET: f"frequent editors last seen {QUIET_DAYS} to {GONE_DAYS} days ago {_AT_RISK}",
    NEWCOMER: "newcomers who will probably become regulars, with an edit a month on average, "
    "and will probably not drop",
}


def key_person(findings: Findings) -> Markup | None:
    """Warn if one person made most of last year's edits."""
    terms, people = findings.terms, findings.people
    top = with_reasons(people.nlargest(1, "edits_last_year"), terms).iloc[0]
    if top["share_last_year"] <= MAJORITY or top["edits_last_year"] < 3:
        return None
    made = top["edits_last_year"]
    return notice(
        strong(f"One person carries this {terms.place}. "),
        isolated(top["shown"]),
        f" made {made:,} of the last year's {terms.edits(made / top['share_last_year'])}, the latest on ",
        unbroken(top["last_edit"]),
        f". Their chance of a drop is {formats.percent(top['p_drop'])}, and of no {terms.edit} at all "
        f"{formats.percent(1 - top['p_active'])}.",
    )


def _new(findings: Findings) -> list[str]:
    return findings.contacts.loc[findings.contacts["new"].fillna(False), "user"].tolist()


def _listing(findings: Findings, group: str) -> Markup:
    terms, everyone = findings.terms, most_urgent_first(findings.people)
    members = everyone[everyone["list"] == group]
    listed = with_reasons(members.head(MAX_LISTED), terms)
    new = set(_new(findings))
    months = edits_by_month(findings.timeline, listed["editor"].to_numpy(), findings.timeline.cutoff)
    chances = {"p_regular": "Chance of becoming a regular"} if group == NEWCOMER else {}
    chances["p_drop"] = "Chance of a drop"
    columns = [
        Column(terms.translate("Editor")),
        Column("Why", wide=True),
        *(Column(title, formats.percent) for title in chances.values()),
        Column(terms.translate("Edits at risk"), formats.count),
        Column(terms.translate("Last edit")),
        Column(terms.translate("Edits last year"), formats.count),
        Column("By month"),
    ]
    rows = [
        [
            Markup("{} {}").format(person.shown, chips(["new"])) if person.user in new else person.shown,
            person.reasons,
            *(getattr(person, chance) for chance in chances),
            person.edits_at_risk,
            unbroken(person.last_edit),
            person.edits_last_year,
            sparkline(recent, terms.translate("Edits in each of the last 12 months")),
        ]
        for person, recent in zip(listed.itertuples(), months, strict=True)
    ]
    rule = terms.translate(_RULES[group])
    note = f"{rule.capitalize()}."
    if len(members) > MAX_LISTED:
        note += f" Only the first {MAX_LISTED} are here; contacts.csv has all."
    title = f"{TITLES[group]} ({len(members):,})"
    listing = table(title, columns, rows, note=note, first=5, printed=MAX_LISTED, search="")
    return listing or paragraph(strong(f"{TITLES[group]}: nobody. "), f"There are no {rule}.")


def _newly_listed(findings: Findings) -> Markup | None:
    if not (earlier := findings.track_record.forecasts):
        return None
    names = findings.people.set_index("user")["shown"][_new(findings)]
    shown = Markup(", ").join(map(isolated, names.head(MAX_NAMED))) or "nobody"
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return paragraph(strong(f"New on the lists since {earlier[0].cutoff[:10]}: "), shown, more, ".")


def _why_left(findings: Findings, person: pd.Series, earlier_list: str) -> str:
    """Say why someone is no longer listed, from their row of today's forecast, which is null without one."""
    terms = findings.terms
    if pd.isna(person["shown"]):
        return f"no longer forecast: no {terms.edit} for a year, renamed, or left out"
    if person["quiet_days"] > (QUIET_DAYS if earlier_list == NEWCOMER else GONE_DAYS):
        return f"no {terms.edit} for {person['quiet_days'] // 1:.0f} days"
    if earlier_list == NEWCOMER:
        if not person["is_newcomer"]:
            return "no longer new"
        return (
            f"the chance of becoming a regular is now {formats.percent(person['p_regular'])}, "
            f"and of a drop {formats.percent(person['p_drop'])}"
        )
    if not person["could_drop"]:
        return f"no longer a frequent {terms.editor}"
    return f"the chance of a drop is now under {MIN_P_DROP:.0%}"


def _left_the_lists(findings: Findings) -> list[Markup]:
    if not (earlier := findings.track_record.forecasts):
        return []
    left = findings.contacts.attrs["left"]
    heading = strong(f"Left the lists since {earlier[0].cutoff[:10]}: ")
    if not left:
        return [paragraph(heading, "nobody.")]
    today = findings.people.set_index("user").reindex(list(islice(left, MAX_LISTED)))
    # Pseudonyms are given out anew in each run, and only to those who are forecast.
    names = today["shown"].fillna("Someone" if findings.is_anonymous else today.index.to_series())
    more = f" and {len(left) - MAX_NAMED:,} more" if len(left) > MAX_NAMED else ""
    columns = [Column(findings.terms.translate("Editor")), Column("Was on"), Column("Why", wide=True)]
    rows = [
        [names[user], TITLES[left[user]], _why_left(findings, person, left[user])]
        for user, person in today.iterrows()
    ]
    note = f"Only the first {MAX_LISTED} are here." if len(left) > MAX_LISTED else ""
    return [
        paragraph(heading, Markup(", ").join(map(isolated, names.head(MAX_NAMED))), more, "."),
        folded(
            "Why they left the lists",
            table(f"No longer listed ({len(left):,})", columns, rows, note=note, search=""),
        ),
    ]


def whom_to_contact(findings: Findings) -> Section:
    """Build the section with the three contact lists."""
    days = plural(findings.model.horizon_days, "day")
    definitions = findings.terms.translate(
        f"A drop means making, in {findings.horizon}, at most a quarter of the edits made in the {days} "
        f"before. A frequent editor made {MIN_EDITS} or more edits in the last year, or a large share. "
        "Each list is in order of the edits at risk: the chance of a drop times the person's recent edits. "
    )
    introduction = paragraph(definitions, "The lists are also in ", file_link("contacts.csv"), ".")
    lists = [_listing(findings, group) for group in TITLES]
    changes = [_newly_listed(findings), *_left_the_lists(findings)]
    return Section("Whom to contact", [introduction, key_person(findings), *changes, *lists])


def _long_silent(timeline: AnyTimeline, limit: int) -> list[tuple[int, str]]:
    """Find the last edit and name of up to `limit` people with no edit in the last year, latest first."""
    silent: list[tuple[int, str]] = []
    for shard in timeline.shards():
        last_edits = shard.spans[:, 1]
        is_silent = last_edits < timeline.cutoff - ACTIVE_DAYS * DAY
        in_shard = zip(last_edits[is_silent].tolist(), shard.names()[is_silent], strict=True)
        silent = heapq.nlargest(limit, chain(silent, in_shard))
    return silent


def _without_forecast(findings: Findings) -> list[tuple[str, str]]:
    """List the names that a reader may search for in vain, each with the reason."""
    if findings.is_anonymous:
        return []
    silent = [
        (name, f"no forecast, after over a year without {findings.terms.edit}s. Last seen {iso(last)[:10]}.")
        for last, name in _long_silent(findings.timeline, MAX_SEARCHABLE)
    ]
    excluded = excluded_accounts(findings).head(MAX_SEARCHABLE)
    return silent + [(row.user, f"no forecast; left out ({row.reason}).") for row in excluded.itertuples()]


def find_anyone(findings: Findings) -> Section:
    """Build the section with a searchable table of each editor's forecast."""
    terms, people = findings.terms, findings.people
    # Whoever is on a list, then the busiest.
    order = (
        people[["edits_last_year"]]
        .assign(is_listed=people["list"] != "")
        .sort_values(["is_listed", "edits_last_year"], ascending=False, kind="stable")
    )
    shown = with_reasons(people.loc[order.index[:MAX_SEARCHABLE].sort_values()], terms)
    columns = [
        Column(terms.translate("Editor")),
        Column("Record", wide=True),
        Column("Forecast (80% range)", formats.count),
        Column(terms.translate("Chance of any edit"), formats.percent),
        Column("Chance of a drop", formats.percent),
        Column(terms.translate("Edits last year"), formats.count),
        Column("List"),
    ]
    rows = [
        [
            person.shown,
            person.reasons,
            Cell(f"{person.edits:,.0f} ({person.edits_low:,} to {person.edits_high:,})", person.edits),
            person.p_active,
            person.p_drop,
            person.edits_last_year,
            person.list,
        ]
        for person in shown.itertuples()
    ]
    note = f"The forecast is of {terms.edit}s in {findings.horizon}."
    if len(people) > MAX_SEARCHABLE:
        note += f" This page holds {MAX_SEARCHABLE:,} of {len(people):,}."
    no_match = terms.translate(
        "Nobody on this page matches. Only people with an edit in the year before "
        f"{iso(findings.timeline.cutoff)[:10]} get a forecast; bots and anonymous editors do not. "
        "forecast.csv has everyone who does."
    )
    listing = table(
        f"Each {terms.editor}, by forecast",
        columns,
        rows,
        note=Markup("{} {} has everyone.").format(note, file_link("forecast.csv")),
        first=3,
        printed=20,
        search="Search by name",
        absent=_without_forecast(findings),
        no_match=no_match,
    )
    total = forecast_total(people["mean_edits"])
    together = (
        f"In all, the {terms.editors(total.editors)} here should make about {terms.edits(total.value)} in "
        f"{findings.horizon} (80% range {total.low:,} to {total.high:,}). That allows for rare bursts, so it "
        "is more than the forecasts above add up to. Unlike the outlook, it leaves out future newcomers."
    )
    return Section("Find anyone", [listing, together])
