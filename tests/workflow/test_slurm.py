"""Both halves on a real one-node cluster. Set ACCOUNTING=1 for one that keeps accounts."""

import json
import os
import re
import shutil
import subprocess
import tempfile

import numpy as np
import pandas as pd
import pytest
import yaml
from forecast_support import CUTOFF, simulated
from history.servers import Server
from support import BIN, ROOT, require
from workflow_support import BOTH_HALVES, PREDICTIONS, WIKI, assert_same_predictions, changed

from wikicast.corpus.simulate import simulate_documents
from wikicast.history.shard_count import MAX_UNSHARDED_ROWS


@pytest.fixture(scope="module")
def cluster():
    require(os.geteuid() == 0 and shutil.which("sbatch"), "needs root and Slurm: see .ci/run")
    require(not os.path.lexists("/etc/slurm/slurm.conf"), "this machine belongs to a cluster already")
    with tempfile.TemporaryDirectory() as folder:
        try:
            # Jobs spend most of their time waiting, so the node claims more cores than it has. It still
            # has fewer than the four that some rules ask for.
            subprocess.run(
                [ROOT / "services/slurm-up.sh", "start", folder],
                check=True,
                env=os.environ | {"NODE_CPUS": "3"},
            )
            yield
        finally:
            subprocess.run([ROOT / "services/slurm-up.sh", "stop", folder], check=True)


def submitted():
    return subprocess.run(["scontrol", "show", "jobs", "--oneliner"], capture_output=True, text=True).stdout


def run_profile(folder, *options):
    lines = (json.dumps({"text": one.text, "labels": one.labels}) for one in simulate_documents(30, 0))
    (folder / "train.jsonl").write_text("\n".join(lines))
    (folder / "config.yaml").write_text("corpora: {news: {train: train.jsonl}}")
    command = [BIN / "snakemake", "ingest", "--profile", "slurm", "--directory", folder]
    command += ["--configfile", folder / "config.yaml", *options]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set-threads read_train=64", "read_train can never start: it asks for 64 threads.* has 3 CPUs"),
        ("--set-resources read_predict:mem_mb=99000000", "read_predict can never start.*--set-resources"),
        ("--default-resources slurm_partition=gone", r"partition gone: .* up \(main\)"),
    ],
)
def test_a_job_that_can_never_start_stops_the_run_before_any_is_submitted(
    cluster, tmp_path, options, message
):
    before = submitted().count("JobId=")
    run = run_profile(tmp_path, *options.split())
    assert run.returncode and re.search(f"^wikicast error: .*{message}", run.stderr, re.MULTILINE), run.stderr
    assert "Traceback" not in run.stderr and submitted().count("JobId=") == before


def test_a_request_that_follows_from_an_earlier_jobs_output_is_refused_when_it_is_known(cluster, tmp_path):
    run = run_profile(tmp_path, "--set-resources", "read_predict:mem_mb=int(input.size_mb * 10**12)")
    assert run.returncode and "wikicast error: read_predict can never start" in run.stderr, run.stderr
    assert (tmp_path / "results/tags/news/train.parquet").exists() and "Traceback" not in run.stderr


def test_a_community_that_fails_on_the_cluster_stops_no_other(cluster, tmp_path):
    simulated()[0].to_parquet(tmp_path / "sound.parquet")
    (tmp_path / "damaged.parquet").write_bytes(b"PAR1 and no more")
    (tmp_path / "config.yaml").write_text(
        "communities: {all: {history: '*.parquet', each: true}, missing: {history: gone.csv}}"
    )
    command = [BIN / "snakemake", "outlook", "--profile", "slurm", "--directory", tmp_path]
    command += ["--configfile", tmp_path / "config.yaml", "--slurm-init-seconds-before-status-checks", "2"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert run.returncode and "Traceback" not in run.stderr, run.stderr
    index = pd.read_csv(tmp_path / "results/forecast/communities.csv", index_col="community")
    assert index["status"].to_dict() == {"damaged": "failed", "missing": "failed", "sound": "ok"}
    assert "damaged.parquet" in index["cause"]["damaged"]


def test_a_sharded_run_with_the_profile_gives_the_local_unsharded_results(cluster, fresh, reference):
    """Anonymous edits, which change no forecast, make the history large enough for shards."""
    ids = 10**12 + np.arange(MAX_UNSHARDED_ROWS)
    padding = pd.DataFrame({"user": "192.0.2.1", "timestamp": CUTOFF, "revision_id": ids}).to_parquet()
    command = [BIN / "snakemake", *PREDICTIONS, "--profile", "slurm", "--directory", fresh]
    command += ["--configfile", fresh / "config.yaml", "--slurm-init-seconds-before-status-checks", "2"]
    with Server(lambda request: (200, {}, padding)) as server:
        history = [WIKI["history"], f"{server.url}/anonymous.parquet"]
        (fresh / "config.yaml").write_text(
            yaml.safe_dump(changed(BOTH_HALVES, "communities.wiki.history", history))
        )
        run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stderr[-6000:]
    assert_same_predictions(fresh, reference)
    jobs = submitted()
    assert "rule_train_batch" in jobs and "rule_train_member_" in jobs
    assert "rule_encode_shard" in jobs
    # A job's threads are capped by the node, not by the submitting machine. It logs those that it got.
    (split,) = (job for job in jobs.splitlines() if "rule_split_history" in job)
    assert "NumCPUs=3 " in split
    got = min(3, len(os.sched_getaffinity(0)))
    assert f"threads: {got}\n" in (fresh / "logs/split_history/wiki.log").read_text()
    assert "rule_list_concepts" not in jobs
    assert len(set(re.findall(r"MinMemoryNode=(\w+)", jobs))) > 3 and "UNLIMITED" not in re.findall(
        r"TimeLimit=(\w+)", jobs
    )
