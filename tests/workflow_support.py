"""The small configs that the workflow's tests run."""

from copy import deepcopy

import pandas as pd

WIKI = {
    "history": "data/edits.parquet",
    "blocks": "data/blocks.csv",
    "prior": "data/prior.json",
    "cutoff": "2024-06-01",
    "simulated": True,
}
BOTH_HALVES = {
    "communities": {"wiki": WIKI},
    "corpora": {"news": {"train": "data/train.jsonl", "predict": "data/new.jsonl", "simulated": True}},
    "forecast": {
        "offsets": 2,
        "trees": 4,
        "boosters": 1,
        "smooth_models": 1,
        "backtests": 1,
        "trees_per_job": 4,
    },
    "tagging": {"classifiers": 2, "folds": 2},
}
PREDICTIONS = ["results/forecast/wiki/forecast.csv", "results/tags/news/tags.jsonl"]


def changed(config, path, value):
    """A copy with one dotted key set."""
    section = config = deepcopy(config)
    *parents, key = path.split(".")
    for parent in parents:
        section = section[parent]
    section[key] = value
    return config


SHARDED = changed(BOTH_HALVES, "forecast.shards", 2)
OTHER = {"method": "herring", "backtests": 0, "bots": "data/bots.txt", "editors": "data/editors.txt"}
EVERYTHING = changed(BOTH_HALVES, "communities.other", WIKI | OTHER)


def assert_same_predictions(folder, reference):
    for path in PREDICTIONS:
        assert (folder / path).read_bytes() == (reference / path).read_bytes(), path


def assert_same_forecast_files(folder, reference):
    """All that a user reads, the report and the model too."""
    own, expected = (run / "results/forecast/wiki" for run in (folder, reference))
    files = [*expected.glob("*.csv"), *expected.glob("*.json"), expected / "report.html"]
    for path in [*files, *(expected / "model").iterdir()]:
        assert (own / path.relative_to(expected)).read_bytes() == path.read_bytes(), path.name
    for path in expected.glob("*.parquet"):
        assert pd.read_parquet(own / path.name).equals(pd.read_parquet(path)), path.name
