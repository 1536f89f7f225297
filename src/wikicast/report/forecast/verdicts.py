"""Verdicts on the outlook, each editor's forecast and the contact lists, each against a simple baseline.

They rest only on tests on the community's own history. They use a wiki's nouns, for the caller to translate.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wikicast.community.outlook.forecast import OutlookBacktest
from wikicast.community.track_record import MonthScore
from wikicast.forecast.contact_lists.lists import ListScore
from wikicast.forecast.evaluation.record import ForecastScores, TotalScore
from wikicast.io.wording import plural
from wikicast.report.components import formats

NAIVE_OUTLOOK = "\N{LEFT DOUBLE QUOTATION MARK}same as last year\N{RIGHT DOUBLE QUOTATION MARK}"
# A total that was off by more than this share of the actual one is called unreliable.
_MAX_TOTAL_ERROR = 0.25
# Lists whose edits are within this share of the baseline's did about as well.
_LIST_TOLERANCE = 0.1
# The ranges of issued outlooks are judged once this many of their figures are known: two months' worth.
_MIN_ISSUED_FIGURES = 8


class TrustVerdict(NamedTuple):
    """A one-sentence `conclusion`, the `evidence` for it, and a clause for the headline if it is poor."""

    conclusion: str
    evidence: str
    warning: str = ""


def _comparison(advantage: float) -> str:
    return "better than" if advantage > 0 else "worse than" if advantage < 0 else "about as well as"


def outlook_advantage(test: OutlookBacktest) -> float | None:
    """Measure how much closer the outlook's average came than last year's. None if that is no fair test."""
    if test.last is None or test.is_mostly_zero:
        return None
    return round(abs(test.last - test.actual) - abs(test.value - test.actual), 2)


def _wins_and_losses(tests: Sequence[OutlookBacktest]) -> tuple[int, int]:
    advantages = [outlook_advantage(test) or 0 for test in tests]
    return sum(gap > 0 for gap in advantages), sum(gap < 0 for gap in advantages)


def outlook_verdict(backtests: Sequence[OutlookBacktest], issued: Sequence[MonthScore]) -> TrustVerdict:
    """Judge the outlook by its backtests, and by the months of the outlooks that were `issued`.

    Its record is poor if last year's average was more often closer, over all measures or for editors, or if
    fewer than half of the results were in their ranges.
    """
    issued_in_range = sum(not month.is_missed for month in issued)
    issued_warning = ""
    if len(issued) >= _MIN_ISSUED_FIGURES and 2 * issued_in_range < len(issued):
        issued_warning = f"only {issued_in_range} of {len(issued)} figures of earlier outlooks were in range"
    tests = [test for test in backtests if outlook_advantage(test) is not None]
    if not tests:
        return TrustVerdict(
            "The outlook could not be tested on this community.",
            "That takes well over a year of steady activity, so it rests mostly on how others fared.",
            issued_warning,
        )
    editor_tests = [test for test in tests if test.measure == "editors"]
    (wins, losses), (editor_wins, editor_losses) = _wins_and_losses(tests), _wins_and_losses(editor_tests)
    in_range = sum(test.low <= test.actual <= test.high for test in tests)

    conclusion, warning = f"The outlook did {_comparison(wins - losses)} {NAIVE_OUTLOOK}", issued_warning
    if wins < losses:
        warning = f"the outlook did worse than {NAIVE_OUTLOOK}"
    elif editor_wins < editor_losses:
        conclusion += " overall, but worse for editors"
        warning = f"the outlook for editors did worse than {NAIVE_OUTLOOK}"
    elif 2 * in_range < len(tests):
        conclusion += ", but its ranges were too narrow"
        warning = f"the outlook's range held in only {in_range} of {plural(len(tests), 'test')}"
    ties = len(tests) - wins - losses
    evidence = f"It was closer in {wins} of {plural(len(tests), 'test')}"
    if editor_tests:
        evidence += f" ({editor_wins} of {len(editor_tests)} for editors)"
    if ties:
        evidence += f" and as close in {ties}"
    evidence += f", and its range held in {in_range}"
    if issued_warning:
        evidence += f"; but {issued_warning}"
    return TrustVerdict(f"{conclusion}.", f"{evidence}.", warning)


def forecast_verdict(
    tests: Sequence[ForecastScores], totals: Sequence[TotalScore], untested_because: str
) -> TrustVerdict:
    """Judge each editor's forecast against repeating their last period, by the pooled squared log error."""
    if not tests:
        return TrustVerdict("Each editor's forecast has not been tested on this community.", untested_because)
    advantages = [
        test.forecasts * (test.rmsle["persistence"].value ** 2 - test.rmsle["forecast"].value ** 2)
        for test in tests
    ]
    comparison = f"{_comparison(sum(advantages))} repeating each person's last period"
    wins = sum(advantage > 0 for advantage in advantages)
    evidence = f"Person by person, it was closer in {wins} of {plural(len(tests), 'test')}"
    worst = max(abs(total.value - total.actual) / max(total.actual, 1) for total in totals)
    if worst > _MAX_TOTAL_ERROR:
        in_range = sum(total.low <= total.actual <= total.high for total in totals)
        evidence += (
            f". Everyone's total was off by up to {formats.percent(worst)}, "
            f"so go by its range, which held in {in_range}."
        )
    else:
        evidence += f", and everyone's total was within {formats.percent(worst)}."
    warning = f"each editor's forecast did {comparison}" if sum(advantages) < 0 else ""
    return TrustVerdict(f"Each editor's forecast did {comparison}.", evidence, warning)


def lists_verdict(scores: Sequence[ListScore], untested_because: str) -> TrustVerdict:
    """Judge the lists against sorting by last edit, by the edits of the people whom each rightly named."""
    tested = sum(score.tested for score in scores)
    if not tested:
        why = "They were empty in every test." if scores else untested_because
        return TrustVerdict("The contact lists have not been tested on this community.", why)
    edits = sum(score.listed.edits for score in scores)
    baseline_edits = sum(score.by_silence.edits for score in scores)
    advantage = (
        edits - baseline_edits if abs(edits - baseline_edits) > _LIST_TOLERANCE * baseline_edits else 0
    )
    comparison = f"{_comparison(advantage)} sorting people by their last edit"
    evidence = (
        f"They were right about {sum(score.listed.right for score in scores)} of {plural(tested, 'name')}, "
        f"who accounted for {plural(edits, 'edit')}; the sort was right about "
        f"{sum(score.by_silence.right for score in scores)}, who accounted for {baseline_edits:,}."
    )
    warning = f"the contact lists did {comparison}" if advantage < 0 else ""
    return TrustVerdict(f"The contact lists did {comparison}.", evidence, warning)
