"""The words of the report's opening sentence and of its health section."""

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, edits_at, timeline_of

from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.forecast import Outlook, YearAhead, forecast_outlook
from wikicast.community.terms import GIT, WIKI
from wikicast.report.forecast.health import health
from wikicast.report.forecast.outlook import fan_charts, headline, outlook_tests


@pytest.mark.parametrize(
    ("year", "months", "opening", "ending"),
    [
        (
            (30, 41.25, 28, 1200.4, 0.8),
            40,
            "Up: about 41.2 contributors",
            "28 to 1,200), against 30 in the last 12.",
        ),
        ((3, 1, 0.5, 3.1, 0.2), 1, "Down: about 1 contributor a", "against 3 in the 1 month so far."),
        ((30, 35, 20, 50, 0.79), 12, "Too close to call: about 35", "against 30 in the last 12."),
        ((1, 1.5, 1, 4, 0.85), 40, "Too close to call: about 1.5", "against 1 in the last 12."),
        ((0, 0, 0, 0, 0.05), 40, "Too close to call: about 0", "against 0 in the last 12."),
        ((None, 5, 1, 20, None), 0, "Too close to call: about 5", "with no whole month yet to compare."),
    ],
)
def test_the_headline_calls_a_direction_only_at_four_to_one(year, months, opening, ending):
    text = headline(Outlook("2024-06-01", months, pd.DataFrame(), {"editors": YearAhead(*year)}, []), GIT)
    assert text.startswith(opening) and text.endswith(ending)


def test_health_names_the_last_whole_month_and_compares_years_of_newcomers():
    def cohort(month, back):
        start = pd.Timestamp(month, tz="UTC")
        return {f"{month} {at}": [start, start + (40 if at < back else 1) * DAY] for at in range(40)}

    edits = edits_at(ada=CUTOFF - DAY * np.arange(-9, 1300), **cohort("2022-09", 30), **cohort("2023-09", 10))
    findings = health(monthly_table(timeline_of(edits, CUTOFF + 9 * DAY)), GIT).blocks[0].striptags()
    assert "In May 2024, one person made at least half of the 31 commits." in findings
    assert "Of 1 contributor in Apr 2024, 1 came back in May 2024." in findings
    assert "Of 40 newcomers from Apr 2023 to Mar 2024, 10 (25%) came back on days 30 to 60." in findings
    assert "A year earlier it was 75%: a fall (-65 to -29 points" in findings


@pytest.mark.parametrize("days", [[1], [20], [3, 50], [900], [1, 400, 401]])
def test_a_history_of_a_few_edits_gets_every_block(days):
    cutoff = CUTOFF + 9 * DAY
    timeline = timeline_of(edits_at(ada=cutoff - DAY * np.array(days)), cutoff)
    outlook, monthly = forecast_outlook(timeline), monthly_table(timeline)
    charts, tests = fan_charts(outlook, monthly, WIKI), outlook_tests(outlook, WIKI)
    assert all("2025-05" in chart for chart in charts)
    assert ("could not be tested" in tests[0]) == (max(days) < 400)
    text = " ".join(map(str, [*charts, *tests, *health(monthly, WIKI).blocks]))
    assert not {"nan", "None", "<NA>"} & set(text.replace(">", " ").replace("<", " ").split())
