"""The tagging rules: what they write, and that the Python class gives the same."""

import re
import shutil
from collections import Counter

import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from support import ROOT, jobs_run, snakemake
from tagging_support import CONFIG, PAPER, f1_of, finished_run

from wikicast import Tagger
from wikicast.io.files import read_json
from wikicast.tagging.outputs import read_tags


@pytest.fixture(scope="module")
def folder(tmp_path_factory, worker_id):
    return finished_run(tmp_path_factory, worker_id)


def given(folder):
    return (pd.read_json(folder / f"{name}.jsonl", lines=True) for name in ("train", "new"))


@pytest.mark.parametrize(("corpus", "held_out"), [("town", 400), ("paper", 80)])
def test_tags_held_out_scores_and_members(folder, corpus, held_out):
    results, (train, new) = folder / "results/tags" / corpus, given(folder)
    tags = list(read_tags(results / "tags.jsonl"))
    assert [tagged.id for tagged in tags] == list(new["id"])
    assert f1_of([tagged.labels for tagged in tags], new["labels"]) > 0.7
    heldout, members = (
        pq.read_table(results / "heldout.parquet").to_pydict(),
        read_json(results / "members.json"),
    )
    assert len(heldout["row"]) == members["validation"]["documents"] == held_out
    score = f1_of(heldout["tags"], train["labels"][heldout["row"]])
    assert score == pytest.approx(members["validation"]["ensemble"], abs=1e-4)
    assert sum(member["contribution"] for member in members["members"]) == pytest.approx(1, abs=1e-4)
    kept = {member["name"] for member in members["members"] if member["kept"]}
    assert {path.stem for path in (results / "model/members").iterdir()} == kept


@pytest.mark.parametrize("corpus", ["town", "paper"])
def test_the_class_gives_exactly_the_workflows_results(folder, corpus, tmp_path):
    results, (train, new) = folder / "results/tags" / corpus, given(folder)
    settings = PAPER if corpus == "paper" else {"fast": True, "label_names": folder / "names.csv"}
    tagger = Tagger(seed=CONFIG["seed"], **settings).fit(train["text"], train["labels"])
    for found, written in zip(tagger.tag(new["text"]), read_tags(results / "tags.jsonl"), strict=True):
        assert (found.labels, found.names) == (written.labels, written.names)
        assert [round(score, 4) for score in found.scores] == written.scores
    assert tagger.members_.model_dump() == read_json(results / "members.json")
    assert tagger.heldout_.drop("id").equals(pq.read_table(results / "heldout.parquet").drop("id"))

    tagger.save(tmp_path)
    ours, theirs = (read_json(model / "model.json")["sha256"] for model in (tmp_path, results / "model"))
    # These hold the file's ids and columns.
    assert {name for name, _ in ours.items() ^ theirs.items()} == {
        "examples.npz",
        "learnt.npz",
        "tagger.json",
    }
    again = Tagger(results / "model").fit(train["text"], train["labels"])
    assert again.tag(new["text"]) == tagger.tag(new["text"])


def test_the_class_evaluates_as_the_workflow_does(folder, tmp_path):
    results, (train, new) = folder / "results/tags/town", given(folder)
    tagger = Tagger(seed=CONFIG["seed"], fast=True, label_names=folder / "names.csv", simulated=True)
    tagger.fit(train["text"], train["labels"])
    tagger.evaluate(new["text"], new["labels"]).metrics.save(tmp_path / "metrics.json")
    assert read_json(tmp_path / "metrics.json") == read_json(results / "metrics.json")

    to_check = tagger.labels_to_check()
    assert len(to_check)
    for problem in ("missing", "doubtful"):
        written = pd.read_csv(results / f"{problem}_labels.csv")
        found = to_check[to_check["problem"] == problem]
        # A cell that starts with "=" is written with a quote before it.
        assert train["id"][found["document"]].tolist() == [id.lstrip("'") for id in written["id"]]
        assert found["label"].tolist() == written["label"].tolist()
        assert found["score"].tolist() == pytest.approx(written["score"].tolist(), abs=1e-4)

    tagger.report(tmp_path / "report.html", new["text"], new["labels"], name="town")
    ours, theirs = (
        re.findall(r"<h[12].*?</h[12]>", (own / "report.html").read_text(), re.S)
        for own in (tmp_path, results)
    )
    assert ours == theirs and len(ours) > 3


def test_a_change_reruns_only_what_it_affects(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "run")
    shutil.copy(copy / "new.jsonl", copy / "other.jsonl")
    town = CONFIG["corpora"]["town"] | {"predict": "other.jsonl", "top_share": 0.4}
    paper = CONFIG["corpora"]["paper"] | {"topic_sweeps": 5, "folds": 2}
    result = snakemake(copy, CONFIG | {"corpora": {"town": town, "paper": paper}}, "tag", "--dry-run")
    assert sorted(jobs_run(result)) == ["read_predict", "tag", "tag_documents"]


def test_only_a_member_that_reads_the_labels_names_waits_for_them(folder, tmp_path):
    files = {"train": str(folder / "train.jsonl"), "label_names": str(folder / "names.csv")}
    printed = snakemake(tmp_path, {"corpora": {"c": files}}, "tag", "--dag").stdout
    names = re.search(r'(\d+)\[label = "list_concepts', printed)[1]
    members = re.findall(r'(\d+)\[label = "train_member[^"]*member: (\d+)', printed)
    assert sorted(member for job, member in members if f"\t{names} -> {job}\n" in printed) == ["002", "005"]


def test_the_contests_full_size_has_a_job_for_each_classifier(folder, tmp_path):
    example = yaml.safe_load((ROOT / "config/examples/wise-2014.yaml").read_text())
    for corpus in example["corpora"].values():
        corpus |= {"train": str(folder / "train.jsonl"), "predict": str(folder / "new.jsonl")}
    jobs = Counter(jobs_run(snakemake(tmp_path, example, "tag", "--dry-run")))
    assert (jobs["train_member"], jobs["build_view"]) == (210, 7)
