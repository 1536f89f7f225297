"""The sections "Whom to welcome" and "Did it work?", and who left the lists."""

import pytest
from browser import DESKTOP, PHONE
from forecast_support import CUTOFF, DAY, SMALL, fitted, simulated

from wikicast import Forecaster

MARKUP = "<b>&amp;"


def forecaster(**settings):
    edits = simulated()[0]
    first = edits[~edits["is_anonymous"] & ~edits["is_bot"]].groupby("user")["timestamp"].min()
    people = [*first[first.between(CUTOFF - 400 * DAY, CUTOFF - 200 * DAY)].index[::2], f"Typo {MARKUP}"]
    cohorts = {
        f"mentees {MARKUP}": {"date": "2023-09-01", "people": people},
        "running": {"date": "2024-05-01", "people": people},
        "planned": {"date": "2024-09-01", "people": people},
    }
    events = {"2023-03-01": f"Policy {MARKUP}", "2024-02-01": "Redesign", "2030-01-01": "Jubilee"}
    return Forecaster(**SMALL, cohorts=cohorts, events=events, **settings).read(edits, CUTOFF)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_page_agrees_with_the_tables(browser, tmp_path, width):
    wiki = forecaster()
    wiki.report(tmp_path / "report.html")
    text = browser.open(tmp_path / "report.html", width).unfold().text()
    assert browser.faults() == []
    edits, active = wiki.cohorts().iloc[:2].itertuples()
    shown = {row[0]: row[1] for row in browser.rows(f"mentees {MARKUP}")}
    assert (shown["Edits"], shown["Made an edit"]) == (f"{edits.actual:,}", f"{active.actual}")
    for words in (
        "This is evidence, not proof.",
        "the first 31 of the 153 days",
        "planned: no result yet",
        f"1 with no counted edit in the history (Typo {MARKUP})",
        f"Policy {MARKUP}, 2023-03-01",
        "ver twelve months",
        "4 months so far",
        "Jubilee, 2030-01-01: no month after it has ended yet.",
        "Retention by first experience",
    ):
        assert words in text
    newcomers, rows = wiki.newcomers(), browser.rows("Arrivals of the last 30 days")
    assert (
        rows
        and [row[0].removesuffix(" this week") for row in rows] == newcomers["user"][: len(rows)].tolist()
    )
    this_week = newcomers["first_edit"][: len(rows)] >= "2024-05-25"
    assert [row[0].endswith("this week") for row in rows] == this_week.tolist()
    if width == DESKTOP:
        assert browser.print_faults(tmp_path / "report.pdf") == []


@pytest.mark.slow
def test_pseudonyms_hide_every_name(tmp_path):
    wiki = forecaster(pseudonyms=True)
    wiki.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Newcomer 1" in page and "1 with no counted edit in the history." in page
    assert [name for name in [*wiki.newcomers()["user"], "Typo"] if name in page] == []


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_the_report_says_who_left_the_lists_and_why(browser, tmp_path, pseudonyms):
    edits = simulated()[0]
    earlier = fitted(edits[edits["timestamp"] < CUTOFF - 200 * DAY], cutoff=CUTOFF - 200 * DAY, backtests=0)
    today = fitted(edits, backtests=0, pseudonyms=pseudonyms)
    earlier.issue(tmp_path / "store")
    today.issue(tmp_path / "store")
    today.report(tmp_path / "report.html")
    left = earlier.contacts()["user"].loc[lambda users: ~users.isin(today.contacts()["user"])]
    people = today.predict(explain=True).set_index("user")
    shown = people["pseudonym"].reindex(left).fillna("Someone") if pseudonyms else left
    browser.open(tmp_path / "report.html").unfold()
    rows = browser.rows(f"No longer listed ({len(left)})")
    assert rows and [row[0] for row in rows] == shown.tolist()[: len(rows)]
    assert "Left the lists since 2023-11-14: " in browser.text()
    for user, (_, _, why) in zip(left, rows, strict=False):
        if why.startswith("the chance of a drop is now under"):
            assert people.loc[user, "p_drop"] < 0.25
        elif why.startswith("no edit for"):
            silence = CUTOFF - edits.query("user == @user and timestamp < @CUTOFF")["timestamp"].max()
            assert why == f"no edit for {silence.days} days"
