import os
import random
import shutil
import signal
import subprocess
import time

import yaml
from support import BIN, JOB_LOG, ROOT, jobs_run, require, snakemake
from workflow_support import (
    BOTH_HALVES,
    PREDICTIONS,
    SHARDED,
    assert_same_forecast_files,
    assert_same_predictions,
    changed,
)

from wikicast.runtime.folder_lock import claim_folder


def test_a_sharded_run_killed_again_and_again_ends_with_the_results_of_a_whole_one(fresh, reference):
    (fresh / "config.yaml").write_text(yaml.safe_dump(SHARDED))
    targets = [*PREDICTIONS, "results/forecast/wiki/report.html"]
    command = [
        BIN / "snakemake",
        *targets,
        JOB_LOG,
        "-s",
        ROOT / "Snakefile",
        "-c",
        "2",
        "--configfile",
        "config.yaml",
    ]
    rng = random.Random(0)
    for _ in range(5):
        with subprocess.Popen(
            command, cwd=fresh, stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as run:
            finished = (line for line in run.stderr if line.startswith("Finished job"))
            for _ in range(rng.randint(3, 7)):
                next(finished)
            time.sleep(rng.uniform(0, 1))
            os.killpg(run.pid, signal.SIGKILL)
        assert run.returncode == -signal.SIGKILL
    (fresh / "results/forecast/wiki/.partial-killed").mkdir()
    # The rest start in a new Python each, as on a cluster, so no script can lean on another's imports.
    snakemake(fresh, SHARDED, *targets, env={"WIKICAST_FORK": "0"})
    assert_same_predictions(fresh, reference)
    assert_same_forecast_files(fresh, reference)
    assert "Nothing to be done" in snakemake(fresh, SHARDED, *targets).stdout
    applying = {"apply_model", "issue_forecast", "report_forecast"}
    for setting, value, rules in [
        ("pseudonyms", True, applying | {"compare_cohorts", "list_newcomers", "look_ahead"}),
        ("editors", ["Editor 1"], applying | {"summarise_scores"}),
    ]:
        config = changed(SHARDED, f"forecast.{setting}", value)
        assert set(jobs_run(snakemake(fresh, config, *targets, "--dry-run"))) == rules
    assert not list((fresh / "results").rglob(".partial-*"))


def test_a_full_disk_is_named_and_the_next_run_recovers(fresh, reference):
    results = fresh / "results"
    results.mkdir()
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=100k", "tmpfs", results], capture_output=True
    )
    require(mounted.returncode == 0, "needs root, to mount a small disk")
    try:
        for size in ("100k", "900k", "1700k"):
            subprocess.run(["mount", "-o", f"remount,size={size}", results], check=True)
            failed = snakemake(fresh, BOTH_HALVES, *PREDICTIONS, check=False)
            assert failed.returncode and "Traceback" not in failed.stdout, failed.stdout
            assert "wikicast error: " in failed.stdout and "disk is full" in failed.stdout, failed.stdout
        subprocess.run(["mount", "-o", "remount,size=100m", results], check=True)
        snakemake(fresh, BOTH_HALVES, *PREDICTIONS)
        assert_same_predictions(fresh, reference)
    finally:
        subprocess.run(["umount", results], check=True)


def test_two_runs_cannot_share_a_folder(fresh):
    with claim_folder(str(fresh / "results")):
        refused = snakemake(fresh, BOTH_HALVES, "ingest", check=False)
    assert refused.returncode and "another run is writing here" in refused.stdout


def test_a_damaged_model_is_named_on_the_terminal(finished):
    for half, prediction in zip(("forecast/wiki", "tags/news"), PREDICTIONS, strict=True):
        largest = max(
            (finished / "results" / half / "model").rglob("*.npz"), key=lambda path: path.stat().st_size
        )
        shutil.copyfile(os.devnull, largest)
        (finished / prediction).unlink()
    failed = snakemake(finished, BOTH_HALVES, *PREDICTIONS, "--keep-going", check=False)
    assert failed.returncode and "Traceback" not in failed.stdout
    assert len({line for line in failed.stdout.splitlines() if "the model is damaged" in line}) == 2
