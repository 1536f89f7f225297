"""Changes made together give the files of a fresh run, and leave nothing to do.

Set WIKICAST_EXAMPLES to run more of the seeded combinations than CI has time for.
"""

import json
import os
import random
import shutil
import subprocess
from copy import deepcopy

import pandas as pd
import pytest
from support import BIN, ROOT, jobs_run, snakemake

from wikicast.corpus.simulate import simulate_documents
from wikicast.history.simulate import write_simulated

EXAMPLES = int(os.environ.get("WIKICAST_EXAMPLES", 1))
DOCUMENTS = list(simulate_documents(160, 0))
LABELS = sorted({label for document in DOCUMENTS for label in document.labels})
CONFIG = {
    "communities": {
        "wiki": {"history": "data/edits.parquet", "blocks": "data/blocks.csv", "bots": "data/bots.txt"}
        | {"cutoff": "2024-06-01", "offsets": 2, "trees": 2, "smooth_models": 0, "backtests": 0}
    },
    "corpora": {
        "news": {"train": "data/train.jsonl", "predict": "data/new.jsonl", "vocabulary": "data/subjects.csv"}
        | {"classifiers": 1, "folds": 2, "baseline": False}
    },
}


def as_lines(documents):
    return "".join(
        json.dumps({"id": one.id, "text": one.text, "labels": one.labels}) + "\n" for one in documents
    )


def as_vocabulary(labels):
    return "uri,label_en\n" + "".join(f"u:{label.replace(' ', '_')},{label}\n" for label in labels)


def writing(name, text, *, backdated=False):
    def change(folder, config):
        (folder / "data" / name).write_text(text)
        if backdated:
            os.utime(folder / "data" / name, (0, 0))

    return change


def setting(group, key, value):
    return lambda folder, config: next(iter(config[group].values())).update({key: value})


def drop_edits(folder, config):
    edits = pd.read_parquet(folder / "data/edits.parquet")
    edits[edits.index % 7 > 0].to_parquet(folder / "data/edits.parquet", index=False)


TAGGING = {
    "blank line in vocabulary": writing("subjects.csv", as_vocabulary(LABELS) + "\n"),
    "concept removed": writing("subjects.csv", as_vocabulary(LABELS[1:]), backdated=True),
    "shorter train": writing("train.jsonl", as_lines(DOCUMENTS[:100])),
    "other predict": writing("new.jsonl", as_lines(DOCUMENTS[140:]), backdated=True),
    "exclude": setting("corpora", "exclude", LABELS[-2:]),
    "folds": setting("corpora", "folds", 3),
    "explain": setting("corpora", "explain", True),
}
FORECAST = {
    "fewer edits": drop_edits,
    "another bot": writing("bots.txt", "Editor 7\nEditor 8\n", backdated=True),
    "cutoff": setting("communities", "cutoff", "2024-05-01"),
    "horizon": setting("communities", "horizon_days", 90),
    "trees": setting("communities", "trees", 3),
    "editors": setting("communities", "editors", [f"Editor {number}" for number in range(200)]),
    "pseudonyms": setting("communities", "pseudonyms", True),
}


def combination(seed):
    """Two or three changes in each half. The halves share no job, so one run tries both."""
    rng = random.Random(seed)
    tagging, forecast = (rng.sample(list(half), rng.choice([2, 3])) for half in (TAGGING, FORECAST))
    return [*(tagging if seed else ["shorter train", "other predict", "blank line in vocabulary"]), *forecast]


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    write_simulated(folder / "data/edits.parquet", folder / "data/blocks.csv", 300)
    (folder / "data/bots.txt").write_text("Editor 7\n")
    (folder / "data/train.jsonl").write_text(as_lines(DOCUMENTS[:120]))
    (folder / "data/new.jsonl").write_text(as_lines(DOCUMENTS[120:140]))
    (folder / "data/subjects.csv").write_text(as_vocabulary(LABELS))
    snakemake(folder, CONFIG)
    return folder


def changed_copy(before, folder, names):
    shutil.copytree(before, folder)
    config = deepcopy(CONFIG)
    for name in names:
        (TAGGING | FORECAST)[name](folder, config)
    return config


def results_of(folder):
    files = (path for path in (folder / "results").rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_changes_together_give_the_files_of_a_fresh_run(before, tmp_path, seed):
    rerun, fresh, names = tmp_path / "rerun", tmp_path / "fresh", combination(seed)
    config = changed_copy(before, rerun, names)
    # Issued forecasts are the user's own records, and an input of both runs.
    shutil.copytree(rerun, fresh, ignore=shutil.ignore_patterns("results", "logs", ".snakemake"))
    snakemake(rerun, config)
    snakemake(fresh, config)
    found, expected = results_of(rerun), results_of(fresh)
    assert [name for name in expected if found.get(name) != expected[name]] == [], names
    assert expected != results_of(before)
    assert "Nothing to be done" in snakemake(rerun, config).stdout


def test_no_change_hides_another(before, tmp_path):
    """Dry runs are cheap enough to try every change: together they plan all that each plans alone."""

    def planned(names):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        return set(jobs_run(snakemake(folder, changed_copy(before, folder, names), "--dry-run"))) - {"all"}

    tagging_rules = set(jobs_run(snakemake(before, CONFIG | {"communities": {}}, "--dry-run", "--forceall")))
    alone = {}
    for tagging, forecast in zip(TAGGING, FORECAST, strict=True):
        rules = planned([tagging, forecast])
        alone[tagging], alone[forecast] = rules & tagging_rules, rules - tagging_rules
    assert [name for name, rules in alone.items() if not rules] == []
    for names in map(combination, range(EXAMPLES, 5 * EXAMPLES)):
        assert planned(names) == set().union(*(alone[name] for name in names)), names


def test_params_that_swap_their_values_rerun_the_job_even_if_snakemakes_records_are_lost(tmp_path):
    """Snakemake alone sees one set of values before and after, here {0, 1}."""
    (tmp_path / "Snakefile").write_text(
        f"""
from pathlib import Path
ROOT = Path(workflow.basedir)
rule write:
    output: "pair.txt"
    params: first=config["first"], second=lambda wildcards: 1 - config["first"]
    shell: "echo {{params.first}} {{params.second}} > {{output}}"
include: {str(ROOT / "workflow/rules/reruns.smk")!r}
"""
    )

    def pair(first):
        command = [BIN / "snakemake", "--quiet", "--cores", "1", "--config", f"first={first}"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return (tmp_path / "pair.txt").read_text()

    assert [pair(0), pair(1)] == ["0 1\n", "1 0\n"]
    shutil.rmtree(tmp_path / ".snakemake")
    assert pair(0) == "0 1\n"
