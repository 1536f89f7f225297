"""However a history is sharded, every stage gives what it gives of the whole."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from forecast_support import CUTOFF, DAY, SMALL, simulated

from wikicast.community.cohorts.comparison import compare_cohorts
from wikicast.community.contacts.people import assess, forecast_everyone
from wikicast.community.health.monthly import monthly_table
from wikicast.community.health.retention import retention
from wikicast.community.newcomers.arrivals import find_newcomers
from wikicast.community.outlook.forecast import forecast_outlook
from wikicast.community.outlook.series import read_series
from wikicast.community.track_record import issue_forecast
from wikicast.forecast.contact_lists.records import edits_by_month
from wikicast.forecast.features import planning, sample_index, samples
from wikicast.forecast.herring import bias_correction
from wikicast.forecast.pipeline import train
from wikicast.forecast.settings import CohortSettings, ForecastSettings
from wikicast.forecast.timeline.cutoff import checked_timeline, cut_shard
from wikicast.forecast.timeline.fingerprint import fingerprint_of
from wikicast.forecast.timeline.likely_bots import likely_bots
from wikicast.forecast.timeline.shards import each_name
from wikicast.history import edit_table
from wikicast.history.combine import combine
from wikicast.history.database import JobResources
from wikicast.history.details import read_details
from wikicast.history.edit_table import join_shards, sort_shard
from wikicast.history.ingest import IngestOptions
from wikicast.history.readers.read import read_source
from wikicast.history.settings import EditFilterSettings, ReadOptions
from wikicast.history.shard_count import count_shards, is_small
from wikicast.history.sources import find_sources
from wikicast.history.summary import HistorySummary
from wikicast.io import storage
from wikicast.io.packed import Packed

READING = IngestOptions().model_dump(mode="json")


@pytest.fixture(scope="module", params=[(3, "s"), (14, "D")], ids=["three shards", "many, and bare dates"])
def folder(request, tmp_path_factory):
    """With fourteen, some shards are empty, and some hold only editors who came after the cutoff."""
    (count, unit), folder = request.param, tmp_path_factory.mktemp("shards")
    edits, blocks = simulated()
    sweeper = edits[:900].assign(
        user="Sweeper",
        timestamp=pd.date_range(CUTOFF - 90 * DAY, periods=900, freq="3s"),
        revision_id=10**9 + np.arange(900),
    )
    edits = pd.concat([edits, sweeper])
    edits.assign(timestamp=pd.to_datetime(edits["timestamp"], utc=True).dt.floor(unit)).to_parquet(
        folder / "edits.parquet"
    )
    blocks.to_parquet(folder / "blocks.parquet")
    parts = [folder / "edits", folder / "blocks"]
    for part in parts:
        read_source(part.with_suffix(".parquet"), part, part.name, ReadOptions())
    combine(parts, folder / "whole", EditFilterSettings())
    combine(parts, folder / "split", EditFilterSettings(), shards=count, allowance=JobResources(2, 500))
    for number in range(count):
        sort_shard(folder / "split", number, edits := folder / f"shards/{number:02}.parquet")
        cut_shard("", folder / "split", CUTOFF, edits).save(edits.with_suffix(".npz"))
    return folder


@pytest.fixture(scope="module")
def timelines(folder):
    shards = sorted(folder.glob("shards/*.npz"))
    return checked_timeline("", folder / "whole", CUTOFF), checked_timeline(
        "", folder / "split", CUTOFF, shards
    )


@pytest.mark.parametrize("held_rows", [50, 10**6])
def test_the_joined_files_are_those_of_the_whole(folder, tmp_path, monkeypatch, held_rows):
    monkeypatch.setattr(edit_table, "_MERGED_ROWS", held_rows * 14)
    join_shards(folder / "split", sorted(folder.glob("shards/*.parquet")), tmp_path)
    assert pq.read_table(tmp_path / "edits.parquet").equals(pq.read_table(folder / "whole/edits.parquet"))
    for name in ("blocks.parquet", "days.parquet", "left_out.csv", "history.json"):
        assert (tmp_path / name).read_bytes() == (folder / "whole" / name).read_bytes()


def test_shards_follow_one_another_as_the_editors_do(timelines):
    whole, sharded = timelines
    assert list(each_name(sharded)) == list(whole.names())
    assert (np.concatenate([shard.times for shard in sharded.shards()]) == whole.times).all()
    assert max(shard.edits for shard in sharded.shards()) < 0.6 * whole.edits
    for name in ("first", "edits", "columns", "cutoff"):
        assert getattr(sharded, name) == getattr(whole, name)
    assert likely_bots(sharded) == likely_bots(whole)
    assert fingerprint_of(sharded) == fingerprint_of(whole)


def test_the_community_is_counted_alike(timelines):
    whole, sharded = timelines
    pd.testing.assert_frame_equal(monthly_table(sharded), monthly_table(whole), check_exact=True)
    np.testing.assert_equal(*(vars(read_series(timeline, whole.cutoff)) for timeline in timelines))
    np.testing.assert_equal(*(tuple(retention(timeline)) for timeline in timelines))
    some = np.array([200, 3, 90])
    np.testing.assert_equal(*(edits_by_month(timeline, some, whole.cutoff) for timeline in timelines))


def test_cohorts_and_newcomers_are_the_same(folder, timelines):
    cohorts = {"all kinds": CohortSettings(date="2023-11-01", people=timelines[0].names()[::3].tolist())}
    whole, sharded = (compare_cohorts(timeline, cohorts, 153, 0) for timeline in timelines)
    assert whole == sharded and whole.cohorts[0].outcome.known and whole.cohorts[0].outcome.new
    details = read_details(folder / "whole", timelines[0].cutoff)
    history = HistorySummary.load(folder / "whole/history.json")
    whole, sharded = (find_newcomers(timeline, details, history, 153) for timeline in timelines)
    assert len(whole.table) and whole.table.equals(sharded.table) and whole.summary == sharded.summary


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_samples": 250},
        {"method": "herring", "quitter_share": 0.5, "max_samples": 100},
        {"quitter_share": "auto", "editors": [f"editor_{number}" for number in range(300)]},
    ],
)
def test_the_matrix_and_the_forecast_are_the_same(timelines, tmp_path, monkeypatch, settings):
    """With every limit so low that each kind of thinning happens."""
    for module in (planning, bias_correction):
        monkeypatch.setattr(module, "STATISTICS_ROWS", 90)
    monkeypatch.setattr(planning, "MAX_MATRIX_ROWS", 150)
    monkeypatch.setattr(sample_index, "IDS_PER_BLOCK", 70)
    (whole, sharded), plan = timelines, ForecastSettings(**SMALL | settings)
    expected = train("", whole, plan, READING, 0)
    people = assess(forecast_everyone(expected.model, whole), whole, 153, plan.editors)

    matrix, _, model = train("", sharded, plan, READING, 0)
    storage.save(tmp_path / "sharded", [matrix, model.ensemble, model.fingerprint])
    storage.save(tmp_path / "whole", [expected.matrix, expected.model.ensemble, expected.model.fingerprint])
    assert (tmp_path / "sharded").read_bytes() == (tmp_path / "whole").read_bytes()
    monkeypatch.setattr(samples, "EDITORS_PER_BLOCK", 7)
    everyone = pd.concat([forecast_everyone(model, shard) for shard in sharded.shards()], ignore_index=True)
    pd.testing.assert_frame_equal(assess(everyone, sharded, 153, plan.editors), people, check_exact=True)


def test_an_earlier_forecast_is_scored_alike(folder, timelines, tmp_path):
    earlier = checked_timeline("", folder / "whole", CUTOFF - 60 * DAY)
    model = train("", earlier, ForecastSettings(**SMALL), READING, 0).model

    def issued(timeline):
        people = assess(forecast_everyone(model, earlier), earlier, 153)
        outlook, monthly = forecast_outlook(timeline), monthly_table(timeline)
        return issue_forecast(tmp_path, people, model, timeline, outlook, monthly, is_backtest=False)

    issued(earlier)
    whole, sharded = (issued(timeline).track_record for timeline in timelines)
    assert whole == sharded and whole.forecasts[0].actual_edits


def test_trees_grow_on_all_rows_where_the_matrix_holds_fewer(timelines, monkeypatch):
    plan = ForecastSettings(**SMALL)
    everything = train("", timelines[0], plan, READING, 0)
    monkeypatch.setattr(planning, "MAX_MATRIX_ROWS", 100)
    thin = train("", timelines[0], plan, READING, 0)
    assert (len(thin.matrix), thin.model.samples) == (100, len(everything.matrix))
    assert (thin.matrix.all_bins == everything.matrix.bins).all()
    for one, other in zip(thin.pool[: plan.trees], everything.pool, strict=False):
        np.testing.assert_equal(vars(one.member.predictor), vars(other.member.predictor))
        seen = set(everything.matrix.editor[np.isnan(other.held_out())])
        assert np.isnan(one.held_out()).tolist() == [editor in seen for editor in thin.matrix.editor]


def test_every_sample_is_as_likely_to_be_drawn(monkeypatch):
    monkeypatch.setattr(sample_index, "IDS_PER_BLOCK", 16)
    rng = np.random.default_rng(0)
    draws = np.array([sample_index.random_subset(50, 10, rng) for _ in range(3000)])
    assert (np.diff(draws) > 0).all()
    assert np.bincount(draws.ravel()) / 3000 == pytest.approx(np.full(50, 0.2), abs=0.03)


@pytest.mark.parametrize("shape", [(4, 1000), (3, 0), (1, 1)])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_packed_rows_come_back(tmp_path, shape, dtype):
    array = np.random.default_rng(0).poisson(3, shape).astype(dtype)
    storage.save(tmp_path / "packed", Packed.of(array))
    packed = storage.load(tmp_path / "packed", mapped=True)
    np.testing.assert_array_equal(packed.unpacked(), array, strict=True)


def test_only_a_large_or_unknown_history_waits_for_its_count(folder, tmp_path):
    with (large := tmp_path / "large.csv").open("wb") as file:
        file.truncate(40 * 2**20)
    verdicts = {folder / "edits.parquet": True, large: False, "http://127.0.0.1:9/edits.csv": False}
    assert {given: is_small(find_sources([str(given)]).values()) for given in verdicts} == verdicts
    rows = pq.read_metadata(folder / "edits/edits.parquet").num_rows
    counts = [count_shards([folder / "edits"] * (total // rows)) for total in (10**6, 3 * 10**6, 45 * 10**6)]
    assert counts == [1, 2, 5]
