"""The small configs that the workflow's tests run."""

from copy import deepcopy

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


OTHER = {"method": "herring", "backtests": 0, "bots": "data/bots.txt", "editors": "data/editors.txt"}
EVERYTHING = changed(BOTH_HALVES, "communities.other", WIKI | OTHER)


def assert_same_predictions(folder, reference):
    for path in PREDICTIONS:
        assert (folder / path).read_bytes() == (reference / path).read_bytes(), path
