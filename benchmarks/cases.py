"""Forecast every case of ../shared/histories/cases.csv, beside the peers' scores.

python benchmarks/cases.py [--methods blend herring equal]
"""

import argparse
from collections import defaultdict

import pandas as pd
from histories import HISTORIES, HORIZON_DAYS, actual_edits, geometric_mean, human_edits, rmsle

from wikicast import Forecaster
from wikicast.forecast.evaluation.metrics import calibration

METHODS = {"blend": {}, "herring": {"method": "herring"}, "equal": {"method": "herring", "weights": "equal"}}


def forecast(case, settings):
    path = HISTORIES / f"{case.history}.parquet"
    forecaster = Forecaster(**settings).fit(path, case.cutoff)
    prior = forecaster.fit_.matrix.encoder.prior
    assert prior is None or path.name not in prior.network.sources, case
    table, actual = forecaster.predict().set_index("user"), actual_edits(human_edits(path), case.cutoff)
    assert len(table) == case.editors and set(table.index) == set(actual.index), case
    return table.assign(actual=actual, fit=case.Index)


def young_log(case):
    """The prior's error over persistence's, knowing only the last 60 days."""
    path, cutoff = HISTORIES / f"{case.history}.parquet", pd.Timestamp(case.cutoff, tz="UTC")
    start, edits = cutoff - pd.Timedelta(days=60), human_edits(path)
    table = Forecaster(start=start).fit(path, cutoff).predict().set_index("user")
    actual = actual_edits(edits, cutoff)[table.index]
    made = edits[edits["timestamp"].between(start, cutoff, inclusive="left")]
    again = made["user"].value_counts()[table.index] * HORIZON_DAYS / 60
    return rmsle(table["edits"], actual) / rmsle(again, actual)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    cases = pd.read_csv(HISTORIES / "cases.csv").rename(columns={"herring": "herring_peer"})
    cases.index = cases["history"] + " " + cases["cutoff"]
    tables = defaultdict(list)
    for method in options.methods:
        for case in cases.itertuples():
            table = forecast(case, METHODS[method])
            cases.loc[case.Index, method] = rmsle(table["edits"], table["actual"])
            tables[method].append(table)
        for peer in ("lightgbm_tuned", "herring_peer"):
            ratios = cases[method] / cases[peer]
            print(f"{method} / {peer}: {geometric_mean(ratios):.3f}, worst {ratios.max():.3f}")
        print(calibration(pd.concat(tables[method])).model_dump(exclude={"deciles"}), flush=True)
    print(cases[["editors", *options.methods, "lightgbm_tuned", "herring_peer"]].round(4).to_string())
    young = geometric_mean([young_log(case) for case in cases.itertuples()])
    print(f"60 days of history, prior over persistence: {young:.3f}")


if __name__ == "__main__":
    main()
