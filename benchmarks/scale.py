"""Herring's full size through the workflow on a simulated community: time, memory and disk per stage.

python benchmarks/scale.py FOLDER [--editors 1000000] [--cores 2] [--methods herring blend]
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

METHODS = {
    "herring": {"method": "herring", "trees": 3000, "quitter_share": 0.5},
    "blend": {"method": "blend", "boosters": 4},
}
OUTPUTS = {
    "read_source": "parts",
    "combine_history": "edits.parquet",
    "cut_timeline": "timeline.npz",
    "draw_samples": "samples",
    "build_matrix": "matrix.npz",
    "train_batch": "members",
    "solve_weights": "model",
    "apply_model": "forecast.csv",
    "measure_importance": "importance.csv",
}


def stages(folder, since):
    """From Snakemake's own measurements, which sample a job's memory and can miss a short peak."""
    for rule, output in OUTPUTS.items():
        paths = [path for path in (folder / "logs" / rule).rglob("*.tsv") if path.stat().st_mtime > since]
        if paths:
            jobs = pd.concat(pd.read_csv(path, sep="\t") for path in paths)
            disk = size_mb(folder / "results/forecast/simulated" / output)
            yield rule, len(jobs), jobs["s"].sum(), jobs["max_rss"].max(), disk


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--editors", type=int, default=1_000_000)
    parser.add_argument("--cores", default="2")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    for method in options.methods:
        folder = options.folder / method
        if not (options.folder / "blocks.csv").exists():
            # In a process of its own: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                files = options.folder / "edits.parquet", options.folder / "blocks.csv"
                pool.submit(write_simulated, *files, options.editors).result()
        folder.mkdir()
        community = {"history": "../edits.parquet", "blocks": "../blocks.csv", "simulated": True}
        # Herring was left with 2.5 million samples of a million editors.
        settings = METHODS[method] | {"max_samples": round(2.5 * options.editors)}
        settings |= {"offsets_per_job": 1, "trees_per_job": 100}
        (folder / "config.yaml").write_text(
            yaml.safe_dump({"communities": {"simulated": community}, "forecast": settings})
        )
        start = time.time()
        command = [Path(sys.executable).with_name("wikicast"), "run", "forecast", "--cores", options.cores]
        _, status, usage = os.wait4(subprocess.Popen([*command, "--quiet", "all"], cwd=folder).pid, 0)
        assert status == 0, f"see {folder / 'logs'}"
        minutes, results = (time.time() - start) / 60, folder / "results/forecast/simulated"
        edits, samples = (
            read_json(results / "history.json")["edits"],
            read_json(results / "model/about.json")["samples"],
        )
        print(f"\n{method}, simulated: {options.editors:,} editors, {edits:,} edits, {samples:,} samples")
        columns = ["stage", "jobs", "job seconds", "peak MB", "disk MB"]
        print(pd.DataFrame(stages(folder, start), columns=columns).round().to_string(index=False))
        print(f"{minutes:.1f} minutes on {options.cores} cores, {size_mb(folder):,.0f} MB of disk")
        cpu_minutes, peak_mb = (usage.ru_utime + usage.ru_stime) / 60, usage.ru_maxrss / 1024
        print(f"{cpu_minutes:.1f} CPU minutes; the largest job's exact peak is {peak_mb:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
