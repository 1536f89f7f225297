"""The methods of `Forecaster` that present its results: `summary`, `plot` and `report`."""

import io
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from wikicast.community.contacts.people import forecast_table
from wikicast.community.pipeline import CommunityAnalysis, TrainedForecast
from wikicast.errors import WikicastError
from wikicast.forecast.outputs import shareable, write_forecast
from wikicast.forecast.total import forecast_total
from wikicast.history.summary import LEFT_OUT
from wikicast.io.files import StrPath, atomic
from wikicast.io.spreadsheet import write_csv
from wikicast.report.forecast.findings import CommunityFindings, Findings, read_left_out
from wikicast.report.forecast.notebook import (
    CommunitySummary,
    ReportCharts,
    SavedReport,
    plot_community,
    summarise_community,
)
from wikicast.report.forecast.page import write_report


def community_findings(community: CommunityAnalysis) -> CommunityFindings:
    """Gather the outlook, health and groups, as the report takes them."""
    return CommunityFindings(
        history=community.history,
        timeline=community.timeline,
        monthly=community.monthly,
        outlook=community.outlook,
        groups=community.groups.summary,
        left_out=read_left_out(io.BytesIO(community.left_out_csv)),
        settings=community.settings,
    )


def untrained_findings(community: CommunityAnalysis) -> CommunityFindings:
    """Gather every result that needs no trained model."""
    return replace(
        community_findings(community),
        newcomers=community.newcomers,
        cohorts=community.cohorts,
        events=community.events,
    )


def all_findings(forecast: TrainedForecast) -> Findings:
    """Gather every result for the report. This trains the backtests, if that has not been done."""
    contacts, track_record = forecast.issued
    return Findings(
        **vars(untrained_findings(forecast.community)),
        model=forecast.fit.model,
        assessed=forecast.people,
        contacts=contacts,
        metrics=forecast.metrics,
        track_record=track_record,
        importance=forecast.importance,
        correction=forecast.fit.matrix.correction,
    )


def _write_linked_files(folder: Path, community: CommunityAnalysis, forecast: TrainedForecast | None) -> None:
    write_csv(folder / "monthly.csv", [community.monthly])
    community.outlook.save(folder / "outlook.csv", folder / "outlook.json")
    write_csv(folder / "newcomers.csv", [community.newcomers.shareable_table()])
    if community.settings.cohorts:
        write_csv(folder / "cohorts.csv", [community.cohorts.table()])
    if community.settings.events:
        write_csv(folder / "events.csv", [community.events.table()])
    if community.settings.by:
        community.groups.save(folder / "groups.csv", folder / "groups.json")
    if not community.settings.pseudonyms:
        (folder / LEFT_OUT).write_bytes(community.left_out_csv)
    if forecast:
        write_forecast(folder / "forecast.csv", forecast_table(forecast.people))
        forecast_total(forecast.people["mean_edits"]).save(folder / "total.json")
        write_csv(folder / "contacts.csv", [shareable(forecast.issued[0])])
        write_csv(folder / "importance.csv", [forecast.importance])


def _first_fields(path: Path) -> list[bytes]:
    """Read the first two column names of a CSV file, or the first key of a JSON file."""
    with path.open("rb") as stream:
        return re.findall(rb"\w+", stream.read(200))[: 2 if path.suffix == ".csv" else 1]


def _replace_results(drafts: Path, folder: Path) -> None:
    """Copy result files into a folder, unless one would replace another kind of file, such as a history."""
    copies = {draft: folder / draft.name for draft in sorted(drafts.iterdir())}
    for draft, target in copies.items():
        if target.exists() and _first_fields(target) != _first_fields(draft):
            raise WikicastError(
                f"{target}: this is not an earlier result, and would be replaced by one; "
                "write the report to a folder of its own"
            )
    for draft, target in copies.items():
        with atomic(target) as copy:
            shutil.copyfile(draft, copy)


class ReportMixin:
    """Adds `summary`, `plot`, `report` and an HTML display to `Forecaster`."""

    _community: CommunityAnalysis | None = None
    _forecast: TrainedForecast | None = None
    _title: str  # the community's name, unless the caller gives another

    @property
    def community_(self) -> CommunityAnalysis:
        """The history that was read, and the results that need no trained model."""
        if self._community is None:
            raise WikicastError("this Forecaster is not fitted yet; call fit(history) or read(history) first")
        return self._community

    def summary(self) -> CommunitySummary:
        """Sum up the outlook and the community's health, in the report's words. This needs no training.

        Returns
        -------
        CommunitySummary
            With `headline`, `verdict`, `p_growth`, a `table` of the four measures, `health` and `trust`.

        Examples
        --------
        >>> Forecaster().read("edits.csv").summary().p_growth
        """
        return summarise_community(community_findings(self.community_))

    def plot(self, what: str = "editors", *, by_month: bool = False) -> ReportCharts:
        """Draw charts of the report. This needs no training.

        Parameters
        ----------
        what : str, default "editors"
            The outlook for "editors", "active_editors", "newcomers" or "edits"; "outlook" for all four;
            or the charts of a section: "health", "groups", "events" or "retention" by first experience.
        by_month : bool, default False
            Draw the outlook for each coming month, in place of the twelve months' average.

        Returns
        -------
        ReportCharts
            A tuple of charts, which a notebook shows. Each has its `svg` and `csv` as text, and `save(path)`.

        Examples
        --------
        >>> forecaster.plot("newcomers", by_month=True).save("newcomers.svg")
        """
        gather = untrained_findings if what in ("events", "retention") else community_findings
        findings = gather(self.community_)
        return plot_community(findings, what, by_month=by_month, source=f"Forecast for {self._title}")

    def report(self, path: StrPath, *, name: str | None = None, files: bool = False) -> SavedReport:
        """Write the workflow's HTML report.

        After `fit` this is report.html, for which the backtests are trained. It has the track record if
        `issue` was called first. After `read` it has the sections that need no training.

        Parameters
        ----------
        path : path
            The file to write.
        name : str, optional
            The community's name, for the title. By default, the name of the history's file.
        files : bool, default False
            Also write the result files that the page links to, such as forecast.csv, in its folder.

        Returns
        -------
        SavedReport
            Its `path`. A notebook shows the page.

        Examples
        --------
        >>> forecaster.report("mywiki/report.html", name="My wiki", files=True)
        """
        community, forecast, page = self.community_, self._forecast, Path(path).expanduser()
        if page.is_dir():
            raise WikicastError(f"{path}: this is a folder; give the page's file, such as report.html in it")
        findings = all_findings(forecast) if forecast else untrained_findings(community)
        if files:
            with tempfile.TemporaryDirectory() as drafts:
                _write_linked_files(Path(drafts), community, forecast)
                _replace_results(Path(drafts), page.parent)
        write_report(page, name or self._title, findings)
        return SavedReport(page.absolute())

    def _repr_html_(self) -> str | None:
        return self.summary()._repr_html_() if self._community else None
