"""The words of the report's opening sentence and of its health section."""

import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, edits_at, simulated, timeline_of

from wikicast import Forecaster
from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.forecast import Outlook, YearAhead, forecast_outlook
from wikicast.community.terms import GIT, WIKI
from wikicast.report.forecast.outlook import average_chart, fan_chart, headline, outlook_blocks
from wikicast.report.forecast.verdicts import outlook_verdict

LAST_YEAR = "from June 2023 to May 2024."


@pytest.mark.parametrize(
    ("year", "months", "opening", "ending"),
    [
        ((30, 41.25, 28, 1200.4, 0.8), 40, "Up: about 41.2 contributors", f"1,200), against 30 {LAST_YEAR}"),
        ((3, 1, 0.5, 3.1, 0.2), 1, "Down: about 1 contributor a", "against 3 in May 2024."),
        ((30, 35, 20, 50, 0.79), 12, "Too close to call: about 35", f"against 30 {LAST_YEAR}"),
        ((1, 1.5, 1, 4, 0.85), 40, "Too close to call: about 1.5", f"against 1 {LAST_YEAR}"),
        ((0, 0, 0, 0, 0.05), 40, "Too close to call: about 0", f"against 0 {LAST_YEAR}"),
        ((None, 5, 1, 20, None), 0, "Too close to call: about 5", "with no whole month yet to compare."),
    ],
)
def test_the_headline_calls_a_direction_only_at_four_to_one(year, months, opening, ending):
    text = headline(Outlook("2024-06-01", months, pd.DataFrame(), {"editors": YearAhead(*year)}, []), GIT)
    assert text.startswith(opening) and text.endswith(ending)
    assert "a month from June 2024 to May 2025 (80% range" in text


def outlook_and_months(edits, cutoff, active_edits=5):
    timeline = timeline_of(edits, cutoff)
    return forecast_outlook(timeline, active_edits), monthly_table(timeline, active_edits)


def heights(chart, kind):
    """The heights of the points of each line or band, with the axis running from 0 to 1."""
    paths = re.findall(rf'class="{kind} [^"]*" d="([^"]*)"', chart)
    return [[1 - float(y) / 1000 for y in re.findall(r" ([\d.]+)", path)] for path in paths]


def test_a_chart_draws_the_averages_that_its_words_give():
    outlook, monthly = outlook_and_months(simulated()[0].dropna(subset="user"), CUTOFF)
    year, chart = outlook.year["edits"], average_chart(outlook, monthly, "edits", WIKI)
    months, last, expected = heights(chart, "line")
    scale = monthly["edits"].iloc[-1] / months[-1]
    drawn = np.array([np.mean(months[-12:]), *last, *expected, *sorted(set(heights(chart, "band")[0]))])
    said = [*[year.last] * 3, year.value, year.value, year.low, year.high]
    assert drawn * scale == pytest.approx(said, rel=0.005)
    assert f"Expected average: {year.value:.0f} ({year.low:.0f} to {year.high:.0f})" in chart
    assert "so far" not in chart


def test_a_month_under_way_is_a_point_of_its_own_and_the_numbers_open_on_the_forecast():
    outlook, monthly = outlook_and_months(edits_at(ada=CUTOFF - DAY * np.arange(-9, 900)), CUTOFF + 9 * DAY)
    for draw, first_row in ((average_chart, "2024-06 to 2025-05"), (fan_chart, "2024-06")):
        chart = draw(outlook, monthly, "edits", WIKI)
        assert re.findall("<circle.*<title>(.*)</title>", chart) == ["June so far (day 9 of 30), 2024-06: 9"]
        assert re.search('<th scope="row">(.*?)</th><td>expected', chart)[1] == first_row
        assert re.search('<th scope="row">(.*?)</th>', chart)[1] == first_row


@pytest.mark.parametrize(("active_edits", "has_verdict"), [(5, False), (2, True)])
def test_a_measure_that_is_almost_always_zero_gets_no_verdict(active_edits, has_verdict):
    edits = edits_at(ada=CUTOFF - DAY * np.arange(1, 900, 10))
    chart = average_chart(*outlook_and_months(edits, CUTOFF, active_edits), "active_editors", GIT)
    assert f"People with {active_edits} or more commits" in chart
    assert ("chance of growth" in chart) == has_verdict != ("No verdict" in chart)


@pytest.mark.parametrize("years", [(2021, 2022, 2023), (2023,), ()])
def test_a_yearly_peak_is_named_and_drawn_in_the_open(years):
    regulars = {f"regular {at}": CUTOFF - DAY * np.arange(1 + at, 1400, 20) for at in range(10)}
    crowd = {f"{year} {at}": [pd.Timestamp(f"{year}-10-09", tz="UTC")] for year in years for at in range(60)}
    outlook, monthly = outlook_and_months(edits_at(**regulars, **crowd), CUTOFF)
    _, _, finding, in_the_open, *_ = outlook_blocks(outlook, monthly, WIKI)
    october = outlook.table.query("month == '2024-10' and measure == 'editors'").iloc[0]
    expected = (
        f"about {october['value']} editors in October 2024 ({october['low']} to {october['high']}), against"
    )
    assert (expected in finding) == bool(finding) == ("month by month" in in_the_open) == (len(years) > 1)


def test_health_names_the_last_whole_month_and_compares_years_of_newcomers():
    def cohort(month, back):
        start = pd.Timestamp(month, tz="UTC")
        return {f"{month} {at}": [start, start + (40 if at < back else 1) * DAY] for at in range(40)}

    edits = edits_at(ada=CUTOFF - DAY * np.arange(-9, 1300), **cohort("2022-09", 30), **cohort("2023-09", 10))
    findings = " ".join(Forecaster(terms="git").read(edits, CUTOFF + 9 * DAY).summary().health)
    assert "From June 2023 to May 2024, 1 of 41 people made 82% of the 446 commits." in findings
    assert "Of 1 contributor in Apr 2024, 1 came back in May 2024." in findings
    assert (
        "Of 40 newcomers from April 2023 to March 2024, 10 (25%) came back 30 to 60 days later." in findings
    )
    assert "A year earlier it was 75%: a fall (-65 to -29 points" in findings


@pytest.mark.parametrize("days", [[1], [20], [3, 50], [900], [1, 400, 401]])
def test_a_history_of_a_few_edits_gets_every_block(days, tmp_path):
    cutoff = CUTOFF + 9 * DAY
    edits = edits_at(ada=cutoff - DAY * np.array(days))
    forecaster = Forecaster().read(edits, edits["timestamp"].max() + DAY)
    assert len(forecaster.plot("outlook")) == len(forecaster.plot("outlook", by_month=True)) == 4
    outlook, monthly = outlook_and_months(edits, cutoff)
    charts = list(filter(None, outlook_blocks(outlook, monthly, WIKI)[1:]))
    assert all("2025-05" in chart for chart in charts)
    assert "could not be tested" in outlook_verdict(outlook.backtests, []).conclusion
    page = forecaster.report(tmp_path / "page.html").path.read_text()
    text = " ".join(map(str, [headline(outlook, WIKI), *charts, page, forecaster.summary()._repr_html_()]))
    assert not {"nan", "None", "NA"} & set(re.findall(r"\w+", unquote(text)))
