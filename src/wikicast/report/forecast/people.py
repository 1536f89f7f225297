"""The report's people: whom to contact, and everyone's forecast."""

from markupsafe import Markup

from wikicast.community.contacts.lists import (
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
from wikicast.community.contacts.records import edits_by_month
from wikicast.community.contacts.table import with_reasons
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.page import Section, chips, isolated, notice, paragraph, strong, unbroken
from wikicast.report.components.table import Cell, Column, sparkline, table
from wikicast.report.forecast.findings import Findings

MOST_NAMED, MOST_LISTED, MOST_FINDABLE = 10, 100, 5000
TITLES = {FADING: "Still here but fading", QUIET: "Recently gone quiet", NEWCOMER: "Promising newcomers"}
_AT_RISK = f"whose chance of a drop is {MIN_P_DROP:.0%} or more"
_RULES = {
    FADING: f"regulars seen in the last {QUIET_DAYS} days {_AT_RISK}",
    QUIET: f"regulars last seen {QUIET_DAYS} to {GONE_DAYS} days ago {_AT_RISK}",
    NEWCOMER: "newcomers who are more likely than not to become regulars, with an edit a month on average",
}


def carried(findings: Findings) -> Markup | None:
    """A notice, if one person did most of last year's work."""
    words, people = findings.words, findings.people
    top = with_reasons(people.nlargest(1, "edits_last_year"), words).iloc[0]
    if top["share_last_year"] <= MAJORITY or top["edits_last_year"] < 3:
        return None
    made = top["edits_last_year"]
    return notice(
        strong(f"One person carries this {words.place}. "),
        isolated(top["shown"]),
        f" made {made:,} of the last year's {words.edits(made / top['share_last_year'])}, the latest on ",
        unbroken(top["last_edit"]),
        f". Their chance of a drop is {formats.percent(top['p_drop'])}, and of no {words.edit} at all "
        f"{formats.percent(1 - top['p_active'])}.",
    )


def _new(findings: Findings) -> list[str]:
    return findings.contacts.loc[findings.contacts["new"].fillna(False), "user"].tolist()


def _listing(findings: Findings, group: str) -> Markup:
    words, everyone = findings.words, most_urgent_first(findings.people)
    members = everyone[everyone["list"] == group]
    listed = with_reasons(members.head(MOST_LISTED), words)
    new = set(_new(findings))
    months = edits_by_month(findings.timeline, listed["editor"].to_numpy(), findings.timeline.cutoff)
    columns = [
        Column(words.translate("Editor")),
        Column("Why", wide=True),
        Column("Chance of becoming a regular" if group == NEWCOMER else "Chance of a drop", formats.percent),
        Column(words.translate("Edits at risk"), formats.count),
        Column(words.translate("Last edit")),
        Column(words.translate("Edits last year"), formats.count),
        Column("By month"),
    ]
    rows = [
        [
            Markup("{} {}").format(person.shown, chips(["new"])) if person.user in new else person.shown,
            person.reasons,
            person.p_regular if group == NEWCOMER else person.p_drop,
            person.edits_at_risk,
            unbroken(person.last_edit),
            person.edits_last_year,
            sparkline(recent, words.translate("Edits in each of the last 12 months")),
        ]
        for person, recent in zip(listed.itertuples(), months, strict=True)
    ]
    more = f" Only {MOST_LISTED} are here; contacts.csv has all." if len(members) > MOST_LISTED else ""
    title = f"{TITLES[group]} ({len(members):,})"
    rule = words.translate(_RULES[group])
    listing = table(title, columns, rows, note=f"{rule.capitalize()}.{more}", first=5, search="")
    return listing or paragraph(strong(f"{TITLES[group]}: nobody. "), f"There are no {rule}.")


def _newly_listed(findings: Findings) -> Markup | None:
    if not (earlier := findings.track_record.forecasts):
        return None
    names = findings.people.set_index("user")["shown"][_new(findings)]
    shown = Markup(", ").join(map(isolated, names.head(MOST_NAMED))) or "nobody"
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return paragraph(strong(f"New on the lists since {earlier[0].cutoff[:10]}: "), shown, more, ".")


def whom_to_contact(findings: Findings) -> Section:
    days = plural(findings.model.horizon_days, "day")
    introduction = findings.words.translate(
        f"A drop means making, in the next {days}, at most a quarter of the edits made in the last {days}. "
        "Each list is in order of the edits at risk: that chance times the person's usual work. "
        f"A regular made {MIN_EDITS} or more edits in the last year, or a large share of them."
    )
    lists = [_listing(findings, group) for group in TITLES]
    return Section(
        "Whom to contact",
        [introduction, carried(findings), _newly_listed(findings), *lists],
    )


def find_anyone(findings: Findings) -> Section:
    words, people = findings.words, findings.people
    # Whoever is on a list, then the busiest.
    order = (
        people[["edits_last_year"]]
        .assign(is_listed=people["list"] != "")
        .sort_values(["is_listed", "edits_last_year"], ascending=False, kind="stable")
    )
    shown = with_reasons(people.loc[order.index[:MOST_FINDABLE].sort_values()], words)
    columns = [
        Column(words.translate("Editor")),
        Column("Record", wide=True),
        Column("Forecast (80% range)", formats.count),
        Column(words.translate("Chance of any edit"), formats.percent),
        Column("Chance of a drop", formats.percent),
        Column(words.translate("Edits last year"), formats.count),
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
    note = f"The forecast is of {words.edit}s in the next {plural(findings.model.horizon_days, 'day')}."
    if len(people) > MOST_FINDABLE:
        note += f" This page holds {MOST_FINDABLE:,} of {len(people):,}; forecast.csv has everyone."
    title = f"Each {words.editor}, by forecast"
    return Section("Find anyone", [table(title, columns, rows, note=note, first=3, search="Search by name")])
