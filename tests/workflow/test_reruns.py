"""A change reruns what it invalidates, and nothing else."""

import os
import re
import shutil

import pytest
from support import ROOT, snakemake
from workflow_support import EVERYTHING, changed

# The rules of each stage and of all after it. How many jobs a rule has is no promise, and is not tested.
APPLY = {"apply_model", "issue_forecast", "report_forecast"}
SCORE = {"summarise_scores", "report_forecast"}
SOLVE = APPLY | SCORE | {"solve_weights", "measure_importance"}
MATRIX = SOLVE | {"build_matrix", "train_batch"}
SAMPLES = MATRIX | {"draw_samples"}
PEOPLE = {"list_newcomers", "compare_cohorts"}
TIMELINE = SAMPLES | PEOPLE | {"cut_timeline", "look_ahead"}
COMBINE = TIMELINE | {"combine_history"}
TAG = {"tag_documents", "report_tags"}
SAVE = TAG | {"save_tagger"}
SELECT = SAVE | {"combine_members"}


def planned_jobs(folder, config, env=None):
    """The rule and the wildcards of each job that a run would start."""
    listing = snakemake(folder, config, "--dry-run", env=env).stdout
    return re.findall(r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    wildcards: (.*)", listing, re.MULTILINE)


def planned(folder, config, env=None):
    """The rules that a run would start, and the communities and corpora that they touch."""
    jobs = planned_jobs(folder, config, env)
    names = {re.search(r"(?:community|corpus)=(\w+)", wildcards)[1] for _, wildcards in jobs}
    return {rule for rule, _ in jobs}, names


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in snakemake(finished, EVERYTHING, cores=1).stdout


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("pseudonyms", True, APPLY | PEOPLE | {"look_ahead"}),
        ("editors", ["Editor 1"], APPLY | SCORE),
        ("submission", True, {"write_submission"}),
        ("shrinkage", 3, SOLVE),
        ("trees", 12, SOLVE | {"train_batch"}),
        ("prior", "none", MATRIX),
        ("offsets", 3, SAMPLES),
        ("backtests", 2, SCORE | {"draw_samples", "build_matrix", "train_batch", "solve_weights"}),
        ("horizon_days", 160, SAMPLES | PEOPLE),
        ("cutoff", "2024-05-01", TIMELINE),
        ("namespaces", [0], COMBINE),
        ("contact", "me@example.org", set()),
    ],
)
def test_a_communitys_setting(finished, setting, value, expected):
    jobs, touched = planned(finished, changed(EVERYTHING, f"communities.wiki.{setting}", value))
    assert jobs == expected and touched <= {"wiki"}


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("explain", True, TAG),
        ("aim", "micro", SAVE | {"tag_with_svm"}),
        ("size_penalty", 0.01, SELECT),
    ],
)
def test_a_tagging_setting(finished, setting, value, expected):
    assert planned(finished, changed(EVERYTHING, f"tagging.{setting}", value)) == (expected, {"news"})


def test_more_classifiers_train_only_the_new_one(finished):
    trained = {path.name.partition(".")[0] for path in finished.glob("results/tags/news/training/members/*")}
    jobs = planned_jobs(finished, changed(EVERYTHING, "tagging.classifiers", 3))
    assert {rule for rule, _ in jobs} - {"build_view"} == SELECT | {"train_member"}
    assert trained and trained.isdisjoint(re.findall(r"member=(\w+)", str(jobs)))


def test_more_trees_train_only_the_new_ones(finished):
    jobs = planned_jobs(finished, changed(EVERYTHING, "communities.wiki.trees", 12))
    batches = set(re.findall(r"kind=(\w+), first=(\d+)", str(jobs)))
    assert {kind for kind, _ in batches} == {"trees"} and min(int(first) for _, first in batches) >= 4


def test_a_changed_input_file(finished):
    with (finished / "data/new.jsonl").open("a") as stream:
        stream.write('{"id": "added", "text": "one more"}\n')
    assert planned(finished, EVERYTHING) == (TAG | {"read_predict", "tag_with_svm"}, {"news"})
    with (finished / "data/blocks.csv").open("a") as stream:
        stream.write("Editor 1,2020-01-01,\n")
    jobs = planned_jobs(finished, EVERYTHING)
    assert {("apply_model", "community=wiki"), ("apply_model", "community=other")} < set(jobs)
    assert all("blocks" in wildcards for rule, wildcards in jobs if rule == "read_source")


@pytest.mark.parametrize(
    ("files", "rerun", "kept"),
    [
        (["edits.parquet", "train.jsonl"], {"read_source", "read_train"}, set()),
        (["blocks.csv", "new.jsonl"], {"read_source", "read_predict"}, {"read_train"}),
        (["bots.txt"], {"combine_history"}, {"read_source"}),
        (["prior.json"], {"build_matrix"}, {"draw_samples"}),
        (["editors.txt"], {"apply_model", "summarise_scores"}, {"build_matrix"}),
    ],
)
def test_an_input_replaced_by_an_older_file_of_the_same_size(finished, files, rerun, kept):
    for name in files:
        path = finished / "data" / name
        path.write_bytes(path.read_bytes()[::-1])
        os.utime(path, (0, 0))
    rules, _ = planned(finished, EVERYTHING)
    assert rerun <= rules and kept.isdisjoint(rules)


@pytest.mark.parametrize(
    ("module", "expected", "names"),
    [
        ("forecast/models/boosters.py", SOLVE | {"train_batch"}, {"wiki", "other"}),
        ("forecast/evaluation/metrics.py", SCORE, {"wiki", "other"}),
        ("tagging/ensemble/selection.py", SELECT, {"news"}),
        ("tagging/models/neighbours.py", SELECT | {"train_member"}, {"news"}),
    ],
)
def test_changed_library_code(finished, tmp_path, module, expected, names):
    source = shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    with (source / "wikicast" / module).open("a") as stream:
        stream.write("EDITED = True\n")
    jobs, touched = planned(finished, EVERYTHING, env={"PYTHONPATH": str(source)})
    assert touched == names
    assert jobs == expected
