"""Both halves on a real one-node cluster. Set ACCOUNTING=1 for one that keeps accounts."""

import os
import re
import shutil
import subprocess
import tempfile

import numpy as np
import pandas as pd
import pytest
import yaml
from forecast_support import CUTOFF
from history.servers import Server
from support import BIN, ROOT, require
from workflow_support import BOTH_HALVES, PREDICTIONS, WIKI, assert_same_predictions, changed

from wikicast.history.shard_count import MOST_UNSHARDED_ROWS


@pytest.fixture
def cluster():
    require(os.geteuid() == 0 and shutil.which("sbatch"), "needs root and Slurm: see .ci/run")
    require(not os.path.lexists("/etc/slurm/slurm.conf"), "this machine belongs to a cluster already")
    with tempfile.TemporaryDirectory() as folder:
        try:
            # Jobs spend most of their time waiting, so the node claims more cores than it has.
            subprocess.run(
                [ROOT / "services/slurm-up.sh", "start", folder],
                check=True,
                env=os.environ | {"NODE_CPUS": "4"},
            )
            yield
        finally:
            subprocess.run([ROOT / "services/slurm-up.sh", "stop", folder], check=True)


def test_a_sharded_run_with_the_profile_gives_the_local_unsharded_results(cluster, fresh, reference):
    """Anonymous edits, which change no forecast, make the history large enough for shards."""
    ids = 10**12 + np.arange(MOST_UNSHARDED_ROWS)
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
    jobs = subprocess.run(["scontrol", "show", "jobs", "--oneliner"], capture_output=True, text=True).stdout
    assert "rule_train_batch" in jobs and "rule_train_member_" in jobs
    assert "rule_encode_shard" in jobs
    # A job asks for its threads whatever the submitting machine has, and logs those that it really got.
    (split,) = (job for job in jobs.splitlines() if "rule_split_history" in job)
    assert "NumCPUs=4 " in split
    got = min(4, len(os.sched_getaffinity(0)))
    assert f"threads: {got}\n" in (fresh / "logs/split_history/wiki.log").read_text()
    assert "rule_list_concepts" not in jobs
    assert len(set(re.findall(r"MinMemoryNode=(\w+)", jobs))) > 3 and "UNLIMITED" not in re.findall(
        r"TimeLimit=(\w+)", jobs
    )
