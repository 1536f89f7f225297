"""The verdicts that open "How far to trust it"."""

from types import SimpleNamespace

import pytest

from wikicast.community.outlook.forecast import OutlookBacktest
from wikicast.community.track_record import MonthScore
from wikicast.forecast.contact_lists.lists import ListOutcome, ListScore
from wikicast.forecast.evaluation.record import TotalScore
from wikicast.report.forecast.verdicts import forecast_verdict, lists_verdict, outlook_verdict

# Last year's average, the outlook, and its range. There were 10.
WON, LOST, TIED, WON_OUTSIDE = (20, 12, 5, 15), (11, 14, 5, 15), (8, 12, 5, 15), (20, 12, 11, 13)


def backtest(measure, figures, **flags):
    about = {"cutoff": "2023-01-01", "measure": measure, "actual": 10, "months_in_band": 0}
    return OutlookBacktest(*figures, 0.5, **about, **flags)


@pytest.mark.parametrize(
    ("editors", "edits", "conclusion", "evidence", "warning"),
    [
        ([WON], [WON, LOST], "better than", "closer in 2 of 3 tests (1 of 1 for editors)", None),
        ([WON], [LOST, LOST], "worse than", "closer in 1 of 3", "the outlook did worse"),
        ([LOST], [WON, WON], "but worse for editors", "(0 of 1 for editors)", "for editors did worse"),
        ([TIED], [WON, LOST], "about as well as", "as close in 1, and its range held in 3.", None),
        ([WON], [WON_OUTSIDE] * 2, "too narrow", "range held in 1.", "held in only 1 of 3 tests"),
    ],
)
def test_the_outlook_is_set_against_last_years_average(editors, edits, conclusion, evidence, warning):
    tests = [backtest("editors", one) for one in editors] + [backtest("edits", one) for one in edits]
    verdict = outlook_verdict([*tests, backtest("newcomers", LOST, is_mostly_zero=True)], [])
    assert conclusion in verdict.conclusion and evidence in verdict.evidence
    assert warning in verdict.warning if warning else not verdict.warning


def test_issued_outlooks_that_mostly_missed_are_a_poor_record():
    missed = MonthScore(month="2024-01", measure="edits", value=2, low=1, high=3, actual=9)
    assert not outlook_verdict([backtest("editors", WON)], [missed] * 4).warning
    verdict = outlook_verdict([backtest("editors", WON)], [missed] * 8)
    assert "only 0 of 8 figures" in verdict.warning and "only 0 of 8 figures" in verdict.evidence


def test_a_total_that_is_far_out_is_told_apart_from_the_verdict_on_each_person():
    def scores(error):
        rmsle = {"forecast": SimpleNamespace(value=error), "persistence": SimpleNamespace(value=1)}
        return SimpleNamespace(forecasts=10, rmsle=rmsle)

    totals = [
        TotalScore(editors=10, value=value, low=low, high=60, actual=8) for value, low in ((29, 9), (1, 0))
    ]
    verdict = forecast_verdict([scores(0.5), scores(1.1)], totals, "")
    assert "did better than" in verdict.conclusion and not verdict.warning
    assert "closer in 1 of 2 tests. Everyone's total was off by up to 262%" in verdict.evidence
    assert verdict.evidence.endswith("which held in 1.")
    assert "did worse than" in forecast_verdict([scores(0.9), scores(1.5)], totals, "").warning


@pytest.mark.parametrize(
    ("edits", "said"), [(200, "better than"), (95, "about as well as"), (50, "worse than")]
)
def test_the_lists_are_judged_by_the_work_that_they_find(edits, said):
    verdict = lists_verdict([ListScore("fading", 12, 10, ListOutcome(4, edits), ListOutcome(7, 100))], "")
    assert said in verdict.conclusion and bool(verdict.warning) == (edits == 50)
    assert f"right about 4 of 10 names, who accounted for {edits} edits" in verdict.evidence
