"""The report's section "How far to trust it": three verdicts, and the backtests behind them."""

from collections.abc import Mapping

from markupsafe import Markup

from wikicast.community.outlook.forecast import Outlook, OutlookBacktest
from wikicast.community.periods import MEASURES
from wikicast.community.terms import CommunityTerms
from wikicast.forecast.contact_lists.lists import ListScore
from wikicast.forecast.evaluation.record import BacktestScores, Estimate, ForecastScores
from wikicast.forecast.timeline.record import DAY
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.page import Section, folded, notice, strong, unbroken
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.forecast.findings import CommunityFindings, Findings
from wikicast.report.forecast.list_scores import list_scores_table
from wikicast.report.forecast.outlook import MEASURE_NAMES, mean_text, range_text
from wikicast.report.forecast.verdicts import (
    TrustVerdict,
    forecast_verdict,
    lists_verdict,
    outlook_advantage,
    outlook_verdict,
)

_BASELINES = {"persistence": "repeating the last period", "lightgbm": "a standard model"}


def _evaluations(findings: Findings) -> list[BacktestScores]:
    """List the scores of this forecast itself, if its period has passed, and of the backtests."""
    return [scores for scores in (findings.metrics.forecast, findings.metrics.backtest) if scores]


def _scores_by_cutoff(findings: Findings) -> dict[str, ForecastScores]:
    return {cutoff: test for scores in _evaluations(findings) for cutoff, test in scores.by_cutoff.items()}


def _lists_by_cutoff(findings: Findings) -> dict[str, list[ListScore]]:
    return {cutoff: lists for scores in _evaluations(findings) for cutoff, lists in scores.lists.items()}


def _why_untested(findings: Findings) -> str:
    if not findings.settings.backtests:
        return "Backtests are turned off (backtests: 0)."
    days = plural((findings.timeline.cutoff - findings.timeline.first) // DAY, "day")
    horizon = plural(findings.model.horizon_days, "day")
    return f"The history covers {days}, too few to make an earlier forecast of {horizon} and check it."


def verdicts(findings: CommunityFindings) -> list[TrustVerdict]:
    """Judge the outlook and then, if a model was trained, each editor's forecast and the contact lists."""
    if not isinstance(findings, Findings):
        return [outlook_verdict(findings.outlook.backtests, [])]
    issued_months = [month for score in findings.track_record.forecasts for month in score.months]
    list_scores = [score for lists in _lists_by_cutoff(findings).values() for score in lists]
    totals = [total for scores in _evaluations(findings) for total in scores.totals.values()]
    return [
        outlook_verdict(findings.outlook.backtests, issued_months),
        forecast_verdict(list(_scores_by_cutoff(findings).values()), totals, _why_untested(findings)),
        lists_verdict(list_scores, _why_untested(findings)),
    ]


def headline_warning(findings: CommunityFindings) -> str:
    """Return a sentence for the headline if a verdict is poor, and otherwise an empty string."""
    warnings = [verdict.warning for verdict in verdicts(findings) if verdict.warning]
    if not warnings:
        return ""
    return findings.terms.translate(f"Treat with care: on this community's past, {', and '.join(warnings)}.")


def caution(findings: Findings) -> Markup | None:
    """Build a notice for the top of the page if nothing was tested, or if a standard model did better."""
    terms, evaluations = findings.terms, _evaluations(findings)
    if not evaluations:
        what = (
            "Each editor's forecast and the lists have" if findings.outlook.backtests else "This forecast has"
        )
        untested = terms.translate(f"{what} not been tested on this community. ")
        return notice(strong(untested), _why_untested(findings))
    gaps = [one.rmsle_minus_baseline["lightgbm"] for one in evaluations if "lightgbm" in one.baseline_wins]
    if not gaps:
        return None
    by_chance = all(gap.holds_zero for gap in gaps)
    return notice(
        strong("A baseline did better. "),
        terms.translate("When tested on this community, each editor's forecast lost to a standard model"),
        ", though the gap could be chance." if by_chance else ". Treat the lists with care.",
        tone="plain" if by_chance else "warning",
    )


def _closer(test: OutlookBacktest) -> str | None:
    advantage = outlook_advantage(test)
    if advantage is None:
        return None
    return "outlook" if advantage > 0 else "last year" if advantage < 0 else "a tie"


def _outlook_table(outlook: Outlook, terms: CommunityTerms) -> Markup:
    numbers = ("Outlook", "80% range", "Same as last year", "Actual")
    columns = [
        Column("Test"),
        *(Column(title, str) for title in numbers),
        Column("Closer"),
        Column("In range"),
    ]
    rows = [
        [
            Markup("{}, {}").format(terms.translate(MEASURE_NAMES[test.measure]), unbroken(test.cutoff[:10])),
            mean_text(test.value),
            range_text(test),
            None if test.last is None else mean_text(test.last),
            mean_text(test.actual),
            _closer(test),
            "yes" if test.low <= test.actual <= test.high else "no",
        ]
        for test in sorted(outlook.backtests, key=lambda test: MEASURES.index(test.measure))
    ]
    note = (
        "The outlook was made again as of each date, from the history up to it. The figures are monthly "
        "averages over the year that followed."
    )
    if any(outlook_advantage(test) is None for test in outlook.backtests):
        note += " A row with a dash had too little earlier activity to compare with, and is not counted."
    return table("The outlook, tested", columns, rows, note=note, first=12, search="")


def _against_baseline(gap: Estimate | None) -> str | None:
    if gap is None:
        return None
    if not gap.value:
        return "the same"
    comparison = "worse" if gap.value > 0 else "better"
    return f"perhaps {comparison}" if gap.holds_zero else comparison


def _per_person_table(findings: Findings, by_cutoff: Mapping[str, ForecastScores]) -> Markup:
    columns = [
        Column("Forecast from"),
        Column("People", formats.count),
        *(Column(f"Against {baseline}") for baseline in _BASELINES.values()),
    ]
    rows = [
        [
            unbroken(cutoff[:10]),
            scores.forecasts,
            *(_against_baseline(scores.rmsle_minus_baseline.get(baseline)) for baseline in _BASELINES),
        ]
        for cutoff, scores in by_cutoff.items()
    ]
    note = (
        f"The forecast was made again as of each date, and checked over the next "
        f"{plural(findings.model.horizon_days, 'day')}. Every person counts alike, however busy. "
        '"Perhaps" marks a gap that could be chance.'
    )
    if findings.metrics.forecast:
        note += (
            " The history goes on past this forecast's period, so the first row checks this very forecast."
        )
    return table(
        findings.terms.translate("Each editor's forecast, tested"), columns, rows, note=note, search=""
    )


def _total_error(expected: int, actual: int) -> Cell:
    gap = expected - actual
    share = f" ({formats.percent(abs(gap) / actual)})" if actual else ""
    return Cell(f"{abs(gap):,} too {'many' if gap > 0 else 'few'}{share}" if gap else "none", gap)


def _totals_table(evaluations: list[BacktestScores], terms: CommunityTerms) -> Markup:
    columns = [
        Column("Forecast from"),
        Column(terms.translate("Edits expected"), formats.count),
        Column("80% range", str),
        Column(terms.translate("Edits made"), formats.count),
        Column("Error", str),
        Column("People expected to stay", formats.count),
        Column("Stayed", formats.count),
    ]
    rows = [
        [
            unbroken(cutoff[:10]),
            total.value,
            f"{total.low:,} to {total.high:,}",
            total.actual,
            _total_error(total.value, total.actual),
            scores.by_cutoff[cutoff].calibration.expected_active,
            scores.by_cutoff[cutoff].calibration.actual_active,
        ]
        for scores in evaluations
        for cutoff, total in scores.totals.items()
    ]
    note = terms.translate(
        "One busy person can put a total far out, even if most people's forecasts are close. These count "
        "only the editors of the year before each date, not newcomers. To stay is to make any edit."
    )
    return table("The same forecasts, added up", columns, rows, note=note, search="")


def _tests_of_the_model(findings: Findings) -> list[Markup]:
    terms = findings.terms
    return [
        folded(
            terms.translate("The tests of each editor's forecast"),
            _per_person_table(findings, _scores_by_cutoff(findings)),
            _totals_table(_evaluations(findings), terms),
        ),
        folded(
            "The tests of the contact lists",
            list_scores_table("The lists, tested", _lists_by_cutoff(findings), terms),
        ),
    ]


def trust(findings: CommunityFindings) -> Section:
    """Build the section: the verdicts first, and then each one's tests, collapsed."""
    terms = findings.terms
    blocks = [
        notice(
            strong(terms.translate(f"{verdict.conclusion} ")),
            terms.translate(verdict.evidence),
            tone="warning" if verdict.warning else "plain",
        )
        for verdict in verdicts(findings)
    ]
    blocks.append(folded("The tests of the outlook", _outlook_table(findings.outlook, terms)))
    if isinstance(findings, Findings):
        blocks += _tests_of_the_model(findings)
    return Section("How far to trust it", blocks)
