"""What a user of a small wiki waits for, beside other checkouts in the same run.

python benchmarks/default_run.py OTHER_CHECKOUT... [--history FILE] [--cores 1] [--rounds 2]

Times the default workflow with its backtests and report, the same run with nothing to do, and a first
`wikicast predict` with nothing compiled. The history is gentoowiki by default. The checkouts take turns, all
with this Python, and each one's quickest round counts: the first may compile.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from histories import HISTORIES

HERE = Path(__file__).resolve().parents[1]
WORK = ("the whole workflow", "nothing to do", "a first `predict`")


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def wikicast(checkout: Path, folder: str, *arguments: object, **variables: str) -> Cost:
    command = [sys.executable, "-c", "from wikicast.cli import main; main()", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")} | variables
    start, cpu = time.monotonic(), children_cpu()
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not ended.returncode, ended.stderr
    return Cost(children_cpu() - cpu, time.monotonic() - start)


def measure(checkout: Path, history: Path, cores: int) -> list[Cost]:
    """Time each of WORK, in a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(
            json.dumps({"communities": {"wiki": {"history": str(history)}}})
        )
        runs = [wikicast(checkout, folder, "run", "--cores", cores) for _ in range(2)]
        predict = ["predict", "results/forecast/wiki/model", history, "-o", "forecast.csv"]
        return [*runs, wikicast(checkout, folder, *predict, NUMBA_CACHE_DIR=f"{folder}/empty")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--history", type=Path, default=HISTORIES / "gentoowiki.parquet")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    checkouts, history = [HERE, *(other.resolve() for other in options.others)], options.history.resolve()
    rounds = [
        [measure(checkout, history, options.cores) for checkout in checkouts] for _ in range(options.rounds)
    ]
    print("| Work | Checkout | Wall s | CPU s | Our CPU over its |\n|---|---|---|---|---|")
    for step, work in enumerate(WORK):
        best = [min(costs[at][step] for costs in rounds) for at in range(len(checkouts))]
        for checkout, cost in zip(checkouts, best, strict=True):
            ratio = best[0].cpu_seconds / cost.cpu_seconds
            print(f"| {work} | {checkout.name} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
