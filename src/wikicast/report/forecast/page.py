"""The forecast's report.html."""

from dataclasses import replace

from markupsafe import Markup

from wikicast.community.health.retention import retention
from wikicast.forecast.timeline.record import iso
from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components.page import Section, code, folded, notice, strong, write_page
from wikicast.report.components.table import heatmap
from wikicast.report.forecast.details import details
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.health import health
from wikicast.report.forecast.left_out import suspected_bots
from wikicast.report.forecast.outlook import headline, outlook_blocks
from wikicast.report.forecast.people import find_anyone, whom_to_contact
from wikicast.report.forecast.track_record import earlier_forecasts
from wikicast.report.forecast.trust import caution, headline_warning, trust


def _cohorts(findings: Findings) -> Markup:
    period, starts, sizes, active = retention(findings.timeline)
    chart = heatmap(
        f"Share of each cohort that is active in each later {period}",
        [f"{iso(int(start))[:10]} ({size:,})" for start, size in zip(starts, sizes, strict=True)],
        [f"+{later}" for later in range(1, active.shape[1] + 1)],
        active,
        corner=f"Joined in the {period} from (people)",
    )
    return folded("Retention by cohort", chart)


def _health(findings: Findings) -> Section:
    section = health(findings.monthly, findings.terms, findings.outlook.active_edits)
    return replace(section, blocks=[*section.blocks, _cohorts(findings)])


def _backtest_notice(findings: Findings) -> Markup | None:
    if not findings.track_record.is_backtest:
        return None
    return notice(
        strong("The history goes on past the cutoff. "),
        "So this page shows what would have been forecast then, and is not added to the track record. "
        "To issue a forecast, leave ",
        code("cutoff"),
        " unset.",
        tone="plain",
    )


def write_report(path: StrPath, name: str, findings: Findings) -> None:
    """Write the report of the community called `name`."""
    terms, days = findings.terms, plural(findings.model.horizon_days, "day")
    subtitle = (
        f"From {iso(findings.timeline.cutoff)[:10]}: the {terms.place} for 12 months, "
        f"each {terms.editor} for {days}."
    )
    if findings.is_anonymous:
        subtitle += " Names are replaced with pseudonyms."
    sentences = [
        headline(findings.outlook, terms),
        "This is a backtest." if findings.track_record.is_backtest else "",
        headline_warning(findings),
    ]
    write_page(
        path,
        title=f"Forecast for {name}",
        subtitle=subtitle,
        headline=" ".join(filter(None, sentences)),
        simulated=findings.model.simulated,
        lead=[
            caution(findings),
            _backtest_notice(findings),
            suspected_bots(findings),
            *outlook_blocks(findings.outlook, findings.monthly, terms),
        ],
        sections=[
            whom_to_contact(findings),
            find_anyone(findings),
            _health(findings),
            earlier_forecasts(findings.track_record, terms),
            trust(findings),
            details(findings),
        ],
    )
