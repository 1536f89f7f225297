"""Fit and test the interval of the known editors' total edits, on real histories.

python benchmarks/totals.py FOLDER [--trees 200] [--method blend] [--only test] [--cases 3]

Every second history, in the order of their paths, is a test history. The interval's constants are fitted on
the others. Each case's forecast is kept in FOLDER, so an interrupted run goes on where it stopped.
"""

import argparse
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from histories import HISTORIES
from scipy import optimize
from threadpoolctl import threadpool_limits

from wikicast.community.contacts.people import forecast_everyone
from wikicast.errors import WikicastError
from wikicast.forecast.pipeline import train
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.cutoff import cut_timeline, edits_after
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.total import FITTED_SPREAD, TotalSpread, forecast_total, log_interval
from wikicast.history.ingest import IngestOptions, ingest
from wikicast.stats.bootstrap import resample

MIN_HISTORY_DAYS = 200


def forecast_cases(path, cases, **settings):
    """Forecast a history at random cutoffs, and yield each forecast with the edits that followed."""
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    horizons = [153, int(rng.choice([30, 365])), 153, 153, 30, 365][:cases]
    with tempfile.TemporaryDirectory() as folder:
        ingest(path, folder)
        times = pd.read_parquet(Path(folder, "edits.parquet"), columns=["timestamp"])["timestamp"]
        first, last = (int(time.timestamp()) // DAY for time in (times.min(), times.max()))
        for case, horizon in enumerate(horizons):
            if first + MIN_HISTORY_DAYS >= last - horizon:
                continue
            timeline = cut_timeline(folder, int(rng.integers(first + MIN_HISTORY_DAYS, last - horizon)) * DAY)
            plan = ForecastSettings(horizon_days=horizon, **settings)
            try:
                model = train(path.stem, timeline, plan, IngestOptions().model_dump(mode="json"), 0).model
            except WikicastError as error:
                print(f"skipped: {error}")
                continue
            table = forecast_everyone(model, timeline)
            actual = edits_after(folder, timeline, horizon)[table["editor"]]
            yield table.assign(actual=actual, case=case, horizon=horizon, cutoff=timeline.cutoff)


def fit_spread(cases):
    """Minimise the pinball loss of the 10% and 90% quantiles of log1p(total)."""
    means = [case["mean_edits"].to_numpy() for case in cases]
    actual = np.log1p([case["actual"].sum() for case in cases])
    levels = np.array([0.1, 0.9])

    def loss(logs):
        errors = actual[:, None] - [log_interval(own, TotalSpread(*np.exp(logs))) for own in means]
        return np.maximum(levels * errors, (levels - 1) * errors).mean()

    simplex = np.vstack([np.zeros(3), np.eye(3)])  # the default one is tiny, and stalls at a corner
    found = optimize.minimize(loss, simplex[0], method="Nelder-Mead", options={"initial_simplex": simplex})
    return TotalSpread(*np.exp(found.x).round(2).tolist())


def report(cases):
    """Print the coverage of the shipped constants. Its 95% interval is from resampling histories."""
    rows = pd.DataFrame(
        dict(forecast_total(case["mean_edits"]))
        | {"actual": case["actual"].sum(), **case[["history", "horizon"]].iloc[0]}
        for case in cases
    )
    rows = rows.eval("below = actual < low").eval("above = actual > high").eval("covered = ~below & ~above")
    history, names = pd.factorize(rows["history"])
    shares = resample(
        lambda counts: np.average(rows["covered"], weights=counts[history]), len(names), 1000, 0
    )
    print(f"{len(rows)} cases from {len(names)} test histories: {rows['covered'].mean():.1%} covered", end="")
    print(" ({:.0%} to {:.0%})".format(*np.quantile(shares, [0.025, 0.975])))
    ratios = rows[["low", "high", "actual"]].div(rows["value"].clip(lower=1), axis=0)
    print(f"over the expected total:\n{ratios.agg(['median', 'mean']).round(2)}")
    for group in (rows["horizon"], pd.cut(rows["editors"], [-1, 20, 100, 500, np.inf])):
        groups = rows.groupby(group, observed=True)
        print(groups[["covered", "below", "above"]].mean().round(2).assign(cases=groups.size()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trees", type=int, default=200)
    parser.add_argument("--method", default="blend")
    parser.add_argument("--only", choices=["tuning", "test"])
    parser.add_argument("--cases", type=int, default=3, help="cutoffs in each history, up to 6")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(sorted(HISTORIES.rglob("*.parquet"))):
        split, kept = ("tuning", "test")[number % 2], options.folder / path.name
        if not kept.exists() and options.only in (None, split):
            tables = list(forecast_cases(path, options.cases, trees=options.trees, method=options.method))
            if tables:
                pd.concat(tables).assign(history=path.stem, split=split).to_parquet(kept)
    tables = pd.concat(map(pd.read_parquet, sorted(options.folder.glob("*.parquet"))))
    for split, rows in tables.groupby("split"):
        cases = [case for _, case in rows.groupby(["history", "case"])]
        if split == "test":
            report(cases)
        else:
            print(f"fitted on {len(cases)} tuning cases: {fit_spread(cases)}\nshipped: {FITTED_SPREAD}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
