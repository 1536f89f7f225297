"""A change reruns what it invalidates, and nothing else."""

import os
import re
import shutil
from collections import Counter

import pytest
from support import ROOT, jobs_run, snakemake
from workflow_support import EVERYTHING, changed

# The jobs of each stage and all after it, for `wiki` (a forecast and one backtest) and for `news`.
APPLY = Counter(apply_model=1, issue_forecast=1, report_forecast=1)
SCORE = Counter(summarise_scores=1, report_forecast=1)
SOLVE = APPLY | SCORE | Counter(solve_weights=2, measure_importance=1)
MATRIX = SOLVE + Counter(build_matrix=2, train_batch=6)
SAMPLES = MATRIX + Counter(draw_samples=2)
TIMELINE = SAMPLES + Counter(cut_timeline=1, look_ahead=1)
COMBINE = TIMELINE + Counter(combine_history=1)
TAG = Counter(tag_documents=1, report_tags=1)
SAVE = TAG + Counter(save_tagger=1)
SELECT = SAVE + Counter(combine_members=1)


def planned(folder, config, env=None):
    """The rules of the jobs that a run would start, and the communities and corpora that they touch."""
    result = snakemake(folder, config, "--dry-run", env=env)
    jobs = Counter(rule for rule in jobs_run(result) if rule != "all")
    return jobs, set(
        re.findall(r"^    wildcards: .*?(?:community|corpus)=(\w+)", result.stdout, re.MULTILINE)
    )


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in snakemake(finished, EVERYTHING, cores=1).stdout


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("pseudonyms", True, APPLY),
        ("editors", ["Editor 1"], APPLY | SCORE),
        ("submission", True, Counter(write_submission=1)),
        ("shrinkage", 3, SOLVE),
        ("trees", 12, SOLVE + Counter(train_batch=4)),
        ("prior", "none", MATRIX),
        ("offsets", 3, MATRIX + Counter(draw_samples=2)),
        (
            "backtests",
            2,
            SCORE + Counter(draw_samples=1, build_matrix=1, train_batch=3, solve_weights=1),
        ),
        ("horizon_days", 160, SAMPLES),
        ("cutoff", "2024-05-01", TIMELINE),
        ("namespaces", [0], COMBINE),
        ("contact", "me@example.org", Counter()),
    ],
)
def test_a_communitys_setting(finished, setting, value, expected):
    jobs, touched = planned(finished, changed(EVERYTHING, f"communities.wiki.{setting}", value))
    assert jobs == expected and touched <= {"wiki"}


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("explain", True, TAG),
        ("aim", "micro", SAVE + Counter(tag_with_svm=1)),
        ("size_penalty", 0.01, SELECT),
    ],
)
def test_a_tagging_setting(finished, setting, value, expected):
    assert planned(finished, changed(EVERYTHING, f"tagging.{setting}", value)) == (expected, {"news"})


def test_more_classifiers_train_only_the_new_ones(finished):
    jobs, touched = planned(finished, changed(EVERYTHING, "tagging.classifiers", 3))
    assert jobs.pop("build_view", 0) <= 1
    assert (jobs, touched) == (SELECT + Counter(train_member=1), {"news"})


def test_a_changed_input_file(finished):
    with (finished / "data/new.jsonl").open("a") as stream:
        stream.write('{"id": "added", "text": "one more"}\n')
    assert planned(finished, EVERYTHING) == (
        TAG + Counter(read_predict=1, tag_with_svm=1),
        {"news"},
    )
    with (finished / "data/blocks.csv").open("a") as stream:
        stream.write("Editor 1,2020-01-01,\n")
    jobs, touched = planned(finished, EVERYTHING)
    assert (jobs["read_source"], jobs["apply_model"], touched) == (2, 2, {"news", "wiki", "other"})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["edits.parquet", "train.jsonl"], {"read_source": 2, "read_train": 1}),
        (["blocks.csv", "new.jsonl"], {"read_source": 2, "read_train": 0, "read_predict": 1}),
        (["bots.txt", "prior.json"], {"read_source": 0, "combine_history": 1, "build_matrix": 3}),
        (["editors.txt"], {"build_matrix": 0, "apply_model": 1, "summarise_scores": 1}),
    ],
)
def test_an_input_replaced_by_an_older_file_of_the_same_size(finished, files, expected):
    for name in files:
        path = finished / "data" / name
        path.write_bytes(path.read_bytes()[::-1])
        os.utime(path, (0, 0))
    jobs, _ = planned(finished, EVERYTHING)
    assert {rule: jobs[rule] for rule in expected} == expected


@pytest.mark.parametrize(
    ("module", "expected", "names"),
    [
        (
            "forecast/models/boosters.py",
            (SOLVE + Counter(train_batch=2)) + SCORE,
            {"wiki", "other"},
        ),
        ("forecast/evaluation/metrics.py", SCORE + SCORE, {"wiki", "other"}),
        ("tagging/ensemble/selection.py", SELECT, {"news"}),
        ("tagging/learners/neighbours.py", SELECT + Counter(train_member=1), {"news"}),
    ],
)
def test_changed_library_code(finished, tmp_path, module, expected, names):
    source = shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    with (source / "wikicast" / module).open("a") as stream:
        stream.write("EDITED = True\n")
    jobs, touched = planned(finished, EVERYTHING, env={"PYTHONPATH": str(source)})
    assert touched == names
    assert jobs == expected
