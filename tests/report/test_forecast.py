"""The forecast's report, as a manager sees it."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE
from forecast_support import CUTOFF, DAY, SECOND, edits_at, fitted, simulated
from history.formats import write_repository

from wikicast.community.outlook.forecast import forecast_outlook
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.history.ingest import ingest
from wikicast.report.forecast import people
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.page import write_report
from wikicast.report.forecast.people import TITLES

MARKUP = "=<img src=x onerror=alert(1)> edits "
LONG_NAME = "Maximiliane Wolkenstein-Featherstonehaugh_of_the_Northern_Documentation_Committee "


def findings_of(history, folder, **settings):
    forecaster = fitted(history, **settings)
    matrix, _, model = forecaster.fit_
    contacts, track_record = forecaster.issue(folder / "store")
    return Findings(
        history=ingest(history, folder / "history"),
        timeline=forecaster.timeline_,
        model=model,
        assessed=forecaster._people(),
        contacts=contacts,
        monthly=forecaster.monthly(),
        outlook=forecast_outlook(forecaster.timeline_),
        metrics=ForecastMetrics.model_validate(forecaster.metrics()),
        backtests=forecaster.settings.forecast.backtests,
        track_record=track_record,
        importance=forecaster.importance(),
        correction=matrix.correction,
    )


@cache
def named(prefix):
    edits = simulated()[0]
    return edits[~edits["is_anonymous"]].assign(user=prefix + edits["user"])


@pytest.fixture
def show(browser, tmp_path):
    def show(findings, width=DESKTOP):
        write_report(tmp_path / "report.html", "ours", findings)
        browser.open(tmp_path / "report.html", width).unfold()
        assert browser.faults() == []
        return browser

    return show


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    """With long names, last month's forecast in the store, and a backtest."""
    folder = tmp_path_factory.mktemp("wiki")
    fitted(named(LONG_NAME), cutoff=CUTOFF - 31 * DAY).issue(folder / "store")
    return findings_of(named(LONG_NAME), folder, backtests=1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A git repository whose main author has fallen silent."""
    folder = tmp_path_factory.mktemp("project")
    ago = {"Ada Author": range(60, 900, 5), "Vi Visitor": range(3, 900, 45)}
    commits = sorted((CUTOFF - days * DAY, user) for user, spans in ago.items() for days in spans)
    rows = [
        {
            "id": number,
            "time": time,
            "user": user,
            "address": f"{user[0]}@example.org",
            "title": "a",
            "comment": "b",
        }
        for number, (time, user) in enumerate(commits, 1)
    ]
    return findings_of(write_repository(folder / "repository", rows), folder, backtests=2)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_page_agrees_with_the_files(show, wiki, width):
    browser = show(wiki, width)
    assert re.match("(Up|Down|Too close to call): about", browser.all("main > *")[0].text)
    headings = [heading.text for heading in browser.all("h2")]
    assert headings == [
        "Whom to contact",
        "Find anyone",
        "Health",
        "Was the last forecast right?",
        "How far to trust it",
        "Details",
    ]
    for group, listed in wiki.contacts.groupby("group"):
        expected = [[f"{row.user} new" if row.new else row.user, row.reasons] for row in listed.itertuples()]
        rows = browser.rows(TITLES[group])
        assert [row[:2] for row in rows] == expected[: len(rows)]
        name, why = (cell.rect for cell in browser.all("tbody tr > *", browser.figure(TITLES[group]))[:2])
        assert why["x"] + why["width"] <= width and why["y"] - name["y"] - name["height"] < 10
    text = browser.text()
    assert f"made {wiki.track_record.forecasts[0].actual_edits:,} edits" in text
    assert "In the first 31 of its 153 days" in text and "left_out.csv" in text
    assert not re.search("RMSLE|LightGBM", text.rpartition("\nDetails\n")[0])


def test_one_search_finds_anyone_up_to_a_stated_size(show, wiki, monkeypatch):
    browser = show(wiki)
    assert len(browser.all("input")) == 1
    for user in wiki.assessed["user"].iloc[[0, 1, -1]]:
        assert browser.search("Each editor, by", user.removeprefix(LONG_NAME))[0][0] == user
    monkeypatch.setattr(people, "MOST_FINDABLE", 100)
    assert f"holds 100 of {len(wiki.assessed)}; forecast.csv has everyone" in show(wiki).text()
    assert browser.search("Each editor, by", wiki.contacts["user"].iloc[-1].removeprefix(LONG_NAME))


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_git_project_with_backtests(show, project, width):
    browser = show(project, width)
    text = browser.text()
    assert "One person carries this project. Ada Author made 62 of the last year's 71 commits" in text
    assert (
        re.findall(
            r"(?i).*\b(?:edit(?:s|ed|ors?)?|community|(?<![.,])1 (?:commits|contributors|days))\b.*", text
        )
        == []
    )
    tests = project.metrics.backtest.by_cutoff
    assert [row[:3] for row in browser.rows("Each contributor's forecast")] == [
        [cutoff, str(scores.calibration.expected_edits), str(scores.calibration.actual_edits)]
        for cutoff, scores in tests.items()
    ]
    assert len(tests) == 2


def test_a_baseline_that_wins_is_said_at_the_top(show, tmp_path):
    clockwork = edits_at(
        **{f"every {step}": [CUTOFF - days * DAY for days in range(1, 900, step)] for step in (3, 9, 17)}
    )
    browser = show(findings_of(clockwork, tmp_path, backtests=1, offsets=1), PHONE)
    assert "repeating the last period" in browser.all("main > .notice")[0].text
    assert browser.rows("Each editor's forecast")[0][-2] == "worse"


def test_names_stay_text_and_pseudonyms_hide_them(show, tmp_path):
    script = edits_at(**{f"{MARKUP}Editor 0": [CUTOFF - DAY - 3 * second * SECOND for second in range(400)]})
    edits = pd.concat([named(MARKUP).query("timestamp < @CUTOFF")[["user", "timestamp"]], script])
    busy = edits["user"].value_counts().index[:150].tolist()
    settings = {"editors": busy, "quitter_share": "auto", "method": "herring", "backtests": 0}
    hidden = findings_of(edits, tmp_path, pseudonyms=True, **settings)
    key = hidden.assessed.set_index("user")["pseudonym"]
    browser = show(hidden, PHONE)
    assert "src=x" not in (tmp_path / "report.html").read_text()
    assert f"{key[f'{MARKUP}Editor 0']} made" in browser.text()
    assert (
        browser.rows(TITLES["quiet"])[0][0] == hidden.contacts.query("group == 'quiet'")["pseudonym"].iloc[0]
    )
    assert "Distribution ratio" in browser.text() and "Backtests are turned off" in browser.text()
    show(replace(hidden, assessed=hidden.assessed.drop(columns="pseudonym")))
    assert browser.all("img") == [] and f"1 possible bot counted among the people. {MARKUP}" in browser.text()


def test_a_history_too_young_to_test_says_so_at_the_top(show, tmp_path):
    browser = show(findings_of(edits_at(only=CUTOFF - np.arange(1, 21) * DAY), tmp_path), PHONE)
    assert browser.all("main > *")[1].text.startswith(
        "This forecast has not been tested on this community. The history covers 20 days"
    )
    assert "rests on other communities alone" in browser.text()
