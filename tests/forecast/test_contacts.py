import re
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from forecast_support import (
    CUTOFF,
    DAY,
    SECOND,
    edits_at,
    fitted,
    fitted_on_simulated,
    simulated,
    timeline_of,
    with_another_future,
)
from hypothesis import given
from hypothesis import strategies as st

from wikicast.community.contacts.reasons import reasons
from wikicast.community.terms import GIT, WIKI
from wikicast.forecast.api import predict, read_timeline
from wikicast.forecast.contact_lists.lists import ListOutcome, ListScore, score_lists, with_lists
from wikicast.forecast.contact_lists.records import records
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.outputs import shareable

pytestmark = pytest.mark.slow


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
    assert contacts.at["fading", "reasons"].endswith(
        "1 edit in the last 30 days, down from a usual 43 a month"
    )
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


def reasons_of(user, edits, cutoff=CUTOFF):
    """The warning signs, whatever the forecast."""
    timeline = read_timeline(edits, cutoff)
    people = records(timeline, draw_samples(timeline, 0, 153))
    people = people.assign(edits=10**6, share_last_year=0, reverted_last_year=0)
    return reasons(people, [True] * len(people), WIKI)[timeline.names().tolist().index(user)]


@pytest.mark.parametrize(
    ("months", "said"),
    [
        ([239, 1, 1, 2, 7, 3], None),
        ([239, 1, 1, 2, 7, 1], "1 edit in the last 30 days, down from a usual 2 a month"),
        ([40, 0, 50, 60, 900, 3], "3 edits in the last 30 days, down from a usual 50 a month"),
    ],
)
def test_a_slowdown_is_measured_from_the_persons_median_month(months, said):
    ago = [30 * back + 2.5 for back, count in enumerate(reversed(months)) for _ in range(count)]
    times = [time + at * SECOND for at, time in enumerate(days_ago(ago, [400]))]
    text = reasons_of("ada", edits_at(ada=times))
    assert said in text if said else "down from" not in text


def test_active_days_are_calendar_dates_whatever_the_hour_of_the_cutoff():
    around_midnight = days_ago([5.01, 4.99])
    text = reasons_of("ada", edits_at(ada=around_midnight), CUTOFF - DAY / 24)
    assert text == "active on only 2 days in the last year"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 400 * 24)), min_size=1), st.integers(0, 23))
def test_active_days_equal_the_obvious_count(rows, hour):
    cutoff = CUTOFF + hour * DAY / 24
    edits = pd.DataFrame(
        [(user, cutoff - ago * DAY / 24) for user, ago in rows], columns=["user", "timestamp"]
    )
    timeline, editors = timeline_of(edits, cutoff), np.arange(edits["user"].nunique())
    samples = SimpleNamespace(editors=editors, end=timeline.cutoff, previous=0, features=defaultdict(int))
    for days in (30, 365):
        dates = edits["timestamp"].dt.date.where(edits["timestamp"] >= cutoff - days * DAY)
        expected = dates.groupby(edits["user"]).nunique().clip(upper=days)
        assert records(timeline, samples)[f"active_days_{days}d"].tolist() == expected.tolist()


@pytest.mark.parametrize(("reverted", "is_listed"), [(0, True), (10, True), (21, False), (40, False)])
def test_someone_whose_edits_were_mostly_reverted_is_on_no_list(reverted, is_listed):
    edits = edits_at(keen=days_ago(range(1, 80, 2)), steady=days_ago(range(1, 700)))
    forecaster = fitted(edits.assign(is_reverted=edits.index < reverted), offsets=1, trees=1)
    keen = forecaster.predict(explain=True).set_index("user").loc["keen"]
    assert ("keen" in forecaster.contacts()["user"].tolist()) == is_listed == (keen["group"] == "newcomer")
    assert (f"reverted: {reverted} of last year's 40 edits" in keen["reasons"]) == bool(reverted)


def test_a_newcomer_who_is_likely_to_drop_is_fading_and_not_promising():
    record = dict.fromkeys(["edits_last_year", "edits_last_horizon", "active_days_365d"], 30)
    record |= {"share_last_year": 0, "quiet_days": 3, "is_newcomer": True, "blocked": 0, "p_regular": 0.67}
    people = pd.DataFrame(record | {"p_drop": [0.3, 0.72]})
    assert with_lists(people, 153)["list"].tolist() == ["newcomer", "fading"]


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
        ListScore("fading", 2, 2, ListOutcome(1, 75), ListOutcome(1, 8)),
        ListScore("quiet", 0, 0, ListOutcome(0, 0), ListOutcome(0, 0)),
        ListScore("newcomer", 1, 1, ListOutcome(1, 5), ListOutcome(0, 0)),
    ]
    fading, _, newcomers = score_lists(people, 153, passed=0.5)
    assert (fading.listed, newcomers.by_silence) == (ListOutcome(0, 0), ListOutcome(1, 4))


def test_git_has_its_own_words():
    assert (
        GIT.translate("An editor's edits; edited by an editor")
        == "A contributor's commits; edited by a contributor"
    )
    assert (GIT.edits(1), GIT.editors(1200)) == ("1 commit", "1,200 contributors")
