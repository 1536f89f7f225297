"""The report's section on the community's health, month by month."""

from functools import partial

import numpy as np
import pandas as pd
from markupsafe import Markup

from wikicast.community.health.monthly import BANDS, JOINED, RETURN_DAYS, VERY_ACTIVE_EDITS
from wikicast.community.health.retention import retention
from wikicast.community.outlook.features import MONTHS
from wikicast.community.terms import CommunityTerms
from wikicast.forecast.timeline.record import iso
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Bars, Line, bar_chart, line_chart
from wikicast.report.components.page import Section, bullets, folded, side_by_side
from wikicast.report.components.table import heatmap
from wikicast.report.forecast.findings import CommunityFindings
from wikicast.report.forecast.groups import concentration_finding
from wikicast.report.forecast.outlook import MONTH_AXIS, SHOWN_MONTHS, MonthSpan, whole_months
from wikicast.stats.shares import share_change, share_interval

_COHORT_YEARS = 4
_PEOPLE = Axis(format=formats.count)
_TWO_PLACES = partial(formats.decimal, places=2)
_RETURN = "{} to {} days later".format(*RETURN_DAYS)


def _month(day: pd.Timestamp) -> str:
    return f"{day:%b %Y}"


def _cohorts(months: pd.DataFrame) -> pd.DataFrame:
    """Newcomers in spans of twelve months, newest first: one month's are too few to compare."""
    # The first month's people are founders or, in an export that starts late, veterans.
    known = months[1:].dropna(subset="newcomers_retained").reset_index(names="day")
    spans = known.groupby(np.arange(len(known))[::-1] // MONTHS).agg(
        first=("day", "min"),
        last=("day", "max"),
        joined=("newcomers", "sum"),
        stayed=("newcomers_retained", "sum"),
    )
    return spans.head(_COHORT_YEARS).astype({"joined": float, "stayed": float})


def _newcomers_finding(cohorts: pd.DataFrame) -> str:
    if cohorts.empty:
        return f"It is too early to know how many newcomers come back {_RETURN}."
    now = cohorts.iloc[0]
    span = MonthSpan(np.datetime64(now["first"], "M"), np.datetime64(now["last"], "M"))
    if not now["joined"]:
        return f"Nobody joined {span}."
    share = share_interval(now["stayed"], now["joined"])
    text = (
        f"Of {plural(now['joined'], 'newcomer')} {span}, {formats.count(now['stayed'])} "
        f"({formats.percent(float(share.value))}) came back {_RETURN}."
    )
    if len(cohorts) == 1 or not cohorts["joined"][1]:
        return text
    before = share_interval(cohorts["stayed"][1], cohorts["joined"][1])
    change = share_change(share, before)
    verdict = "a rise" if change.low > 0 else "a fall" if change.high < 0 else "no clear change"
    low, high = (f"{round(100 * float(end)):+}".replace("+0", "0") for end in (change.low, change.high))
    return (
        f"{text} A year earlier it was {formats.percent(float(before.value))}: {verdict} "
        f"({low} to {high} points, with 95% confidence)."
    )


def _last_month_findings(months: pd.DataFrame) -> list[str]:
    last, name, findings = months.iloc[-1], _month(months.index[-1]), []
    if not last["edits"]:
        findings.append(f"There was no edit in {name}.")
    if len(months) > 1 and (before := months["editors"].iloc[-2]):
        findings.append(
            f"Of {plural(before, 'editor')} in {_month(months.index[-2])}, "
            f"{last['retained_editors']:,} came back in {name}."
        )
    return findings


def _joining_years(months: pd.DataFrame, terms: CommunityTerms) -> Markup:
    means = months.filter(like=JOINED).mean()
    means = means[means > 0]
    return bar_chart(
        terms.translate("Very active editors, by the year they joined"),
        means.index.str.removeprefix(JOINED).tolist(),
        [Bars("People", means.to_numpy())],
        axis=Axis(format=_TWO_PLACES),
        note=terms.translate(
            f"People with {VERY_ACTIVE_EDITS} or more edits in a month, "
            f"on average over the last {plural(len(months), 'month')}."
        ),
    )


def _returns(cohorts: pd.DataFrame, terms: CommunityTerms) -> Markup:
    return bar_chart(
        f"Newcomers who came back {_RETURN}",
        [f"{_month(span.first)} to {_month(span.last)}" for span in cohorts.itertuples()],
        [Bars("Came back", *share_interval(cohorts["stayed"].to_numpy(), cohorts["joined"].to_numpy()))],
        axis=Axis(format=formats.percent),
        note=terms.translate("By the month of their first edit, with 95% intervals."),
    )


def _retention_by_cohort(findings: CommunityFindings) -> Markup:
    period, starts, sizes, active = retention(findings.timeline)
    chart = heatmap(
        f"Newcomers who are active in each later {period}",
        [f"{iso(int(start))[:10]} ({size:,})" for start, size in zip(starts, sizes, strict=True)],
        [f"+{later}" for later in range(1, active.shape[1] + 1)],
        active,
        corner="Joined from",
        note=f"Each row follows those who joined in the {period} from its date. Their number is in brackets.",
    )
    return folded("How long newcomers stay", chart)


def health_findings(findings: CommunityFindings) -> list[str]:
    """State the community's health in a few sentences."""
    months = whole_months(findings.monthly)
    if months.empty:
        return ["Health is measured by calendar month, and the first has not ended yet."]
    sentences = [*_last_month_findings(months), _newcomers_finding(_cohorts(months))]
    return [concentration_finding(findings.groups, findings.terms), *map(findings.terms.translate, sentences)]


def health(findings: CommunityFindings) -> Section:
    """Build the section: the findings in words, and then their charts."""
    months, terms = whole_months(findings.monthly), findings.terms
    if months.empty:
        return Section("Health", [*health_findings(findings), _retention_by_cohort(findings)])
    shown, active_edits = months.tail(SHOWN_MONTHS), findings.outlook.active_edits

    def chart(title: str, names: dict[str, str], note: str = "", axis: Axis = _PEOPLE) -> Markup:
        lines = [
            Line(terms.translate(name), shown.index, shown[column].astype(float))
            for column, name in names.items()
        ]
        return line_chart(
            terms.translate(title),
            lines,
            x=MONTH_AXIS,
            y=axis,
            note=terms.translate(note),
            marks=findings.marks,
        )

    active = chart(
        "New and returning active editors",
        {"returning_active_editors": "Returning", "new_active_editors": "New"},
        f"People with {active_edits} or more edits. New ones made their first edit in that month.",
    )
    absence = chart(
        "The fewest people who make half the edits",
        {"absence_factor": "People"},
        "In each month. The lower, the more is lost if they leave.",
    )
    bands = chart(
        "Editors by their edits in the month",
        {band: band.removeprefix("editors_").replace("_plus", "+").replace("_", " to ") for band in BANDS},
    )
    retained = chart(
        "Editors retained from the month before", {"editors": "All editors", "retained_editors": "Retained"}
    )
    gini = chart(
        "How unevenly the edits are shared",
        {"gini": "Gini coefficient"},
        "The Gini coefficient: 0 if all editors do as much, and near 1 if a few of many do nearly all.",
        Axis(format=_TWO_PLACES, high=1),
    )
    blocks = [
        bullets(health_findings(findings)),
        side_by_side(active, absence),
        _returns(_cohorts(months), terms),
        folded(
            "Who does how much, and who stays",
            side_by_side(bands, retained),
            side_by_side(gini, _joining_years(months.tail(MONTHS), terms)),
        ),
        _retention_by_cohort(findings),
    ]
    return Section("Health", blocks)
