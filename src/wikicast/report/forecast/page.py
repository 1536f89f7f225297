"""The forecast's report.html."""

from dataclasses import replace

from markupsafe import Markup

from wikicast.community.health.retention import retention
from wikicast.forecast.timeline.record import iso
from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components.page import Section, folded, side_by_side, write_page
from wikicast.report.components.table import heatmap
from wikicast.report.forecast.details import details
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.health import health
from wikicast.report.forecast.left_out import suspected_bots
from wikicast.report.forecast.outlook import fan_charts, headline
from wikicast.report.forecast.people import find_anyone, whom_to_contact
from wikicast.report.forecast.trust import caution, earlier_forecasts, trust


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
    section = health(findings.monthly, findings.words)
    return replace(section, blocks=[*section.blocks, _cohorts(findings)])


def write_report(path: StrPath, name: str, findings: Findings) -> None:
    words, days = findings.words, plural(findings.model.horizon_days, "day")
    editors, active_editors, newcomers, edits = fan_charts(findings.outlook, findings.monthly, words)
    write_page(
        path,
        title=f"Forecast for {name}",
        subtitle=f"From {iso(findings.timeline.cutoff)[:10]}: the {words.place} for 12 months, each "
        f"{words.editor} for {days}." + findings.is_anonymous * " Names are replaced with pseudonyms.",
        headline=headline(findings.outlook, words),
        simulated=findings.model.simulated,
        lead=[
            caution(findings),
            suspected_bots(findings),
            side_by_side(editors, edits),
            folded(
                words.translate("The outlook for active editors and newcomers"),
                side_by_side(active_editors, newcomers),
            ),
        ],
        sections=[
            whom_to_contact(findings),
            find_anyone(findings),
            _health(findings),
            earlier_forecasts(findings),
            trust(findings),
            details(findings),
        ],
    )
