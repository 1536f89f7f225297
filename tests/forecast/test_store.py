import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, edits_at, fitted, fitted_on_simulated, simulated

from wikicast.community.store import IssuedForecast
from wikicast.community.track_record import usual_share
from wikicast.forecast.api import read_timeline
from wikicast.io.files import read_json, write_json

# One forecast of `simulated()`, as each format stored it.
SAMPLES = sorted(Path(__file__).parent.glob("issued-*"))
EARLIER = CUTOFF - 31 * DAY


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def last_month():
    return fitted(*simulated(), cutoff=EARLIER)


@pytest.fixture
def store(last_month, tmp_path):
    last_month.issue(tmp_path / "store")
    return tmp_path / "store"


def test_the_same_forecast_is_stored_once_and_a_changed_one_beside_it(last_month, store, caplog):
    before = files(store)
    assert last_month.issue(store).track_record.forecasts == []
    fitted(*simulated(), cutoff=EARLIER, pseudonyms=True).issue(store)
    assert files(store) == before and "revision" not in caplog.text
    with caplog.at_level("INFO", "wikicast"):
        fitted(*simulated(), cutoff=EARLIER, seed=1).issue(store)
    fitted(*simulated(), cutoff=EARLIER, horizon_days=30).issue(store)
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
    finished.issue(tmp_path)
    [score] = fitted_on_simulated().issue(tmp_path).track_record.model_dump()["forecasts"]
    own = finished.metrics()["forecast"]
    assert score["days_passed"] == 153 and [score["lists"]] == list(own["lists"].values())
    for figure in ("expected_edits", "actual_edits", "expected_active", "actual_active"):
        assert score[figure] == own["calibration"][figure]


def test_who_is_new_on_the_lists(last_month, store):
    fitted(*simulated(), cutoff=CUTOFF - 200 * DAY).issue(store)
    before = last_month.contacts().set_index("user")["group"]
    contacts = fitted_on_simulated(pseudonyms=True).issue(store).contacts.set_index("user")
    assert set(contacts.index[contacts["new"]]) == set(contacts.index) - set(before.index) != set()
    stayed = contacts["previous_group"].dropna()
    assert len(stayed) and stayed.equals(before[stayed.index])


def test_a_later_forecast_is_unknown_to_an_earlier_one(last_month, tmp_path):
    fitted_on_simulated().issue(tmp_path)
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


def test_every_format_still_opens(tmp_path):
    assert SAMPLES
    for sample in SAMPLES:
        store = shutil.copytree(sample, tmp_path / sample.name)
        issue = IssuedForecast.load(store / "2024-05-01_153d/1")
        assert (pd.Timestamp(issue.cutoff, unit="s", tz="UTC"), len(issue.outlook)) == (EARLIER, 48)
        [score] = fitted_on_simulated().issue(store).track_record.forecasts
        assert (score.editors, len(score.months)) == (len(issue.people), 4) and score.lists[0].named
