import re

import numpy as np
import pandas as pd
import pytest
from forecast_support import (
    CUTOFF,
    DAY,
    edits_at,
    fitted,
    fitted_on_simulated,
    simulated,
    with_another_future,
)

from wikicast.community.contacts.lists import ListScore, Outcome, score_lists
from wikicast.community.terms import GIT
from wikicast.forecast.api import predict
from wikicast.forecast.outputs import shareable


def days_ago(*spans):
    return [CUTOFF - days * DAY for span in spans for days in span]


@pytest.fixture(scope="module")
def village():
    edits = edits_at(
        steady=days_ago(np.arange(0.5, 700, 1)),
        fading=days_ago(np.arange(60, 700, 0.7), [25]),
        quiet=days_ago(range(70, 700, 2)),
        gone=days_ago(range(250, 700, 3)),
        keen=days_ago(range(1, 80, 2)),
        tourist=days_ago([20, 20.01, 20.02]),
    )
    return fitted(edits, offsets=1, trees=1)


@pytest.mark.parametrize("settings", [{}, {"method": "herring"}, {"prior": "none"}])
def test_p_drop_agrees_with_p_active_and_intervals_are_whole(settings):
    table, (edits, _) = fitted_on_simulated(**settings).predict(), simulated()
    before = edits[edits["timestamp"].between(CUTOFF - 153 * DAY, CUTOFF, inclusive="left")]
    can_fade = table["user"].map(before["user"].value_counts()) >= 4
    beyond_stopping = table["p_drop"] - (1 - table["p_active"])
    assert beyond_stopping[~can_fade].abs().max() < 1e-9 and beyond_stopping[can_fade].min() >= 0
    assert beyond_stopping[can_fade].median() > 0.01 and table["p_drop"].between(0, 1, "neither").all()
    assert table["edits_low"].dtype == table["edits_high"].dtype == np.int64
    assert table["edits"].between(table["edits_low"], table["edits_high"]).all()


def test_each_kind_of_person_is_on_their_list(village):
    contacts = village.contacts().set_index("user")
    assert contacts["group"].to_dict() == {"fading": "fading", "quiet": "quiet", "keen": "newcomer"}
    assert contacts["edits_at_risk"].is_monotonic_decreasing and contacts["new"].isna().all()
    assert contacts.loc["quiet", ["last_edit", "edits_last_year"]].tolist() == ["2024-03-23", 148]
    assert contacts.at["quiet", "reasons"].startswith("no edit for 70 days, the longest break yet")
    assert contacts.at["fading", "reasons"].endswith("1 edit in the last 30 days, down from 34 a month")
    assert contacts.at["keen", "reasons"] == (
        "active in 12 of 12 weeks since the first edit; active on 15 of the last 30 days"
    )


def test_whoever_carries_a_small_project_is_listed_however_long_silent():
    edits = edits_at(author=days_ago(np.linspace(200, 200.5, 62), [500]), visitor=days_ago(range(1, 400, 45)))
    first = fitted(edits, offsets=1, trees=1).contacts().iloc[0]
    assert (first["user"], first["group"]) == ("author", "quiet")
    assert first["reasons"].startswith("made 87% of all edits in the last year; no edit for 200 days")


def test_in_a_short_log_the_first_people_are_not_newcomers():
    edits = edits_at(veteran=days_ago(range(1, 100)), keen=days_ago(range(1, 50)))
    assert fitted(edits).contacts()[["user", "group"]].to_numpy().tolist() == [["keen", "newcomer"]]


def test_every_reason_is_true_of_the_record():
    forecaster, (edits, _) = fitted_on_simulated(), simulated()
    table, checked = forecaster.predict(explain=True), set()
    for person in table.itertuples():
        ago = (CUTOFF - edits.loc[edits["user"] == person.user, "timestamp"]) / DAY
        ago = ago[ago > 0]
        year, days = ago[ago <= 365], np.ceil(ago)
        months = np.ceil(ago[ago <= 360] / 30).value_counts()
        truths = {
            r"no edit for (\d+) days": int(ago.min()),
            r"first edit (\d+) days? ago": int(ago.max()),
            r"(\d+) edits? in the last 30 days": (ago <= 30).sum(),
            r"(\d+) of the last 30 days": days[days <= 30].nunique(),
            r"(\d+) days? in the last year": days[days <= 365].nunique(),
            r"(\d+) of the last 12 months": len(months),
            r"fall from (\d+)": (ago <= 153).sum(),
            r"burst: (\d+)": months.max(),
            r"last year's (\d+)": len(year),
        }
        for pattern, truth in truths.items():
            if found := re.search(pattern, person.reasons.replace(",", "")):
                assert int(found[1]) == truth, person.reasons
                checked.add(pattern)
        assert person.reasons and person.edits_last_year == len(year)
        assert person.group != "newcomer" or not re.search("no edit|only|blocked", person.reasons)
    assert checked == set(truths)


def test_promising_newcomers_are_likely_to_stay():
    promising = fitted_on_simulated().contacts().query("group == 'newcomer'")
    assert len(promising) and (promising["p_active"] >= promising["p_regular"]).all()
    assert promising["p_regular"].min() >= 0.5


def test_nothing_from_the_cutoff_on_changes_the_lists():
    pd.testing.assert_frame_equal(
        fitted(*with_another_future(*simulated())).contacts(), fitted_on_simulated().contacts()
    )


def test_a_saved_model_explains_as_the_lists_do(tmp_path):
    forecaster, (edits, blocks) = fitted_on_simulated(), simulated()
    forecaster.save(tmp_path / "model")
    table = predict(tmp_path / "model", edits, blocks=blocks, cutoff=CUTOFF, explain=True)
    listed, contacts = table.dropna(subset="group").set_index("user"), forecaster.contacts().set_index("user")
    shared = listed.columns.intersection(contacts.columns)
    pd.testing.assert_frame_equal(listed[shared].sort_index(), contacts[shared].sort_index())
    assert "reasons" in shared


def test_a_person_has_the_forecasts_pseudonym():
    forecaster = fitted_on_simulated(pseudonyms=True)
    key, contacts = forecaster.predict().set_index("user")["pseudonym"], forecaster.contacts()
    assert shareable(contacts)["user"].tolist() == key[contacts["user"]].tolist()
    assert "Editor" not in shareable(contacts).to_csv()


def test_a_list_is_scored_beside_as_many_of_the_longest_silent():
    columns = ["list", "could_drop", "could_settle", "quiet_days", "edits_last_horizon", "actual"]
    rows = [
        ["fading", True, False, 2, 100, 25],
        ["fading", True, False, 20, 40, 11],
        ["", True, False, 25, 8, 0],
        ["", False, False, 29, 1, 0],
        ["newcomer", False, True, 9, 30, 5],
        ["", False, True, 1, 1, 4],
    ]
    people = pd.DataFrame(rows, columns=columns).assign(edits_at_risk=1)
    assert score_lists(people, 153) == [
        ListScore("fading", 2, 2, Outcome(1, 75), Outcome(1, 8)),
        ListScore("quiet", 0, 0, Outcome(0, 0), Outcome(0, 0)),
        ListScore("newcomer", 1, 1, Outcome(1, 5), Outcome(0, 0)),
    ]
    fading, _, newcomers = score_lists(people, 153, passed=0.5)
    assert (fading.listed, newcomers.by_silence) == (Outcome(0, 0), Outcome(1, 4))


def test_git_has_its_own_words():
    assert (
        GIT.say("An editor's edits; edited by an editor")
        == "A contributor's commits; edited by a contributor"
    )
    assert (GIT.edits(1), GIT.editors(1200)) == ("1 commit", "1,200 contributors")
