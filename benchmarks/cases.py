"""Forecast every case of ../shared/histories/cases.csv through the workflow, beside the peers' scores.

python benchmarks/cases.py FOLDER [--cores 2] [--methods blend herring equal]
"""

import argparse
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pandas as pd
import yaml
from histories import HISTORIES, HORIZON_DAYS, geometric_mean, priors_without, rmsle

from wikicast.forecast.evaluate.metrics import calibration
from wikicast.io.files import write_text

WIKICAST = Path(sys.executable).with_name("wikicast")
METHODS = {
    "blend": {"method": "blend"},
    "herring": {"method": "herring", "trees": 200},
    "equal": {"method": "herring", "trees": 200, "weights": "equal"},
}


def actual_edits(case):
    """Counted from the source, and not by the workflow."""
    edits = pd.read_parquet(HISTORIES / f"{case.history}.parquet")
    edits = edits[~(edits["is_bot"].fillna(False) | edits["is_anonymous"].fillna(False))]
    days = (edits["timestamp"] - pd.Timestamp(case.cutoff, tz="UTC")) / pd.Timedelta(days=1)
    known = edits.loc[days.between(-365, 0, inclusive="left"), "user"].unique()
    counts = edits.loc[days.between(0, HORIZON_DAYS, inclusive="left"), "user"].value_counts()
    return counts.reindex(known, fill_value=0)


def forecast(case, settings, prior, folder, cores):
    """Each case has its own folder, where the methods share its samples."""
    community = {
        "history": str(HISTORIES / f"{case.history}.parquet"),
        "cutoff": case.cutoff,
        "prior": str(prior),
    }
    write_text(
        folder / "config.yaml", yaml.safe_dump({"communities": {"case": community}, "forecast": settings})
    )
    target = "results/forecast/case/forecast.parquet"
    run = subprocess.run(
        [WIKICAST, "run", target, "--cores", cores], cwd=folder, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    table, actual = pd.read_parquet(folder / target).set_index("user"), actual_edits(case)
    assert len(table) == case.editors and set(table.index) == set(actual.index), case
    return table.assign(actual=actual)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cores", default="2")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    cases = pd.read_csv(HISTORIES / "cases.csv").rename(columns={"herring": "herring_peer"})
    cases.index = cases["history"] + "-" + cases["cutoff"]
    folder = options.folder.resolve()
    priors, tables = priors_without(cases["history"].unique(), folder), defaultdict(list)
    for case in cases.itertuples():
        for method in options.methods:
            table = forecast(case, METHODS[method], priors[case.history], folder / case.Index, options.cores)
            cases.loc[case.Index, method] = rmsle(table["edits"], table["actual"])
            tables[method].append(table)
        print(case.Index, cases.loc[case.Index, options.methods].to_dict(), file=sys.stderr)
    for method in options.methods:
        for peer in ("lightgbm_tuned", "herring_peer"):
            ratios = cases[method] / cases[peer]
            print(f"{method} / {peer}: {geometric_mean(ratios):.3f}, worst {ratios.max():.3f}")
        pooled = calibration(pd.concat(tables[method]))
        print({key: value for key, value in pooled.items() if key != "deciles"}, flush=True)
    print(cases[["editors", "lightgbm_tuned", "herring_peer", *options.methods]].round(4).to_string())


if __name__ == "__main__":
    main()
