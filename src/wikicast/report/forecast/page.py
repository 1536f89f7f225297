"""The forecast's report.html, and outlook.html: its outlook, health and groups alone."""

from dataclasses import replace

from markupsafe import Markup

from wikicast.forecast.timeline.record import DAY, iso
from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components.page import Section, code, notice, strong, write_page
from wikicast.report.forecast.cohorts import cohorts_section
from wikicast.report.forecast.details import details
from wikicast.report.forecast.findings import CommunityFindings, Findings
from wikicast.report.forecast.groups import groups_section
from wikicast.report.forecast.health import health
from wikicast.report.forecast.left_out import suspected_bots
from wikicast.report.forecast.newcomers import newcomers_section
from wikicast.report.forecast.outlook import headline, outlook_blocks, yearly_peaks
from wikicast.report.forecast.people import find_anyone, whom_to_contact
from wikicast.report.forecast.track_record import earlier_forecasts
from wikicast.report.forecast.trust import caution, headline_warning, trust


def _backtest_notice() -> Markup:
    return notice(
        strong("The history goes on past the cutoff. "),
        "So this page shows what would have been forecast then, and is not added to the track record. "
        "To issue a forecast, leave ",
        code("cutoff"),
        " unset.",
        tone="plain",
    )


def _subtitle(findings: CommunityFindings) -> str:
    terms = findings.terms
    subtitle = f"From {iso(findings.timeline.cutoff)[:10]}: the {terms.place} for 12 months"
    if isinstance(findings, Findings):
        subtitle += f", each {terms.editor} for {plural(findings.model.horizon_days, 'day')}"
    return f"{subtitle}. Names are replaced with pseudonyms." if findings.is_anonymous else f"{subtitle}."


def caveat(findings: CommunityFindings) -> str:
    """Say, after the headline, whether this is a backtest and whether the local record is poor."""
    sentences = ["This is a backtest." if findings.is_backtest else "", headline_warning(findings)]
    return " ".join(filter(None, sentences))


def _find_anyone(findings: Findings) -> Section:
    """Build the section on each editor, with a warning if its period holds a peak of the outlook's."""
    section = find_anyone(findings)
    last_month = iso(findings.timeline.cutoff + findings.model.horizon_days * DAY - 1)[:7]
    if not (yearly_peaks(findings.outlook, findings.monthly)["month"] <= last_month).any():
        return section
    warning = notice(
        strong("A yearly peak falls in this period. "),
        findings.terms.translate(
            "Only the outlook allows for it, so each editor's forecast and their total may be too low."
        ),
    )
    return replace(section, blocks=[*section.blocks, warning])


def whom_to_welcome(findings: CommunityFindings) -> Section | None:
    """Build the section on newcomers, if they were listed."""
    return newcomers_section(findings.newcomers, findings.terms) if findings.newcomers else None


def did_it_work(findings: CommunityFindings) -> Section | None:
    """Build the section on cohorts and events, if they were compared."""
    if findings.cohorts is None or findings.events is None:
        return None
    return cohorts_section(findings.cohorts, findings.events, findings.monthly, findings.terms)


def write_report(path: StrPath, name: str, findings: CommunityFindings) -> None:
    """Write the report of the community called `name`. Only `Findings` give the sections on each editor."""
    terms = findings.terms
    trained = findings if isinstance(findings, Findings) else None
    write_page(
        path,
        title=f"Forecast for {name}",
        subtitle=_subtitle(findings),
        headline=headline(findings.outlook, terms),
        caveat=caveat(findings),
        simulated=findings.history.simulated,
        lead=[
            caution(trained) if trained else None,
            _backtest_notice() if findings.is_backtest else None,
            suspected_bots(findings),
        ],
        overview=outlook_blocks(findings.outlook, findings.monthly, terms, findings.marks),
        sections=[
            whom_to_contact(trained) if trained else None,
            whom_to_welcome(findings),
            _find_anyone(trained) if trained else None,
            health(findings),
            groups_section(findings.groups, terms, findings.marks),
            did_it_work(findings),
            earlier_forecasts(trained.track_record, terms) if trained else None,
            trust(findings),
            details(findings),
        ],
    )
