"""A simulated community through the workflow: time, memory and disk, in all and by stage.

python benchmarks/scale.py FOLDER [--editors 1000000] [--methods blend herring] [--beside OTHER_CHECKOUT]

`blend` runs with the default settings, through its backtests to the report. `herring` runs at its published
size, as far as the forecast. With `--beside`, another checkout then does the same; it needs `make install`.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import yaml

from wikicast.history.simulate import write_simulated
from wikicast.io.files import read_json, size_mb

HERE = Path(__file__).resolve().parents[1]
HERRING = {"method": "herring", "trees": 3000, "quitter_share": 0.5, "trees_per_job": 100}


def stages(folder):
    """From Snakemake's own measurements, which sample a job and can miss a short peak."""
    rules = sorted((folder / "logs").iterdir(), key=lambda logs: logs.stat().st_mtime)
    for logs in rules:
        if jobs := [pd.read_csv(path, sep="\t") for path in logs.rglob("*.tsv")]:
            jobs = pd.concat(jobs)
            yield logs.name, len(jobs), jobs["s"].sum(), jobs["cpu_time"].sum(), jobs["max_rss"].max()


def run(checkout, folder, method, editors, cores):
    """The minutes, and the CPU minutes of Snakemake and all its jobs."""
    folder.mkdir()
    community = {"history": "../edits.parquet", "blocks": "../blocks.csv", "simulated": True}
    # Herring was left with 2.5 million samples of a million editors.
    settings = HERRING | {"max_samples": round(2.5 * editors)} if method == "herring" else {}
    config = {"communities": {"simulated": community}, "forecast": settings}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    python = sys.executable if checkout == HERE else checkout / ".venv/bin/python"
    command = [python, "-m", "snakemake", "forecast" if method == "herring" else "all"]
    command += ["--cores", cores, "--snakefile", checkout / "Snakefile", "--configfile", "config.yaml"]
    start, environment = time.time(), os.environ | {"PYTHONPATH": str(checkout / "src")}
    with (folder / "terminal.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"see {log.name}"
    minutes, cpu_minutes = (time.time() - start) / 60, (usage.ru_utime + usage.ru_stime) / 60
    results = folder / "results/forecast/simulated"
    edits, samples = (
        read_json(results / "history.json")["edits"],
        read_json(results / "model/about.json")["samples"],
    )
    print(f"\n{folder.name}, simulated: {editors:,} editors, {edits:,} edits, {samples:,} samples")
    columns = ["stage", "jobs", "seconds", "CPU seconds", "peak MB"]
    print(pd.DataFrame(stages(folder), columns=columns).round().to_string(index=False))
    print(f"{minutes:.1f} minutes on {cores} cores, {cpu_minutes:.1f} CPU minutes")
    print(f"results: {size_mb(results):,.0f} MB; largest job: {usage.ru_maxrss / 1024:,.0f} MB")
    sys.stdout.flush()
    return minutes, cpu_minutes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--editors", type=int, default=1_000_000)
    parser.add_argument("--cores", default="2")
    parser.add_argument("--methods", nargs="+", choices=["blend", "herring"], default=["blend", "herring"])
    parser.add_argument("--beside", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    if not (options.folder / "blocks.csv").exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            files = options.folder / "edits.parquet", options.folder / "blocks.csv"
            pool.submit(write_simulated, *files, options.editors).result()
    for method in options.methods:
        size = method, options.editors, options.cores
        ours = run(HERE, options.folder / method, *size)
        if options.beside:
            theirs = run(options.beside, options.folder / f"{method}-beside", *size)
            print(f"{ours[0] / theirs[0]:.2f} of the other's time, {ours[1] / theirs[1]:.2f} of its CPU")


if __name__ == "__main__":
    main()
