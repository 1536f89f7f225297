"""The time that the target `outlook` takes for many communities, with one broken source among them.

python benchmarks/communities.py ../shared/histories [--communities 50] [--cores 2] [--keep FOLDER]

The histories are spread evenly over the folder's Parquet files, sorted by size, so large ones are among them.
After the first run, the broken source is mended, nothing is changed, and one history is refreshed.
"""

import argparse
import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
from default_run import children_cpu

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def chosen_histories(folder: Path, count: int) -> list[Path]:
    by_size = sorted(folder.rglob("*.parquet"), key=lambda path: (path.stat().st_size, path.name))
    if len(by_size) < count:
        sys.exit(f"{folder} has only {len(by_size)} histories")
    return [by_size[(2 * number + 1) * len(by_size) // (2 * count)] for number in range(count)]


def run(folder: Path, cores: int, label: str) -> None:
    command = [sys.executable, "-m", "snakemake", "outlook", "--snakefile", str(SNAKEFILE)]
    command += ["--cores", str(cores), "--logger-wikicast-jobs", "--configfile", "config.yaml"]
    start, cpu = time.monotonic(), children_cpu()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    seconds, cpu = time.monotonic() - start, children_cpu() - cpu
    jobs = re.findall(r"^(?:local)?rule \w+:$", result.stderr, re.MULTILINE)
    touched = set(re.findall(r"wildcards: community=([\w.-]+)", result.stderr))
    with (folder / "results/forecast/communities.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    print(
        f"{label}: {seconds:.1f} s, {cpu:.1f} CPU s, {len(jobs)} jobs for {len(touched)} communities, "
        f"exit status {result.returncode}, {dict(Counter(row['status'] for row in rows))}"
    )
    for row in rows:
        if row["cause"]:
            print(f"  {row['community']}: {row['cause'][:160]}")


def measure(folder: Path, histories: list[Path], cores: int) -> None:
    (folder / "data").mkdir(parents=True)
    copies = [Path(shutil.copyfile(path, folder / "data" / path.name)) for path in histories]
    config = {"communities": {"all": {"history": "data/*.parquet", "each": True}}}
    (folder / "config.yaml").write_text(json.dumps(config))
    print(f"{len(copies)} histories, {sum(pq.read_metadata(path).num_rows for path in copies):,} rows")

    copies[0].write_bytes(copies[0].read_bytes()[:1000])
    run(folder, cores, "first run")
    shutil.copyfile(histories[0], copies[0])
    run(folder, cores, "mended")
    run(folder, cores, "unchanged")
    edits = pq.read_table(copies[-1]).sort_by("timestamp")
    pq.write_table(edits.slice(0, len(edits) * 9 // 10), copies[-1])
    run(folder, cores, "one refreshed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("--communities", type=int, default=50)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder to run in, which stays")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        histories = chosen_histories(options.histories, options.communities)
        measure(options.keep or Path(scratch), histories, options.cores)


if __name__ == "__main__":
    main()
