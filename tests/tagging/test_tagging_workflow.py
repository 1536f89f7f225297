"""The tagging rules: what they write, and what a change reruns."""

import json
import shutil
from collections import Counter

import pyarrow.parquet as pq
import pytest
import yaml
from support import ROOT, jobs_run, snakemake
from tagging_support import f1_of, simulated

from wikicast.tagging.outputs import read_tags

TRAIN, NEW = simulated(200), simulated(50, seed=1)
TAGGING = {"method": "puurula-read", "classifiers": 2, "search_iterations": 1, "selection_restarts": 2}
SAVING = ["save_tagger", "tag_documents", "export_tags"]
SELECTING = ["select_members", "stack_members", *SAVING]
WEIGHING = ["weigh_members", *SELECTING]


def config(**changes):
    files = {"train": "train.jsonl", "predict": "new.jsonl"}
    return {
        "corpora": {
            "own": files | {"tagging": {"fast": True}},
            "paper": files | {"tagging": TAGGING | changes},
        }
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagging")
    for name, documents in (("train", TRAIN), ("new", NEW)):
        rows = documents.table.select(["id", "text", "labels"]).to_pylist()
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    snakemake(folder, config(), "tag")
    return folder


@pytest.mark.parametrize(("corpus", "held_out"), [("own", 200), ("paper", 40)])
def test_tags_held_out_scores_and_members(folder, corpus, held_out):
    results = folder / "results/tags" / corpus
    tags = list(read_tags(results / "tags.jsonl"))
    assert [tagged.id for tagged in tags] == NEW.ids
    assert f1_of([tagged.labels for tagged in tags], NEW.labels) > 0.7
    heldout, members = (
        pq.read_table(results / "heldout.parquet").to_pydict(),
        json.loads((results / "members.json").read_text()),
    )
    assert len(heldout["row"]) == members["validation"]["documents"] == held_out
    score = f1_of(heldout["tags"], [TRAIN.labels[row] for row in heldout["row"]])
    assert score == pytest.approx(members["validation"]["ensemble"], abs=1e-4)
    assert sum(member["contribution"] for member in members["members"]) == pytest.approx(1, abs=1e-4)
    kept = {member["name"] for member in members["members"] if member["kept"]}
    assert {path.stem for path in (results / "model/members").iterdir()} == kept


@pytest.mark.parametrize(
    ("changes", "rerun"),
    [
        ({"topic_sweeps": 5, "folds": 2}, []),
        ({"explain": True}, SAVING[1:]),
        ({"top_share": 0.4}, SAVING),
        ({"size_penalty": 0.01}, SELECTING),
        ({"classifiers": 4}, ["build_view", "train_member", "train_member", *WEIGHING]),
        ({"classifiers": 1}, WEIGHING),
        ({"search_batch": 2}, ["train_member", "train_member", *WEIGHING]),
    ],
)
def test_a_setting_reruns_only_what_it_affects(folder, changes, rerun):
    jobs = Counter(jobs_run(snakemake(folder, config(**changes), "tag", "--dry-run")))
    del jobs["tag"]
    assert jobs == Counter(rerun)


def test_new_documents_to_tag_train_nothing(folder):
    changed = config()
    changed["corpora"]["own"]["predict"] = shutil.copy(folder / "new.jsonl", folder / "other.jsonl").name
    jobs = set(jobs_run(snakemake(folder, changed, "tag", "--dry-run")))
    assert jobs == {"read_predict", "tag_documents", "export_tags", "tag"}


def test_the_contests_full_size_has_a_job_for_each_classifier(folder, tmp_path):
    example = yaml.safe_load((ROOT / "config/examples/wise-2014.yaml").read_text())
    for corpus in example["corpora"].values():
        corpus |= {"train": str(folder / "train.jsonl"), "predict": str(folder / "new.jsonl")}
    jobs = Counter(jobs_run(snakemake(tmp_path, example, "tag", "--dry-run")))
    assert (jobs["train_member"], jobs["build_view"]) == (210, 7)
