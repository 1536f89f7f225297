"""Helpers for tests that run the workflow or need something outside the repository."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
JOB_LOG = "--logger-wikicast-jobs"


def require(available, reason):
    """Skip without something that CI has; in CI, fail."""
    if not available:
        (pytest.fail if os.environ.get("CI") and os.geteuid() == 0 else pytest.skip)(reason)


def only_in_ci(what):
    require(os.environ.get("CI"), f"downloads {what}; set CI=true to run it")


def shared(name):
    path = ROOT.parent / "shared" / name
    require(os.access(path, os.R_OK), f"needs ../shared/{name}")
    return path


def snakemake(folder, config, *arguments, cores=2, check=True, env=None):
    """Run the workflow in `folder`. The result's `stdout` is all that the terminal showed."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [BIN / "snakemake", *arguments, "--snakefile", ROOT / "Snakefile", "--directory", folder]
    command += ["--cores", str(cores), "--configfile", folder / "config.yaml"]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | (env or {})
    )
    assert not check or result.returncode == 0, result.stdout[-6000:]
    return result


def jobs_run(result):
    """The rule of each job that a dry run, or a run with JOB_LOG, listed."""
    return re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", result.stdout, flags=re.MULTILINE)
