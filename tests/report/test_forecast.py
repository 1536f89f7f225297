"""The forecast's report, as a manager sees it."""

import re
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE
from forecast_support import CUTOFF, DAY, SECOND, edits_at, fitted, simulated
from history.formats import write_repository

from wikicast import Forecaster
from wikicast.report.forecast import people
from wikicast.report.forecast.estimator_views import all_findings
from wikicast.report.forecast.page import write_report
from wikicast.report.forecast.people import TITLES
from wikicast.report.headlines import closing_lines

MARKUP = "=<img src=x onerror=alert(1)> edits "
LONG_NAME = "Maximiliane Wolkenstein-Featherstonehaugh_of_the_Northern_Documentation_Committee "


def findings_of(history, folder, **settings):
    forecaster = fitted(history, **settings)
    forecaster.issue(folder / "store")
    return all_findings(forecaster._forecast)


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
    edits, last_month = named(LONG_NAME).query("timestamp < @CUTOFF"), CUTOFF - 31 * DAY
    fitted(edits[edits["timestamp"] < last_month], cutoff=last_month).issue(folder / "store")
    return findings_of(edits, folder, backtests=1)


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
        "Whom to welcome",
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


def test_trust_opens_with_three_verdicts_and_the_page_names_its_files(show, wiki):
    browser = show(wiki)
    blocks = [block.text for block in browser.all("section:nth-of-type(6) > *")]
    assert blocks[0] == "How far to trust it"
    subjects = ("The outlook", "Each editor's forecast", "The contact lists")
    assert all(
        block.startswith(f"{subject} did ") for subject, block in zip(subjects, blocks[1:4], strict=True)
    )
    closer = [row[-2] for row in browser.rows("The outlook, tested")]
    assert f"closer in {closer.count('outlook')} of {len(closer)} tests" in blocks[1]
    assert {"forecast.csv", "contacts.csv", "outlook.csv", "monthly.csv"} <= {
        a.text for a in browser.all("a")
    }
    assert "This is a backtest" not in browser.text()


def test_the_pdf_holds_every_contact(show, wiki, tmp_path):
    short = {name: getattr(wiki, name) for name in ("assessed", "contacts")}
    short = {
        name: rows.assign(user=rows["user"].str.replace(f"{LONG_NAME}Editor ", "user"))
        for name, rows in short.items()
    }
    browser = show(replace(wiki, **short))
    text = " ".join(line for sheet in browser.pdf(tmp_path / "report.pdf") for line in sheet)
    lists = text.partition("Still here but fading")[2].partition("Whom to welcome")[0]
    assert short["contacts"]["group"].value_counts().max() > 7
    assert sorted(re.findall(r"user\d+", lists)) == sorted(short["contacts"]["user"])
    assert browser.print_faults(tmp_path / "report.pdf") == []


def test_a_search_says_why_someone_has_no_forecast(show, wiki):
    edits = named(LONG_NAME).query("timestamp < @CUTOFF and not is_bot")
    last_edits = edits.groupby("user")["timestamp"].max()
    browser = show(wiki)
    for sought, why in (
        (last_edits.idxmin(), f"over a year without edits. Last seen {last_edits.min():%Y-%m-%d}."),
        (wiki.left_out.query("reason == 'bot'")["user"].iloc[0], "left out (bot)."),
        ("no such name", "Only people with an edit in the year before 2024-06-01 get a forecast"),
    ):
        browser.search("Each editor, by", sought.removeprefix(LONG_NAME))
        assert why in browser.all(".absent p")[0].text


def test_accounts_left_out_entirely_are_told_from_those_left_out_in_part(show, wiki):
    rows = [["SweepBot", "bot", 90, 0], ["Maintainer", "merge", 500, 70], ["", "anonymous", 9, None]]
    left_out = pd.DataFrame(rows, columns=["user", "reason", "edits", "edits_counted"])
    history = wiki.history.model_copy(update={"accounts_left_out": 1})
    browser = show(replace(wiki, left_out=left_out, history=history))
    assert "1 account was left out entirely. For 1 other account, only some edits" in browser.text()
    assert browser.rows("Accounts left out entirely") == [["SweepBot", "bot", "90"]]


def test_the_terminal_names_the_period_and_says_that_it_is_a_backtest(tmp_path):
    Forecaster().read(named(""), CUTOFF).report(tmp_path / "report.html")
    config = SimpleNamespace(results=tmp_path, folders=lambda: {tmp_path: SimpleNamespace(simulated=False)})
    line, _ = closing_lines(config, since=0)
    assert "a month from June 2024 to May 2025" in line and "This is a backtest." in line


def test_one_search_finds_anyone_up_to_a_stated_size(show, wiki, monkeypatch):
    browser = show(wiki)
    assert len(browser.all("input[placeholder='Search by name']")) == 1
    for user in wiki.assessed["user"].iloc[[0, 1, -1]]:
        assert browser.search("Each editor, by", user.removeprefix(LONG_NAME))[0][0] == user
    monkeypatch.setattr(people, "MAX_SEARCHABLE", 100)
    assert f"holds 100 of {len(wiki.assessed)}. forecast.csv has everyone" in show(wiki).text()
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
    assert [[row[0], row[1], row[3]] for row in browser.rows("The same forecasts, added up")] == [
        [cutoff, str(scores.calibration.expected_edits), str(scores.calibration.actual_edits)]
        for cutoff, scores in tests.items()
    ]
    assert len(tests) == 2


def test_a_baseline_that_wins_is_said_at_the_top(show, tmp_path):
    clockwork = edits_at(
        **{f"every {step}": [CUTOFF - days * DAY for days in range(1, 900, step)] for step in (3, 9, 17)}
    )
    browser = show(findings_of(clockwork, tmp_path, backtests=1, offsets=1), PHONE)
    assert "each editor's forecast did worse than repeating" in browser.all(".headline")[0].text
    assert browser.rows("Each editor's forecast")[0][-2] == "worse"


def test_names_stay_text_and_pseudonyms_hide_them(show, tmp_path):
    script = edits_at(**{f"{MARKUP}Editor 0": [CUTOFF - DAY - 3 * second * SECOND for second in range(400)]})
    edits = pd.concat([named(MARKUP).query("timestamp < @CUTOFF")[["user", "timestamp"]], script])
    busy = edits["user"].value_counts().index[:150].tolist()
    settings = {"editors": busy, "quitter_share": "auto", "method": "herring", "backtests": 0}
    hidden = findings_of(edits, tmp_path, pseudonyms=True, **settings)
    key = hidden.assessed.set_index("user")["pseudonym"]
    browser = show(hidden, PHONE)
    assert browser.search("Each editor, by", "Editor 1") == []
    assert "src=x" not in (tmp_path / "report.html").read_text()
    assert f"{key[f'{MARKUP}Editor 0']} made" in browser.text()
    assert (
        browser.rows(TITLES["quiet"])[0][0] == hidden.contacts.query("group == 'quiet'")["pseudonym"].iloc[0]
    )
    assert "Distribution ratio" in browser.text() and "Backtests are turned off" in browser.text()
    show(replace(hidden, settings=hidden.settings.model_copy(update={"pseudonyms": False})))
    assert browser.all("img") == [] and f"1 possible bot counted among the people. {MARKUP}" in browser.text()


def test_a_history_too_young_to_test_says_so_at_the_top(show, tmp_path):
    browser = show(findings_of(edits_at(only=CUTOFF - np.arange(1, 21) * DAY), tmp_path), PHONE)
    assert browser.all("main > *")[1].text.startswith(
        "This forecast has not been tested on this community. The history covers 20 days"
    )
    assert "rests on other communities alone" in browser.text()
