"""The report's section on the forecasts that earlier runs issued."""

from collections.abc import Iterator
from itertools import groupby

from wikicast.community.terms import CommunityTerms
from wikicast.community.track_record import IssuedForecastScore, MonthScore, TrackRecord
from wikicast.io.wording import plural
from wikicast.report.components.page import Section, folded, unbroken
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.forecast.list_scores import list_scores_table
from wikicast.report.forecast.outlook import MEASURE_NAMES


def _month_cell(score: MonthScore) -> Cell:
    where = "outside" if score.is_missed else "in"
    return Cell(f"{score.actual:,} ({where} {score.low:,.0f} to {score.high:,.0f})", score.actual)


def _months_table(months: list[MonthScore], terms: CommunityTerms) -> str:
    if not months:
        return "No month of its outlook can be checked yet. A month that had mostly passed does not count."
    by_month = groupby(months, lambda score: score.month)
    rows = [[unbroken(month), *map(_month_cell, scores)] for month, scores in by_month]
    titles = dict.fromkeys(terms.translate(MEASURE_NAMES[score.measure]) for score in months)
    in_range = sum(not score.is_missed for score in months)
    note = f"{in_range} of {len(months)} figures fell in their 80% ranges."
    columns = [Column("Month"), *(Column(title, str) for title in titles)]
    return table("Its outlook, and what happened", columns, rows, note=note, first=12)


def _forecast_blocks(score: IssuedForecastScore, terms: CommunityTerms) -> Iterator[str]:
    is_over = score.days_passed == score.horizon_days
    days = plural(score.horizon_days, "day")
    made = f"the {terms.editors(score.editors)} that it covered made {terms.edits(score.actual_edits)}"
    stayers = f"It expected {score.expected_active:,} of them to stay, and {score.actual_active:,}"
    if is_over:
        yield f"Over its {days}, {made}. It expected {score.expected_edits:,}. {stayers} did."
    else:
        yield (
            f"In the first {score.days_passed:,.0f} of its {days}, {made}. "
            f"It expected {score.expected_edits:,} by now. "
            f"{stayers} {'has' if score.actual_active == 1 else 'have'} been seen so far."
        )
    if score.editors_missing:
        yield f"Not scored, since the history no longer has them: {terms.editors(score.editors_missing)}."
    yield _months_table(score.months, terms)
    yield list_scores_table("Its lists", {score.cutoff: score.lists}, terms, is_over=is_over)


def earlier_forecasts(record: TrackRecord, terms: CommunityTerms) -> Section:
    """Build the section, with the last issued forecast in full and the older ones collapsed."""
    blocks: list[str] = []
    if record.forecasts:
        latest, *older = record.forecasts
        summary, *tables = _forecast_blocks(latest, terms)
        blocks += [f"The last forecast was from {latest.cutoff[:10]}. {summary}", *tables]
        collapsed = (folded(f"From {score.cutoff[:10]}", *_forecast_blocks(score, terms)) for score in older)
        blocks.append(folded(plural(len(older), "earlier forecast"), *collapsed))
    if dates := ", ".join(cutoff[:10] for cutoff in record.not_comparable):
        blocks.append(f"Not scored, since the history then counted other {terms.edit}s than now: {dates}.")
    return Section("Was the last forecast right?", blocks)
