"""What a `Forecaster` shows in a notebook: a summary, charts and the page, all from the report's parts."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from wikicast.community.periods import MEASURES
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.report.components import formats
from wikicast.report.components.downloads import ChartFiles, charts_in, with_source
from wikicast.report.components.page import Section, bullets, paragraph, strong
from wikicast.report.components.table import Column, table
from wikicast.report.forecast.findings import CommunityFindings
from wikicast.report.forecast.groups import groups_section
from wikicast.report.forecast.health import health, health_findings
from wikicast.report.forecast.outlook import (
    MEASURE_NAMES,
    average_chart,
    fan_chart,
    headline,
    mean_text,
    outlook_direction,
    peak_finding,
    range_text,
)
from wikicast.report.forecast.page import caveat, did_it_work, whom_to_welcome
from wikicast.report.forecast.trust import verdicts

# The sections whose charts `plot` draws, by the name that asks for them.
_SECTIONS: dict[str, Callable[[CommunityFindings], Section | None]] = {
    "health": health,
    "groups": lambda findings: groups_section(findings.groups, findings.terms, findings.marks),
    "events": did_it_work,
    "retention": whom_to_welcome,
}


@dataclass(frozen=True, repr=False, eq=False)
class CommunitySummary:
    """A community's outlook and health in brief. It prints as text, and shows as HTML in a notebook.

    Attributes
    ----------
    headline : str
        The outlook for editors, in the words that open the report.
    verdict : str
        Its first words: "Up", "Down", "Too close to call", or why there is no verdict.
    p_growth : float or None
        The chance that the next twelve months have more editors a month than the last twelve.
    peak : str
        The coming months in which a yearly peak is expected, in words. Empty if there is none.
    table : DataFrame
        For each measure: its `verdict`, the monthly average of the `last` twelve months, the expected `value`
        for the next twelve, its 80% interval `low` to `high`, and `p_growth`.
    health : list of str
        The findings of the report's section on health.
    trust : str
        How the outlook did when it was tested on this community's past.
    """

    headline: str
    verdict: str
    p_growth: float | None
    peak: str
    table: pd.DataFrame
    health: list[str]
    trust: str
    _table_html: Markup

    def __repr__(self) -> str:
        findings = "\n".join(f"- {finding}" for finding in self.health)
        return "\n\n".join(
            filter(
                None,
                [self.headline, self.peak, self.table.to_string(index_names=False), findings, self.trust],
            )
        )

    def _repr_html_(self) -> str:
        blocks = [paragraph(strong(self.headline), " ", self.peak), self._table_html, bullets(self.health)]
        return str(Markup().join([*blocks, paragraph(self.trust)]))


def summarise_community(findings: CommunityFindings) -> CommunitySummary:
    """Collect the report's headline, outlook and findings on health."""
    years, terms = findings.outlook.year, findings.terms
    rows = {measure: {"verdict": outlook_direction(year), **asdict(year)} for measure, year in years.items()}
    frame = pd.DataFrame.from_dict(rows, orient="index").drop(columns="is_mostly_zero")
    columns = [
        Column("Each month"),
        Column("Verdict"),
        Column("Last 12 months", mean_text),
        Column("Next 12 months", mean_text),
        Column("80% range", str),
        Column("Chance of growth", formats.percent),
    ]
    shown = [
        [
            terms.translate(MEASURE_NAMES[measure]),
            outlook_direction(year),
            year.last,
            year.value,
            range_text(year),
            year.p_growth,
        ]
        for measure, year in years.items()
    ]
    opening = [
        "Simulated data:" * findings.history.simulated,
        headline(findings.outlook, terms),
        caveat(findings),
    ]
    trust = verdicts(findings)[0]
    return CommunitySummary(
        headline=" ".join(filter(None, opening)),
        verdict=outlook_direction(years["editors"]),
        p_growth=years["editors"].p_growth,
        peak=peak_finding(findings.outlook, findings.monthly, terms),
        table=frame.astype({"last": float, "p_growth": float}).rename_axis("measure"),
        health=health_findings(findings),
        trust=terms.translate(f"{trust.conclusion} {trust.evidence}"),
        _table_html=table("The outlook", columns, shown),
    )


class ReportCharts(tuple[ChartFiles, ...]):
    """Charts of the report, each with its `title`, `svg` and `csv`. A notebook shows them all."""

    __slots__ = ()

    def save(self, path: StrPath) -> None:
        """Write the only chart as SVG, or its numbers as CSV, by the ending of `path`."""
        if len(self) > 1:
            raise WikicastError(f"there are {len(self)} charts; choose one, as in plot(...)[0].save(path)")
        self[0].save(path)

    def __repr__(self) -> str:
        return f"<{'; '.join(chart.title for chart in self)}>"

    def _repr_html_(self) -> str:
        return "\n".join(chart._repr_html_() for chart in self)

    def _repr_svg_(self) -> str | None:
        return self[0].svg if len(self) == 1 else None


def plot_community(findings: CommunityFindings, what: str, *, by_month: bool, source: str) -> ReportCharts:
    """Draw the outlook of one measure or of all, or the charts of a section. `source` goes at their foot."""
    blocks: Iterable[str | None]
    if what in _SECTIONS:
        section = _SECTIONS[what](findings)
        blocks = section.blocks if section else []
    elif what in (*MEASURES, "outlook"):
        draw = fan_chart if by_month else average_chart
        blocks = [
            draw(findings.outlook, findings.monthly, measure, findings.terms, findings.marks)
            for measure in (MEASURES if what == "outlook" else [what])
        ]
    else:
        choices = ", ".join([*MEASURES, "outlook", *_SECTIONS])
        raise WikicastError(f"plot: there is no chart '{what}'; choose one of {choices}")
    markup = with_source("".join(filter(None, blocks)), source, simulated=findings.history.simulated)
    if not (charts := charts_in(markup)):
        raise WikicastError(
            f"plot: there is nothing to draw for '{what}'; it needs a longer history, or its setting"
        )
    return ReportCharts(charts)


@dataclass(frozen=True)
class SavedReport:
    """A report that has been written to `path`. A notebook shows the page in a frame."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        # Without the base, a link to a section would load the notebook into the frame.
        page = self.path.read_text(encoding="utf-8").replace("<head>", '<head><base href="about:srcdoc">', 1)
        frame = Markup(
            '<div><iframe title="The report" srcdoc="{}" style="width:100%;height:45rem;border:0" sandbox='
            '"allow-scripts allow-downloads allow-popups allow-popups-to-escape-sandbox"></iframe></div>'
        )
        return str(frame.format(page))
