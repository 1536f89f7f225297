"""Cohorts beside people like them, and events beside the outlook."""

from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, edits_at, simulated
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wikicast.community.cohorts.comparison import CohortResults, compare_cohorts
from wikicast.community.cohorts.effects import count_effect
from wikicast.community.cohorts.events import compare_events
from wikicast.community.cohorts.matching import match_arrivals
from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.forecast import forecast_outlook
from wikicast.errors import WikicastError
from wikicast.forecast.api import read_timeline
from wikicast.forecast.settings import CohortSettings

START, DAYS = pd.Timestamp("2023-10-01", tz="UTC"), 120
pytestmark = pytest.mark.slow


@cache
def history():
    """A simulated wiki's edits by people, without duplicates."""
    edits = simulated(1000)[0]
    edits = edits[edits["user"].isin(read_timeline(edits, CUTOFF).names())]
    return edits.loc[edits["timestamp"] < CUTOFF, ["user", "timestamp"]].drop_duplicates()


@cache
def timeline():
    return read_timeline(history(), CUTOFF)


def in_horizon(edits, days=DAYS):
    return edits[edits["timestamp"].between(START, START + days * DAY, inclusive="left")]


def recently_active():
    edits = history()
    return sorted(edits.loc[edits["timestamp"].between(START - 60 * DAY, START), "user"].unique())


def arrivals():
    first = history().groupby("user")["timestamp"].min()
    return first[first.between(START, START + DAYS * DAY)].sort_values().index.tolist()


def compare(people, edits=None, day=START, horizon_days=DAYS, seed=0, **options):
    read = timeline() if edits is None else read_timeline(edits, CUTOFF)
    cohorts = {"group": CohortSettings(date=day.date(), people=people)}
    return compare_cohorts(read, cohorts, horizon_days, seed, **options)


def outcome(*arguments, **options):
    return compare(*arguments, **options).cohorts[0].outcome


def with_copies(edits, copies):
    """The history, with some of its edits made again, a few minutes later."""
    again = [
        edits.assign(timestamp=edits["timestamp"] + pd.Timedelta(seconds=97 * n))
        for n in range(1, copies + 1)
    ]
    return pd.concat([history(), *again]).drop_duplicates()


def test_the_actual_counts_are_those_of_pandas(tmp_path):
    people = history()["user"].drop_duplicates().sample(150, random_state=0).tolist()
    results = compare(people)
    table, made = results.table().set_index("measure"), in_horizon(history()).query("user in @people")
    assert table["actual"].to_dict() == {"edits": len(made), "active": made["user"].nunique()}
    np.testing.assert_allclose(table["effect"], table["actual"].astype(float) - table["expected"], atol=0.011)
    assert (table["low"] < table["effect"]).all() and (table["effect"] < table["high"]).all()
    first, found = history().groupby("user")["timestamp"].min()[people], results.cohorts[0].outcome
    assert (found.known, found.later) == ((first < START).sum(), (first >= START + DAYS * DAY).sum())
    assert found.new == 150 - found.known - found.later > 0
    results.save(tmp_path / "cohorts.json")
    assert CohortResults.load(tmp_path / "cohorts.json") == results


@pytest.mark.parametrize("pick", [recently_active, arrivals])
def test_more_edits_are_found_and_do_not_move_the_expectation(pick):
    people = pick()[::4]
    plain = outcome(people)
    raised = outcome(people, with_copies(in_horizon(history()).query("user in @people"), copies=5))
    assert plain.edits.low < 0 < raised.edits.low
    assert raised.edits.expected == plain.edits.expected
    assert raised.ratio.value == pytest.approx(6 * plain.ratio.value, rel=0.05) and raised.ratio.low > 1


def test_a_rise_in_the_whole_community_is_no_effect():
    people = recently_active()[::4]
    plain, raised = outcome(people), outcome(people, with_copies(in_horizon(history()), copies=1))
    assert raised.edits.expected > 1.6 * plain.edits.expected
    assert raised.edits.low < 0 < raised.edits.high


def test_members_who_all_left_are_found():
    people = recently_active()[::3]
    left = outcome(people, history().drop(in_horizon(history()).query("user in @people").index))
    assert (left.active.actual, left.edits.actual, left.ratio) == (0, 0, None)
    assert left.active.high < 0 and left.edits.high < 0


def test_newcomers_are_compared_with_those_who_arrived_at_the_same_time():
    """Everyone who arrived in autumn made one edit, and everyone in the spring before came back."""
    spring = {f"spring {n}": [START - (200 - n) * DAY, START - (190 - n) * DAY] for n in range(100)}
    autumn = {f"autumn {n}": [START + (n - 60) * DAY] for n in range(160)}
    members = {f"member {n}": [START + DAY / 2, START + 3 * DAY][: 1 + (n < 5)] for n in range(8)}
    founder = pd.date_range(START - 300 * DAY, CUTOFF, freq="2D")
    found = outcome(list(members), edits_at(founder=founder, **spring, **autumn, **members))
    assert (found.known, found.new, found.came_back.actual, found.came_back.expected) == (0, 8, 5, 0)
    assert dict(found.active) == {"actual": 8, "expected": 8, "effect": 0, "low": 0, "high": 0}
    assert (found.edits.actual, found.edits.expected) == (13, 8)


def test_a_newcomer_with_nobody_to_compare_is_counted_as_left_out():
    edits = edits_at(founder=pd.date_range(START - 300 * DAY, CUTOFF, freq="2D"), new=[START + DAY])
    alone, both = outcome(["new"], edits), outcome(["new", "founder"], edits)
    assert (alone.people, alone.unmatched, alone.edits) == (0, 1, None)
    assert (both.people, both.unmatched, both.edits.actual) == (1, 1, DAYS // 2)


@given(st.lists(st.integers(0, 999), min_size=30, max_size=200), st.integers(0, 300), st.data())
def test_every_match_is_followed_for_as_long_as_the_member(times, after_stop, data):
    first_edits, stop = np.sort(times), 1000
    members = np.array(sorted(data.draw(st.sets(st.integers(0, len(times) - 1), min_size=1, max_size=10))))
    others = np.setdiff1d(np.arange(len(times)), members)
    matches = match_arrivals(first_edits, members, others, stop, stop + after_stop)
    usable = (first_edits[others] <= first_edits[members[0]] + after_stop).sum()
    assert (matches is None) == (usable < 10)
    if matches:
        assert set(matches.pool) <= set(others) and (matches.stop - matches.first >= 10).all()
        assert (first_edits[matches.pool[matches.stop - 1]] + matches.seconds <= stop + after_stop).all()


def test_intervals_of_small_counts_cover_nine_times_in_ten():
    def coverage(mean):
        draws = stats.poisson.ppf(np.linspace(0.0005, 0.9995, 1000), mean)
        effects = {count: count_effect(int(count), draws) for count in set(draws)}
        return np.mean([effects[count].low <= 0 <= effects[count].high for count in draws])

    assert np.mean([coverage(mean) for mean in np.arange(3, 12, 0.3)]) == pytest.approx(0.9, abs=0.015)


def test_a_horizon_that_has_not_passed_is_compared_so_far():
    people, passed = recently_active()[::4], (CUTOFF - START).days
    so_far, whole = (compare(people, horizon_days=days).table() for days in (400, passed))
    assert (
        so_far["days"].tolist() == [passed] * 2 and not so_far["complete"].any() and whole["complete"].all()
    )
    pd.testing.assert_frame_equal(so_far.drop(columns="complete"), whole.drop(columns="complete"))


def test_a_date_still_to_come_has_empty_rows(caplog):
    table = compare(["Not here yet"], day=CUTOFF).table()
    assert table["measure"].tolist() == ["edits", "active"] and table["days"].tolist() == [0, 0]
    assert table[["actual", "expected", "effect", "low", "high"]].isna().all(axis=None)
    assert "no result yet" in caplog.text


def test_names_are_matched_loosely_and_unknown_ones_are_named(tmp_path, caplog):
    people = recently_active()[:20]
    spelt = [f"User:{name.lower().replace(' ', '_')}" for name in people]
    (tmp_path / "names.txt").write_text("\r\n".join([*spelt, people[0], "", "Nobody At All"]), "utf-8-sig")
    (cohort,) = compare(str(tmp_path / "names.txt")).cohorts
    assert (cohort.listed, cohort.not_found_names, cohort.outcome) == (21, ["Nobody At All"], outcome(people))
    assert "'Nobody At All'" in caplog.text
    assert "Nobody" not in compare(str(tmp_path / "names.txt"), anonymous=True).model_dump_json()
    with pytest.raises(WikicastError, match=r"cohorts\.group: no name on this list .*'Typo'"):
        compare(["Typo"])


def test_only_the_seed_changes_a_result():
    people = recently_active()
    cohorts = {name: CohortSettings(date=START.date(), people=people[at::4]) for at, name in enumerate("ab")}
    together = compare_cohorts(timeline(), cohorts, DAYS, 0).cohorts[1].outcome
    assert together == outcome(people[1::4][::-1]) != outcome(people[1::4], seed=1)


def events_of(*days):
    return compare_events(timeline(), dict.fromkeys(days, "Policy"), monthly_table(timeline()), 5)


def test_an_event_is_compared_with_the_outlook_of_a_history_cut_there():
    results, then = events_of(date(2023, 3, 1)), forecast_outlook(read_timeline(history(), "2023-03-01"))
    table = results.table()
    assert table[["month", "measure"]].equals(then.table[["month", "measure"]])
    np.testing.assert_array_equal(
        table[["expected", "expected_low", "expected_high"]], then.table[["value", "low", "high"]]
    )
    edits = table.query("measure == 'edits'").set_index("month")["actual"]
    assert (
        edits.to_dict() == history()["timestamp"].dt.strftime("%Y-%m").value_counts()[edits.index].to_dict()
    )
    year = results.events[0].year["edits"]
    assert (year.value, year.actual) == (then.year["edits"].value, round(edits.mean(), 2))


def test_only_months_that_ended_and_lay_mostly_after_the_event_count():
    late, early, future, ancient = events_of(
        date(2024, 3, 25), date(2024, 3, 5), date(2025, 1, 1), date(1999, 1, 1)
    ).events
    assert {month.month for month in late.months} == {"2024-04", "2024-05"} and not late.year
    assert {month.month for month in early.months} == {"2024-03", "2024-04", "2024-05"}
    assert (future.months, future.has_past, ancient.months, ancient.has_past) == ([], True, [], False)
