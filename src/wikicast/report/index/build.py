"""Building the index from each community's results."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from wikicast.community.groups.summary import GroupSummary
from wikicast.community.index.rows import (
    CommunityFigures,
    IndexRow,
    ReportLink,
    editor_trend,
    ranked,
    yearly_retention,
)
from wikicast.community.index.store import compare_and_store
from wikicast.community.outlook.forecast import Outlook
from wikicast.community.outlook.series import MONTHS
from wikicast.config import INDEX_PAGE, INDEX_TABLE
from wikicast.forecast.timeline.record import iso
from wikicast.history.summary import SUMMARY, HistorySummary
from wikicast.io.files import StrPath
from wikicast.io.spreadsheet import write_csv
from wikicast.report.forecast.outlook import outlook_direction, whole_months
from wikicast.report.forecast.verdicts import outlook_verdict
from wikicast.report.index.links import find_report
from wikicast.report.index.page import write_index_page
from wikicast.report.index.table import index_table
from wikicast.runtime.jobs import JobFailure


def measured_row(
    name: str, history: HistorySummary, monthly: pd.DataFrame, outlook: Outlook, groups: GroupSummary
) -> IndexRow:
    """Make the row of a community that has results. `monthly` holds the rows of monthly.csv."""
    months, year = whole_months(monthly), outlook.year["editors"]
    # The first month is not a whole one, and its people are founders or veterans.
    newcomers, retention = yearly_retention(months[1:])
    figures = CommunityFigures(
        cutoff=outlook.cutoff,
        last_edit=history.activity_end.date() if history.activity_end else None,
        verdict=outlook_direction(year).partition(",")[0],
        last=year.last,
        value=year.value,
        low=year.low,
        high=year.high,
        p_growth=year.p_growth,
        trend=editor_trend(months[1:]),
        newcomers=newcomers,
        newcomer_retention=retention,
        absence_factor=groups.concentration.absence_factor or None,
        elephant_factor=groups.elephant_factor,
    )
    return IndexRow(
        name,
        "ok",
        cutoff=figures.cutoff,
        last_edit=figures.last_edit,
        figures=figures,
        caution=outlook_verdict(outlook.backtests, issued=[]).warning,
        monthly_editors=months["editors"].tail(2 * MONTHS).tolist(),
        simulated=history.simulated,
    )


def failed_row(name: str, failure: JobFailure, cutoff: datetime | None, *, simulated: bool) -> IndexRow:
    """Make the row of a community that has no result. `cutoff` is the configured one."""
    return IndexRow(
        name,
        "stale" if failure.is_stale else "failed",
        cutoff=iso(int(cutoff.timestamp())) if cutoff else None,
        cause=failure.cause,
        simulated=simulated,
    )


def read_row(folder: Path) -> IndexRow:
    """Make a community's row from its folder of results."""
    return measured_row(
        folder.name,
        HistorySummary.load(folder / SUMMARY),
        pd.read_csv(folder / "monthly.csv"),
        Outlook.load(folder / "outlook.csv", folder / "outlook.json"),
        GroupSummary.load(folder / "groups.json"),
    )


def with_last_edit(row: IndexRow, folder: Path) -> IndexRow:
    """Add the date of the last edit to the row of a community that failed after its history was read."""
    end = HistorySummary.load(folder / SUMMARY).activity_end
    return replace(row, last_edit=end.date() if end else None)


def _with_report(row: IndexRow, folder: Path) -> IndexRow:
    found = row.report or find_report(folder, row.name)
    return replace(row, report=ReportLink(found[0], found[1] and row.status == "ok")) if found else row


def write_index(folder: Path, rows: Iterable[IndexRow], store: StrPath) -> pd.DataFrame:
    """Write index.html and communities.csv into the folder that holds the communities' folders.

    `store` is the file with the figures of earlier runs, which is brought up to date. Returns the table.
    """
    complete = ranked(_with_report(row, folder) for row in compare_and_store(rows, store))
    table = index_table(complete)
    write_csv(folder / INDEX_TABLE, [table])
    write_index_page(folder / INDEX_PAGE, complete)
    return table
