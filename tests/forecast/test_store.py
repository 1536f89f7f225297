import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, edits_at, fitted, fitted_on_simulated, simulated
from support import shared

from wikicast.community.store import FORMAT_VERSION, IssuedForecast, issued_before
from wikicast.community.track_record import first_forecast_month, usual_share
from wikicast.forecast.api import read_timeline
from wikicast.forecast.timeline.record import iso
from wikicast.io.files import read_json, write_json

pytestmark = pytest.mark.slow

# One forecast of `simulated()`, as each format stored it.
SAMPLES = sorted(Path(__file__).parent.glob("issued-*"))
MONTH_END_SAMPLE = Path(__file__).parent / "month-end-issued-1"
EARLIER = CUTOFF - 31 * DAY


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def made_on(cutoff, **settings):
    """A forecast from an export that was taken at its cutoff."""
    edits, blocks = simulated()
    return fitted(edits[edits["timestamp"] < cutoff], blocks, cutoff, **settings)


@pytest.fixture(scope="module")
def last_month():
    return made_on(EARLIER)


@pytest.fixture
def store(last_month, tmp_path):
    last_month.issue(tmp_path / "store")
    return tmp_path / "store"


def test_the_same_forecast_is_stored_once_and_a_changed_one_beside_it(last_month, store, caplog):
    before = files(store)
    assert last_month.issue(store).track_record.forecasts == []
    made_on(EARLIER, pseudonyms=True).issue(store)
    assert files(store) == before and "revision" not in caplog.text
    with caplog.at_level("INFO", "wikicast"):
        made_on(EARLIER, seed=1).issue(store)
    made_on(EARLIER, horizon_days=30).issue(store)
    assert files(store).items() > before.items() and "stored as revision 2" in caplog.text
    revisions = sorted(path.relative_to(store).as_posix() for path in store.glob("*/*"))
    assert revisions == ["2024-05-01_153d/1", "2024-05-01_153d/2", "2024-05-01_30d/1"]


def test_the_next_run_scores_the_month_that_has_passed(last_month, store):
    forecast, edits = last_month.predict(), simulated()[0]
    may = edits[edits["timestamp"].between(EARLIER, CUTOFF, inclusive="left")]
    made = may.loc[may["user"].isin(forecast["user"]), "user"]
    [score] = fitted_on_simulated().issue(store).track_record.forecasts
    assert (score.cutoff, score.days_passed, score.editors) == ("2024-05-01", 31, len(forecast))
    assert (score.actual_edits, score.actual_active) == (len(made), made.nunique())
    assert 1 < score.expected_edits / (forecast["mean_edits"].sum() * 31 / 153) < 1.4
    said = last_month.outlook().query("month == '2024-05'").set_index("measure")["value"]
    assert {month.measure: month.value for month in score.months} == said.to_dict()
    happened = fitted_on_simulated().monthly().set_index("month").loc["2024-05"]
    assert all(month.actual == happened[month.measure] for month in score.months)


def test_part_of_a_forecast_follows_the_communitys_own_pace():
    # Everyone works for 60 days. Of what is left of that, on average, the next 30 days hold three quarters.
    stints = {f"{start}": CUTOFF - (start + np.arange(60)) * DAY for start in range(1, 1400)}
    issue = SimpleNamespace(cutoff=int(EARLIER.timestamp()), horizon_days=153)
    assert usual_share(read_timeline(edits_at(**stints)), issue, 30 * 86_400) == pytest.approx(0.75, abs=0.02)


def test_a_finished_forecast_scores_as_its_own_check_does(tmp_path):
    finished = fitted(*simulated(), cutoff=CUTOFF - 200 * DAY, backtests=0)
    made_on(CUTOFF - 200 * DAY).issue(tmp_path)
    [score] = fitted_on_simulated().issue(tmp_path).track_record.model_dump()["forecasts"]
    own = finished.metrics()["forecast"]
    assert score["days_passed"] == 153 and [score["lists"]] == list(own["lists"].values())
    for figure in ("expected_edits", "actual_edits", "expected_active", "actual_active"):
        assert score[figure] == own["calibration"][figure]


def test_who_is_new_on_the_lists(last_month, store):
    made_on(CUTOFF - 200 * DAY).issue(store)
    before = last_month.contacts().set_index("user")["group"]
    contacts = fitted_on_simulated(pseudonyms=True).issue(store).contacts.set_index("user")
    assert set(contacts.index[contacts["new"]]) == set(contacts.index) - set(before.index) != set()
    stayed = contacts["previous_group"].dropna()
    assert len(stayed) and stayed.equals(before[stayed.index])
    assert contacts.attrs["left"] == before.drop(stayed.index).to_dict() != {}


def test_a_later_forecast_is_unknown_to_an_earlier_one(last_month, tmp_path):
    made_on(CUTOFF).issue(tmp_path)
    contacts, record = last_month.issue(tmp_path)
    assert record.forecasts == [] and contacts.equals(last_month.contacts())


def test_a_renamed_editor_is_not_taken_for_gone_and_another_history_is_not_scored(last_month, store):
    edits, busiest = simulated()[0], last_month.predict()["user"][0]
    [score] = fitted(edits.replace({"user": {busiest: "Renamed"}})).issue(store).track_record.forecasts
    assert score.editors_missing == 1
    contacts, record = fitted(simulated(400, 1)[0]).issue(store)
    assert (record.forecasts, record.not_comparable) == ([], ["2024-05-01"]) and contacts["new"].isna().all()


@pytest.mark.parametrize("problem", ["damaged", "upgrade wikicast"])
def test_an_unreadable_forecast_is_named_and_left_as_it_is(last_month, store, problem, caplog):
    folder = store / "2024-05-01_153d/1"
    if problem == "damaged":
        (folder / "people.parquet").write_bytes(b"PAR1")
    else:
        write_json(folder / "issue.json", read_json(folder / "issue.json") | {"format_version": 99})
    before = files(store)
    with caplog.at_level("INFO", "wikicast"):
        assert fitted_on_simulated().issue(store).track_record.forecasts == []
    last_month.issue(store)
    assert problem in caplog.text and files(store).items() > before.items()


def test_a_backtest_is_not_stored_and_displaces_nothing(store, caplog):
    before = files(store)
    with caplog.at_level("INFO", "wikicast"):
        for cutoff in (EARLIER, EARLIER + 10 * DAY):
            record = fitted(*simulated(), cutoff=cutoff, seed=1).issue(store).track_record
            assert record.is_backtest
    assert files(store) == before and "this is a backtest and was not stored" in caplog.text
    record = made_on(CUTOFF).issue(store).track_record
    assert [score.cutoff for score in record.forecasts] == ["2024-05-01"] and not record.is_backtest


def test_format_1_backtests_are_recognised_by_a_later_forecast_that_was_stored_first(tmp_path):
    real = shutil.copytree(SAMPLES[0], tmp_path, dirs_exist_ok=True) / "2024-05-01_153d/1"
    header = read_json(real / "issue.json")

    def add(folder, cutoff, issued, **about):
        about = header["about"] | {"cutoff": int(cutoff.timestamp())} | about
        copy = shutil.copytree(real, tmp_path / folder)
        write_json(copy / "issue.json", header | {"issued": f"{issued}T00:00:00+00:00", "about": about})

    add("2024-06-01_153d/1", CUTOFF, "2040-01-01")
    add("2024-05-01_153d/2", EARLIER, "2040-01-02", method="herring")
    add("2024-05-11_153d/1", EARLIER + 10 * DAY, "2040-01-03")
    issued = issued_before(tmp_path, int(CUTOFF.timestamp()) + 1)
    assert [(iso(one.cutoff), one.method) for one in issued] == [
        ("2024-06-01", "blend"),
        ("2024-05-01", "blend"),
    ]


@pytest.mark.parametrize(
    ("cutoff", "month"),
    [
        ("2020-06-01", "2020-06"),
        ("2020-06-16", "2020-06"),
        ("2020-06-16T00:00:01", "2020-07"),
        ("2020-12-31T22:12", "2021-01"),
    ],
)
def test_a_month_is_forecast_only_if_half_of_it_is_still_to_come(cutoff, month):
    assert first_forecast_month(int(pd.Timestamp(cutoff, tz="UTC").timestamp())) == month


def test_a_month_that_was_mostly_known_is_not_scored_in_format_1_either(tmp_path):
    shutil.copytree(MONTH_END_SAMPLE, tmp_path, dirs_exist_ok=True)
    [score] = fitted_on_simulated().issue(tmp_path).track_record.forecasts
    assert (
        score.cutoff == "2024-04-30T22:12:00Z" and [month.month for month in score.months] == ["2024-05"] * 4
    )


def test_active_editors_are_not_scored_against_another_definition(store):
    [score] = fitted_on_simulated(active_edits=2).issue(store).track_record.forecasts
    assert [month.measure for month in score.months] == ["editors", "newcomers", "edits"]


def test_the_monthly_routine_on_a_real_wiki_scores_the_new_month(tmp_path):
    edits = pd.read_parquet(shared("histories/postmarketos.parquet"))

    def run(export, cutoff=None):
        return fitted(edits[edits["timestamp"] < export], cutoff=cutoff).issue(tmp_path).track_record

    run("2020-06-01")
    assert run("2020-07-01", cutoff="2020-06-10").is_backtest
    [score] = run("2020-07-01").forecasts
    assert (score.cutoff, score.days_passed) == ("2020-06-01", 30)
    assert [month.month for month in score.months] == ["2020-06"] * 4
    assert all(month.low < month.high for month in score.months)


def test_every_format_still_opens(tmp_path):
    assert len(SAMPLES) == FORMAT_VERSION
    for sample in SAMPLES:
        store = shutil.copytree(sample, tmp_path / sample.name)
        issue = IssuedForecast.load(store / "2024-05-01_153d/1")
        assert (pd.Timestamp(issue.cutoff, unit="s", tz="UTC"), len(issue.outlook)) == (EARLIER, 48)
        [score] = fitted_on_simulated().issue(store).track_record.forecasts
        assert (score.editors, len(score.months)) == (len(issue.people), 4) and score.lists[0].named
