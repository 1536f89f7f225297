"""The workflow away from its checkout."""

import shutil
import subprocess
import sys
import sysconfig

import pytest
import requests
import yaml
from history import formats
from marc_support import SCHEME, read_records, write_library
from mirror_support import Mirror, articles, served_repositories
from serve_support import WITH_TOKEN, command
from support import BIN, JOB_LOG, ROOT, only_in_ci, require, shared, snakemake
from workflow_support import BOTH_HALVES, PREDICTIONS, assert_same_predictions

from wikicast.io.files import read_json

SMALL = {"forecast": BOTH_HALVES["forecast"] | {"backtests": 0}, "tagging": BOTH_HALVES["tagging"]}


def run(*command, cwd=None, env=None):
    result = subprocess.run(
        command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


def follow_the_route_from_marc_to_the_review_page(wikicast, folder):
    """As the README has it."""
    folder.mkdir()
    write_library(folder)
    files = {"train": "catalogue.mrc", "predict": "new.mrc", "vocabulary": "subjects.ttl"}
    corpus = files | {"feedback": "feedback.sqlite", "fast": True}
    (folder / "config.yaml").write_text(yaml.safe_dump({"corpora": {"library": corpus}}))
    run(wikicast, "run", "tag", "--cores", "2", cwd=folder)
    model = folder / "results/tags/library/model"
    run(wikicast, "predict", model, "new.mrc", "-o", "tagged.mrc", cwd=folder)
    added = {own["001"].data: own["650"] for own in read_records(folder / "tagged.mrc")}
    assert all(own["0"].startswith(SCHEME) and own["2"] == "local" for own in added.values())
    serving = command(folder / "serve.log", model, "--feedback", folder / "feedback.sqlite", program=wikicast)
    with serving as (_, address), requests.Session() as session:
        session.trust_env = False
        session.headers.update(WITH_TOKEN)
        assert "<script" in session.get(address).text
        sheet = session.get(f"{address}/v1/projects/library/queues/tagged").json()["sheet"]
    assert sheet["choices"][0]["label"] == added[sheet["document_id"]]["a"]


@pytest.fixture(scope="module")
def wikicast(tmp_path_factory):
    """The command, from a wheel in an environment of its own."""
    only_in_ci("every dependency")
    tmp_path = tmp_path_factory.mktemp("wheel")
    run(BIN / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", ROOT)
    (wheel,) = (tmp_path / "dist").iterdir()
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(
        tmp_path / "env/bin/pip",
        "install",
        "--no-compile",
        "--constraint",
        ROOT / "envs/constraints.txt",
        wheel,
    )
    return tmp_path / "env/bin/wikicast"


def test_an_installed_wheel_runs_the_demo_and_a_real_history(wikicast, tmp_path):
    history, project = shared("histories/supertux.parquet"), tmp_path / "project"
    run(wikicast, "init", project)
    assert (project / "slurm/config.yaml").read_text() == (ROOT / "slurm/config.yaml").read_text()
    config = yaml.safe_load((project / "config.yaml").read_text()) | SMALL
    (project / "config.yaml").write_text(yaml.safe_dump(config))
    assert "Open results/forecast/demo/report.html (simulated data)" in run(
        wikicast, "run", "-c", "2", cwd=project
    )
    demo = project / "results/tags/demo"
    run(wikicast, "predict", demo / "model", demo / "simulated/predict.jsonl", "-o", tmp_path / "tags.jsonl")
    assert (tmp_path / "tags.jsonl").read_text() == (demo / "tags.jsonl").read_text()

    (project / "config.yaml").write_text(
        yaml.safe_dump(config | {"communities": {"real": {"history": str(history)}}})
    )
    run(wikicast, "run", "forecast", "--cores", "2", cwd=project)
    real = project / "results/forecast/real"
    run(wikicast, "predict", real / "model", history, "-o", tmp_path / "forecast.csv")
    assert (tmp_path / "forecast.csv").read_text() == (real / "forecast.csv").read_text()

    follow_the_route_from_marc_to_the_review_page(wikicast, tmp_path / "library")


def small_run(wikicast, project, *targets):
    """On the config as `init` wrote it, with few members."""
    (project / "small.yaml").write_text(yaml.safe_dump(SMALL))
    command = [wikicast, "run", *targets, "--cores", "2", "--configfile", "config.yaml", "small.yaml"]
    result = subprocess.run(command, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert "Traceback" not in result.stdout
    return result


def test_a_wikis_name_ends_in_a_report_though_its_download_is_cut(wikicast, tmp_path):
    revisions, _ = formats.simulated()
    with Mirror() as mirror:
        path = mirror.publish_history("2024-12", revisions)[-1]
        half = mirror.cut[path] = len(mirror.files[path]) // 2
        run(
            wikicast,
            "init",
            "wikimedia:testwiki",
            tmp_path,
            "--mirror",
            mirror.url,
            "--contact",
            "me@x.example",
        )
        failed = small_run(wikicast, tmp_path)
        assert failed.returncode and "it will go on from" in failed.stdout
        mirror.cut.clear()
        assert "Open results/forecast/testwiki/report.html" in small_run(wikicast, tmp_path).stdout
    # It is asked for from its start twice: for the layout of its first line, and for the download.
    assert mirror.ranges(path).count(None) == 2 and mirror.ranges(path)[-1] == f"bytes={half}-"
    assert all("me@x.example" in request.headers["User-Agent"] for request in mirror.requests)
    summary = read_json(tmp_path / "results/forecast/testwiki/history.json")
    assert summary["edits"] == len(formats.expected(revisions))


def test_a_git_url_ends_in_a_report(wikicast, tmp_path):
    formats.write_repository(tmp_path / "project", formats.simulated()[0])
    with served_repositories(tmp_path) as server:
        run(wikicast, "init", f"{server.url}/project", tmp_path / "run")
        assert "Open results/forecast/project/report.html" in small_run(wikicast, tmp_path / "run").stdout
    assert read_json(tmp_path / "run/results/forecast/project/history.json")["git"]


def test_an_export_is_read_only_with_the_right_checksums(wikicast, tmp_path):
    with Mirror() as mirror:
        first, second = mirror.publish_export("2025-01-01", articles(0, 20), articles(20, 40))
        whole, mirror.files[second] = mirror.files[second], mirror.files[first]
        run(wikicast, "init", "wikimedia:testwiki", tmp_path, "--corpus", "--mirror", mirror.url)
        failed = small_run(wikicast, tmp_path, "ingest")
        assert failed.returncode and "its checksum is not the one in SHA256SUMS" in failed.stdout
        assert not list(tmp_path.glob(f"resources/**/{second.rpartition('/')[2]}"))
        mirror.files[second] = whole
        assert not small_run(wikicast, tmp_path, "ingest").returncode
    assert read_json(tmp_path / "results/tags/testwiki/corpus.json")["documents"] == 40


def test_an_install_from_git_holds_the_same_files_as_the_checkout(tmp_path):
    only_in_ci("the build tools")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--no-deps", "--no-compile", f"git+file://{ROOT}")
    (installed,) = tmp_path.glob("env/lib/*/site-packages/wikicast")
    tracked = run(
        "git",
        "ls-tree",
        "-r",
        "--name-only",
        "HEAD",
        "src/wikicast",
        "workflow",
        "profiles",
        "Snakefile",
        cwd=ROOT,
    )
    for path in tracked.splitlines():
        assert (
            installed / (path.removeprefix("src/wikicast/") if path.startswith("src") else f"packaged/{path}")
        ).exists()
    # The wheel's test installs the dependencies; this one borrows them.
    (installed.parent / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(tmp_path / "env/bin/wikicast", "run", "ingest", "--cores", "2", cwd=tmp_path)
    assert read_json(tmp_path / "results/forecast/demo/history.json")["simulated"]


def test_the_conda_environment_runs_both_halves(fresh, reference):
    only_in_ci("a conda environment")
    require(shutil.which("conda"), "needs conda")
    output = snakemake(
        fresh, BOTH_HALVES, *PREDICTIONS, JOB_LOG, "--sdm", "conda", env={"PIP_COMPILE": "false"}
    ).stdout
    assert "Activating conda environment" in output
    assert_same_predictions(fresh, reference)


def test_another_workflow_uses_this_one_as_a_module(fresh, reference):
    (fresh / "Snakefile").write_text(
        f"""
module wikicast:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: {BOTH_HALVES!r}

use rule * from wikicast as wikicast_*

rule count:
    input: {PREDICTIONS!r}
    output: "lines.txt"
    shell: "wc -l {{input}} > {{output}}"
"""
    )
    run(BIN / "snakemake", "lines.txt", "--cores", "2", cwd=fresh)
    assert_same_predictions(fresh, reference)


def test_init_never_overwrites(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    refused = subprocess.run([BIN / "wikicast", "init"], cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode and "exists already" in refused.stderr
    assert (tmp_path / "config.yaml").read_text() == "mine" and not (tmp_path / "slurm").exists()
