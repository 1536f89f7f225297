"""Every classifier of config/examples/wise-2014.yaml on another corpus, with a search of a given size.

    python benchmarks/wise_2014.py WORK NAME TRAIN TEST [--search ITERATIONS BATCH ...]

What is not given stays as in the example. As in tagging.py, everything runs on one core, is timed in
CPU-seconds, and is kept in WORK/NAME; a run that has a result is not repeated.
"""

import argparse
import os
import re
from pathlib import Path

import pandas as pd
import yaml
from tagging import run_wikicast
from threadpoolctl import threadpool_limits

from wikicast.io.files import read_json, write_json
from wikicast.tagging.planning import make_plan
from wikicast.tagging.settings import TaggingSettings

EXAMPLE = Path(__file__).parents[1] / "config/examples/wise-2014.yaml"


def members(folder, settings):
    """A row for each member, with the CPU-seconds from its log."""
    summaries = read_json(folder / "results/tags/c/members.json")["members"]
    specs, rows = make_plan(TaggingSettings(**settings), 0).members, []
    for (number, spec), summary in zip(specs.items(), summaries, strict=True):
        log = (folder / f"logs/train_member/c/{number}.log").read_text()
        seconds = {part: float(spent) for part, spent in re.findall(r"(\w+) took ([\d.]+) CPU", log)}
        kind = f"{'searched' if spec.search else 'drawn'} {spec.learner}"
        rows.append({"kind": kind, "members": 1, "kept": summary["kept"], "F1": summary["score"]} | seconds)
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("name")
    parser.add_argument("train", type=os.path.abspath)
    parser.add_argument("test", type=os.path.abspath)
    parser.add_argument("--search", type=int, nargs=2, metavar=("ITERATIONS", "BATCH"), default=(None, None))
    parser.add_argument("--search-documents", type=int)
    parser.add_argument("--topic-sweeps", type=int)
    given = parser.parse_args()
    names = "search_iterations", "search_batch", "search_documents", "topic_sweeps"
    values = *given.search, given.search_documents, given.topic_sweeps
    settings = yaml.safe_load(EXAMPLE.read_text())["tagging"]
    settings |= {name: value for name, value in zip(names, values, strict=True) if value is not None}
    system = "wise-{}x{}-{}-{}".format(*(settings[name] for name in names)).replace("None", "all")
    work = (given.work / given.name).resolve()
    if not (work / f"{system}.json").exists():
        with threadpool_limits(1):
            corpus = {"train": given.train, "predict": given.test} | settings
            write_json(work / f"{system}.json", run_wikicast(work / system, corpus))
    print(system, pd.Series(read_json(work / f"{system}.json")).round(3).to_string(), sep="\n")
    kinds = members(work / system, settings).groupby("kind")
    table = kinds.sum().assign(F1=kinds["F1"].max()).rename(columns={"F1": "best F1"})
    table.loc["all"] = table.sum().to_dict() | {"best F1": table["best F1"].max()}
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
