import shutil

import pandas as pd
from support import ROOT, snakemake
from workflow_support import EVERYTHING, changed

from wikicast.io.files import read_json


def test_a_rerun_keeps_the_store_scores_what_is_in_it_and_hides_names(finished):
    store, results = finished / "resources/forecasts/wiki", finished / "results/forecast/wiki"
    shutil.copytree(ROOT / "tests/forecast/issued-1", store, dirs_exist_ok=True)
    stored = {path: path.read_bytes() for path in store.rglob("*.*")}
    # The history goes on past the cutoff, so the finished run was a backtest, and stored nothing.
    assert sorted(path.name for path in store.iterdir()) == ["2024-05-01_153d"]
    snakemake(finished, changed(EVERYTHING, "communities.wiki.pseudonyms", True))
    assert {path: path.read_bytes() for path in store.rglob("*.*")} == stored
    assert [score["cutoff"] for score in read_json(results / "track_record.json")["forecasts"]] == [
        "2024-05-01"
    ]
    shared, contacts = pd.read_csv(results / "forecast.csv"), pd.read_csv(results / "contacts.csv")
    assert contacts["p_drop"].tolist() == shared.set_index("user")["p_drop"][contacts["user"]].tolist()
    assert 0 < contacts["new"].sum() < len(contacts)
    names = pd.read_parquet(results / "forecast.parquet")["user"]
    for file in ("report.html", "forecast.csv", "contacts.csv", "metrics.json", "track_record.json"):
        text = (results / file).read_text()
        assert [name for name in names if name in text] == []


def test_a_forecast_is_stored_once_the_history_ends_at_its_cutoff(finished):
    record = finished / "results/forecast/wiki/track_record.json"
    assert read_json(record)["is_backtest"] and not (finished / "resources/forecasts").exists()
    edits = pd.read_parquet(finished / "data/edits.parquet")
    edits[edits["timestamp"] < "2024-06-01"].to_parquet(finished / "data/edits.parquet")
    snakemake(finished, EVERYTHING, str(record.relative_to(finished)))
    assert not read_json(record)["is_backtest"]
    assert (finished / "resources/forecasts/wiki/2024-06-01_153d/1/issue.json").exists()
