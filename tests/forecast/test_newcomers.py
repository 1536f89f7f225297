"""The latest arrivals, their chance of coming back, and retention by first experience."""

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at
from support import shared

from wikicast import Forecaster
from wikicast.community.cohorts.scores import choose_network
from wikicast.community.newcomers.arrivals import DETAIL_COLUMNS, Newcomers, find_newcomers, users_in_question
from wikicast.forecast.api import ingested, read_timeline
from wikicast.history.details import read_details
from wikicast.history.summary import SUMMARY, HistorySummary

FOUNDER = pd.date_range(CUTOFF - 900 * DAY, CUTOFF - SECOND, freq="2D")
pytestmark = pytest.mark.slow


def newcomers_of(edits, page_prefix=None, **options):
    with ingested(edits, CUTOFF) as (timeline, folder):
        details = read_details(folder, timeline.cutoff, DETAIL_COLUMNS, users=users_in_question(timeline))
        summary = HistorySummary.load(folder / SUMMARY).model_copy(update={"page_prefix": page_prefix})
    return find_newcomers(timeline, details, summary, 153, **options)


def wiki(rows):
    """A history from rows of user, days before the cutoff, title, area and whether it was reverted."""
    edits = pd.DataFrame(rows, columns=["user", "timestamp", "title", "area", "is_reverted"])
    edits["timestamp"] = CUTOFF - edits["timestamp"] * DAY
    return pd.concat([edits, edits_at(Founder=FOUNDER).assign(title="Home", area="Main", is_reverted=False)])


ARRIVALS = [
    *(
        ("Ada L", days, title, "Main", days == 3)
        for days, title in zip([9, 5, 3, 2.5, 1, -1], "ABBCDE", strict=True)
    ),
    ("Just in", 30, "User:Just in", "User", False),
    ("Too early", 30.01, "A", "Main", False),
    ("Too late", 0, "A", "Main", False),
]


def test_everyone_who_arrived_is_listed_with_what_they_did_before_the_cutoff(tmp_path):
    found = newcomers_of(wiki(ARRIVALS), page_prefix="https://wiki.example/wiki/")
    ada, just_in = found.table.to_dict("records")
    assert 0 < just_in["p_return"] < ada.pop("p_return") < 1
    assert ada == {
        "user": "Ada L",
        "first_edit": "2024-05-23",
        "last_edit": "2024-05-31",
        "edits": 5,
        "active_days": 4,
        "reverts": 1,
        "first_page": "A",
        "main_pages": "B | A | C",
        "link": "https://wiki.example/wiki/User_talk:Ada_L",
    }
    found.save(tmp_path / "table", tmp_path / "summary")
    loaded = Newcomers.load(tmp_path / "table", tmp_path / "summary")
    assert loaded.table.equals(found.table) and loaded.summary == found.summary


def test_pseudonyms_hide_names_pages_and_links():
    found = newcomers_of(wiki(ARRIVALS), page_prefix="https://wiki.example/wiki/", anonymous=True)
    assert found.shareable_table()["user"].tolist() == ["Newcomer 1", "Newcomer 2"]
    text = found.shareable_table().to_csv() + found.summary.model_dump_json()
    assert [word for word in ("Ada", "Just", "wiki.example", " | ") if word in text] == []
    assert found.table["user"].tolist() == ["Ada L", "Just in"]


def test_what_a_history_does_not_record_is_empty_and_not_zero():
    found = newcomers_of(edits_at(Founder=FOUNDER, New=[CUTOFF - DAY]))
    assert found.table[["reverts", "first_page", "main_pages", "link"]].isna().all(axis=None)
    nobody = newcomers_of(edits_at(Founder=FOUNDER))
    assert nobody.table.empty and nobody.table.columns.equals(found.table.columns)
    assert nobody.summary.retention == []


def test_retention_by_first_experience():
    rows = []
    for n in range(40):
        name, first, area = (
            f"Person {n}",
            400 - 5 * n,
            "Main" if n < 25 else "Help" if n < 37 else "Ada's folder",
        )
        rows += [(name, first, "A", area, n % 4 == 0)]
        rows += [(name, first - 2, "B", "Talk", True)] * (n < 10)
        rows += [(name, first - 45, "B", "Talk", True)] * (n % 2)  # a later revert is no first experience
        rows += [(name, first - 70, "B", "Talk", False)]
    summary = newcomers_of(wiki([*rows, ("Not known yet", 59, "A", "Main", False)])).summary
    assert summary.earlier_newcomers == 40
    assert {group.group: (group.newcomers, group.came_back) for group in summary.retention} == {
        "one day": (30, 15),
        "several days": (10, 5),
        "not reverted": (30, 20),
        "reverted": (10, 0),
        "Main": (25, 12),
        "Help": (12, 6),
        "all other areas": (3, 2),
    }


def test_the_chance_follows_the_communitys_own_earlier_newcomers_and_no_later_edit():
    def chance(return_days, later=()):
        firsts = {f"Person {n}": CUTOFF - (200 + 2 * n) * DAY for n in range(300)}
        earlier = {name: [first + days * DAY for days in (0, *return_days)] for name, first in firsts.items()}
        edits = edits_at(Founder=FOUNDER, New=[CUTOFF - 10 * DAY, *later], **earlier)
        return Forecaster().read(edits, CUTOFF).newcomers()["p_return"].item()

    never = chance([])
    assert never < 0.08 and chance([50]) > 0.7
    assert chance([], later=[CUTOFF, CUTOFF + DAY]) == never


def test_a_history_that_the_prior_learnt_from_gets_a_network_that_did_not():
    network, is_held_out = choose_network(read_timeline(shared("histories/postmarketos.parquet")))
    everything = choose_network(read_timeline(edits_at(Founder=FOUNDER))).network
    assert (
        is_held_out
        and np.char.startswith(list(set(everything.sources) - set(network.sources)), "postmarketos").any()
    )
