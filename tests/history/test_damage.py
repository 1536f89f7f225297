"""Histories with a mistyped date, a missing part, an overlap or an undeclared bot."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at, fitted
from history.communities import community, plus, without
from history.formats import read, write, write_table
from hypothesis import given, settings
from hypothesis import strategies as st

from wikicast.errors import WikicastError
from wikicast.forecast.api import build_prior, predict, read_timeline
from wikicast.forecast.timeline.cutoff import checked_timeline, cut_shard
from wikicast.forecast.timeline.likely_bots import likely_bots, sign_of_software
from wikicast.forecast.timeline.past import refuse_gaps
from wikicast.history.combine import combine
from wikicast.history.edit_table import sort_shard
from wikicast.history.readers.read import read_source
from wikicast.history.settings import EditFilterSettings, ReadOptions

BUSY, QUIET = community(), community(days=2500, a_day=1 / 40)


@pytest.mark.parametrize("late_days", [[365], [31], [300, 365, 700], [365] * 20])
def test_mistyped_dates_do_not_set_the_cutoff(caplog, late_days):
    edits = plus(BUSY, **{f"E{at}": [CUTOFF + days * DAY] for at, days in enumerate(late_days)})
    with caplog.at_level("INFO"):
        assert read_timeline(edits).cutoff == CUTOFF.timestamp()
    assert (
        f"activity ends on 2024-05-31, so the forecast starts there, without {len(late_days)}" in caplog.text
    )


@pytest.mark.parametrize("who", ["E1", "SineBot", "192.0.2.1"])
def test_a_mistyped_date_vouches_for_no_cutoff_and_no_score(tmp_path, who):
    edits = plus(BUSY, **{who: [CUTOFF + 365 * DAY]})
    assert read(tmp_path, edits).summary["source_last"] == "2024-05-31T23:59:59Z"
    with pytest.raises(WikicastError, match="100 days after the history ends, on 2024-05-31"):
        read_timeline(edits, CUTOFF + 100 * DAY)


def test_a_real_closure_can_be_declared():
    edits = plus(BUSY, E1=[CUTOFF + 365 * DAY])
    assert read_timeline(edits, outages="2024-06-01").cutoff == (CUTOFF + 365 * DAY + SECOND).timestamp()
    assert read_timeline(BUSY, CUTOFF + 100 * DAY, outages=["2024-06-01"]).gaps == []


def test_a_quiet_community_keeps_its_last_edit_and_its_pauses():
    timeline = read_timeline(plus(QUIET, E1=[CUTOFF + 365 * DAY]))
    assert (timeline.cutoff, timeline.gaps) == ((CUTOFF + 365 * DAY + SECOND).timestamp(), [])
    assert read_timeline(QUIET, CUTOFF + 45 * DAY).gaps == []
    with pytest.raises(WikicastError, match="500 days after the history ends"):
        read_timeline(QUIET, CUTOFF + 500 * DAY)


def test_crowded_events_set_no_rate():
    days = [CUTOFF - ago * DAY for ago in (400, 200, 60)]
    events = {f"Guest {n}": days for n in range(300)}
    timeline = read_timeline(edits_at(**events, Ann=[CUTOFF - SECOND]), campaigns=days)
    assert (timeline.cutoff, timeline.gaps) == (CUTOFF.timestamp(), [])


@pytest.mark.slow
def test_a_missing_part_is_refused_wherever_it_would_mislead(tmp_path):
    damaged, message = (
        without(BUSY, 160, 20),
        r"140 days from 2023-12-24 to 2024-05-11.*outages: \[2023-12-24\]",
    )
    fitted(BUSY, boosters=0).save(tmp_path / "model")
    damaged.to_csv(tmp_path / "edits.csv", index=False)
    for use in (fitted, lambda path: predict(tmp_path / "model", path), lambda path: build_prior([path])):
        with pytest.raises(WikicastError, match=message):
            use(tmp_path / "edits.csv")
    assert len(predict(tmp_path / "model", damaged, outages=["2024-02-01"], whole_history=True)) == 40


def test_a_gap_matters_only_within_the_period_learnt_from():
    damaged = without(BUSY, 800, 700)
    refuse_gaps("wiki", timeline := read_timeline(damaged), 300)
    with pytest.raises(WikicastError, match="100 days"):
        refuse_gaps("wiki", timeline, 400)
    assert read_timeline(damaged, start=CUTOFF - 700 * DAY).gaps == []
    assert read_timeline(damaged, CUTOFF - 790 * DAY).gaps == []
    with pytest.raises(WikicastError, match="nobody edited in the 50 days"):
        read_timeline(damaged, CUTOFF - 750 * DAY)
    assert read_timeline(without(BUSY, 430, 400)).gaps == []


def test_edits_to_other_pages_show_that_nothing_is_missing():
    edits = BUSY.assign(namespace=(~BUSY.index.isin(without(BUSY, 160, 20).index)).astype(int))
    assert read_timeline(edits, namespaces=[0]).gaps == []


@pytest.fixture(scope="module", params=[(3, 30), (8, 150), (80, 2000)], ids=["small", "medium", "large"])
def healthy(request):
    a_day, people = request.param
    return community(days=500, a_day=a_day, people=people)


def test_one_persons_late_edits_do_not_set_the_cutoff(healthy):
    late = [CUTOFF + days * DAY for days in range(25, 31)]
    timeline = read_timeline(plus(healthy, E1=late))
    assert (timeline.cutoff, timeline.edits) == (CUTOFF.timestamp(), len(healthy))


def test_the_incomplete_last_day_of_an_export_is_kept(healthy):
    edits = plus(healthy, E1=[CUTOFF + DAY / 24])
    assert read_timeline(plus(edits, E2=[CUTOFF + 40 * DAY])).edits == len(edits)


def test_a_cutoff_four_weeks_after_the_export_is_refused(healthy):
    with pytest.raises(WikicastError, match=r"29 days after the history ends.*set an earlier cutoff"):
        read_timeline(healthy, CUTOFF + 29 * DAY)
    assert read_timeline(healthy, CUTOFF + DAY / 2).edits == len(healthy)


@pytest.mark.parametrize("days_since", [3, 60])
def test_a_few_edits_do_not_hide_a_missing_part(healthy, days_since):
    survivors = {f"E{n}": [CUTOFF - (days_since + 20 * n) * DAY] for n in range(1, 6)}
    damaged = plus(without(healthy, days_since + 120, days_since), **survivors)
    with pytest.raises(WikicastError, match=r"almost nobody edited in the 12\d days.*add the missing part"):
        read_timeline(damaged)


def test_one_daily_editor_does_not_hide_a_missing_part(healthy):
    damaged = plus(without(healthy, 150, 30), Ann=[CUTOFF - days * DAY for days in range(1, 500)])
    with pytest.raises(WikicastError, match="almost nobody edited"):
        read_timeline(damaged)


@pytest.mark.parametrize(("accounts", "seconds", "unit"), [(2000, 0, "second"), (2000, 40, "day")])
def test_imported_accounts_are_refused_with_a_remedy_that_works(healthy, accounts, seconds, unit):
    start = CUTOFF - 20 * DAY
    damaged = plus(healthy, **{f"Old {n}": [start + n * seconds * SECOND] for n in range(accounts)})
    with pytest.raises(WikicastError, match=rf"within one {unit} on 2024-05-12.*`imports: \[2024-05-12\]`"):
        read_timeline(damaged)
    assert read_timeline(damaged, imports="2024-05-12").edits == len(without(healthy, 20, 19))
    assert read_timeline(damaged, campaigns="2024-05-12").edits == len(damaged)


def test_shards_are_checked_as_the_whole_history_is(tmp_path):
    def from_shards(name, edits):
        folder = tmp_path / name
        edits.to_parquet(source := tmp_path / f"{name}.parquet")
        read_source(source, folder / "part", "edits", ReadOptions())
        combine([folder / "part"], folder, EditFilterSettings(), shards=2)
        files = [folder / f"{number}.npz" for number in range(2)]
        for number, file in enumerate(files):
            sort_shard(folder, number, file.with_suffix(".parquet"))
            cut_shard(name, folder, None, file.with_suffix(".parquet")).save(file)
        return checked_timeline(name, folder, None, files)

    timeline = from_shards("late", plus(BUSY, E1=[CUTOFF + 30 * DAY]))
    assert (timeline.cutoff, timeline.edits) == (CUTOFF.timestamp(), len(BUSY))
    with pytest.raises(WikicastError, match="almost nobody edited"):
        from_shards("gap", plus(without(BUSY, 150, 30), E1=[CUTOFF - 90 * DAY]))
    with pytest.raises(WikicastError, match="200 accounts edited within one second"):
        from_shards("import", plus(BUSY, **{f"Old {n}": [CUTOFF - 9 * DAY] for n in range(200)}))


def test_a_small_import_matters_to_a_small_community_until_it_is_old():
    def with_import(days_ago):
        return plus(QUIET, **{f"Old {n}": [CUTOFF - days_ago * DAY] for n in range(15)})

    with pytest.raises(WikicastError, match="15 accounts edited within one second"):
        read_timeline(with_import(100))
    assert read_timeline(with_import(800)).edits == len(QUIET) + 15
    assert read_timeline(with_import(100), CUTOFF - 100 * DAY).gaps == []


def test_a_campaign_and_the_quiet_after_it_are_real():
    visitors = community(days=30, a_day=50, people=1500, seed=1)
    visitors = visitors.assign(user="V" + visitors["user"], timestamp=visitors["timestamp"] - 60 * DAY)
    edits = pd.concat([community(a_day=0.7), visitors])
    for days_ago in (0, 30, 75):
        timeline = read_timeline(edits, CUTOFF - days_ago * DAY)
        assert timeline.gaps == []
    assert read_timeline(edits).cutoff == CUTOFF.timestamp()


def test_a_steep_real_decline_keeps_its_edits():
    edits = pd.concat([without(community(a_day=30, people=900), 300, 0), community(days=300, a_day=3)])
    assert read_timeline(edits).edits == len(edits)


def test_a_companys_weekends_and_yearly_closure_are_usual():
    edits = community(a_day=60, people=500)
    times = edits["timestamp"].dt
    edits = edits[(times.day_of_week < 5) & times.day_of_year.between(3, 354)]
    for cutoff in ("2024-01-02", "2024-01-15", "2024-05-27"):
        assert read_timeline(edits, cutoff).gaps == []
    assert read_timeline(edits[edits["timestamp"] < "2024-05-27"], "2024-05-27").gaps == []


def test_a_history_of_which_nothing_counts_says_why():
    with pytest.raises(WikicastError, match=r"every row was left out \(1 as bot, 1 as placeholder\)"):
        read_timeline(edits_at(SineBot=[CUTOFF], ghost=[CUTOFF]))


def test_a_start_date(tmp_path):
    history = read(
        tmp_path, edits_at(Ann=["2019-12-31", "2020-01-01"], Bo=["2001-01-01"]), start="2020-01-01"
    )
    assert (history["user"], history.skipped) == (["Ann"], {"before_start": 2})


ROW = st.tuples(st.sampled_from("AB"), st.sampled_from(["10:00", "10:01"]), st.sampled_from(["P", "Q"]))


@given(st.lists(st.lists(ROW, min_size=1, max_size=8), min_size=2, max_size=3))
@settings(max_examples=6)
def test_overlapping_exports_are_united_as_multisets(tmp_path_factory, files):
    folder, united = tmp_path_factory.mktemp("overlap"), Counter()
    for number, rows in enumerate(files):
        lines = "".join(f"{user},2020-01-01 {clock},{page}\n" for user, clock, page in rows)
        write(folder / f"{number}.csv", f"user,time,page\n{lines}")
        united |= Counter(rows)
    history = read(folder, folder / "*.csv")
    found = Counter((edit["user"], f"{edit['timestamp']:%H:%M}") for edit in history.edits)
    assert found == Counter(row[:2] for row in united.elements())
    assert history.skipped.get("duplicate", 0) == sum(map(len, files)) - united.total()


def test_exports_with_other_columns_overlap_too(tmp_path):
    rows = [{"user": "Ann", "timestamp": f"2020-01-01T10:0{n}:00Z"} for n in range(4)]
    full = write_table(
        tmp_path / "a.csv", [r | {"rev_id": n, "page_id": 7} for n, r in enumerate(rows[:3], 1)]
    )
    bare = write_table(tmp_path / "b.jsonl", [row | {"title": "Tea"} for row in rows[1:]])
    assert read(tmp_path, [bare, full])["revision_id"] == [1, 2, 3, None]


def test_bare_dates_in_two_files_are_asked_about(tmp_path):
    write(tmp_path / "a.csv", "user,date\nAnn,2020-01-01\nAnn,2020-01-02\n")
    write(tmp_path / "b.csv", "user,date\nBo,2020-01-02\nBo,2020-01-02\n")
    assert len(read(tmp_path, tmp_path / "*.csv").edits) == 4
    write(tmp_path / "c.csv", "user,date\nAnn,2020-01-02\n")
    with pytest.raises(WikicastError, match=r"by Ann on 2020-01-02.*`overlap: same`"):
        read(tmp_path, tmp_path / "*.csv")
    assert [len(read(tmp_path, tmp_path / "*.csv", overlap=way).edits) for way in ("same", "separate")] == [
        4,
        5,
    ]


@pytest.mark.parametrize(
    ("times", "sign"),
    [
        (np.cumsum(np.resize([3, 7, 900], 300)), "within ten seconds"),
        (np.cumsum(np.resize([1000, 2500, 4000], 300)), "20 or more hours"),
        (np.arange(300) * 86_400 + 10_800, "86,400 seconds after"),
        (np.arange(300) * 86_400, None),
        (np.repeat(np.arange(30) ** 2 * 9000, 10), None),
    ],
)
def test_signs_of_software(times, sign):
    found = sign_of_software(times)
    assert sign in found if sign else found is None


def test_a_likely_bot_is_named_for_what_it_did_before_the_cutoff(caplog):
    run = pd.to_timedelta(np.arange(500) * 4, unit="s")
    edits = plus(BUSY, Sweeper=CUTOFF - 9 * DAY + run, E1=CUTOFF + run)
    with caplog.at_level("INFO"):
        timeline = read_timeline(edits, CUTOFF)
        read_timeline(edits, CUTOFF, humans=["Sweeper"])
    assert [(timeline.names()[bot.editor], bot.edits) for bot in likely_bots(timeline)] == [("Sweeper", 500)]
    assert caplog.text.count("may be a bot") == caplog.text.count("'Sweeper', with 2") == 1
