"""A default run's time and output beside another checkout's, in turns. Both need `make install`.

python benchmarks/default_run.py OTHER_CHECKOUT [HISTORY]; with no history, the run is the demo.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    lines: int


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(checkout: Path, history: Path | None) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        config = {"communities": {"wiki": {"history": str(history.resolve())}}} if history else {"seed": 0}
        Path(folder, "config.yaml").write_text(json.dumps(config))
        command = [checkout.resolve() / ".venv/bin/wikicast", "run", "--cores", "2"]
        start, cpu = time.monotonic(), children_cpu()
        output = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT)
        return Cost(time.monotonic() - start, children_cpu() - cpu, output.count(b"\n"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("history", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=2, help="the best counts; the first may compile")
    options = parser.parse_args()
    checkouts = (Path(__file__).parents[1], options.other)
    rounds = [[run(checkout, options.history) for checkout in checkouts] for _ in range(options.rounds)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    for name, our, their in zip(Cost._fields, ours, theirs, strict=True):
        print(f"{name}: {our:.1f} against {their:.1f}, a ratio of {our / their:.2f}")


if __name__ == "__main__":
    main()
