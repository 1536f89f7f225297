"""The outlook's accuracy on the real histories, and its time and memory on a simulated community.

python benchmarks/outlook.py cases [--chronos FILE] | months | revisions | scale

`cases` scores those of outlook-cases.csv beside their peers; outlook_chronos.py writes the FILE. `months`
scores every month of every history, at its start and at one point within it. `revisions` measures how far the
year's figure moves within days. Each history is forecast by shipped coefficients that never saw it.
"""

import argparse
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from histories import geometric_mean, human_edits
from outlook_cases import PATHS, development_histories, is_large, monthly_counts, read_outlook_cases

from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.coefficients import shipped
from wikicast.community.outlook.forecast import forecast_outlook, rolling_forecasts
from wikicast.community.outlook.series import read_series
from wikicast.community.periods import MEASURES, month_of, month_start
from wikicast.forecast.api import read_timeline
from wikicast.history.simulate import write_simulated

SIZES = [0, 3, 8, 13, 25, 60, np.inf]
ENDS = ["low", "value", "high"]
DAY = 86_400


class History:
    """A real history, with its true counts and the coefficients that were not trained on it."""

    def __init__(self, name):
        self.truth = monthly_counts(human_edits(PATHS[name]))[list(MEASURES)]
        self.timeline = read_timeline(PATHS[name])
        self.coefficients = shipped().choose(self.timeline)
        left_out = shipped().left_out[shipped().coefficients.index(self.coefficients)]
        assert name in left_out, f"{name} was not recognised"
        self.last_start = int(month_start(month_of(self.timeline.cutoff) - 1))

    def forecasts(self, cutoff):
        series = read_series(self.timeline, cutoff)
        return series, rolling_forecasts(series, self.coefficients)

    def scores(self, series, forecasts, origin):
        month = pd.Timestamp(series.origin[origin], unit="s").to_period("M")
        past, actual = self.truth[: month - 1].to_numpy(), self.truth[month : month + 11].to_numpy()
        low, value, high = (end[origin] for end in forecasts.months)
        year_low, year, year_high = (end[origin] for end in forecasts.year)
        total, last_total = actual.sum(axis=0), 12 * past[1:][-12:].mean(axis=0)
        return {
            "size": last_total[0] / 12,
            **errors((low, value, high), actual),
            "six_months": np.abs(np.log1p(past[-6:]).mean(axis=0) - np.log1p(actual)).mean(),
            "covered": np.mean((low <= actual) & (actual <= high)),
            "year covered": np.mean((year_low <= total) & (total <= year_high)),
            "year error": np.abs(np.log1p(year) - np.log1p(total)).mean(),
            "last year's": np.abs(np.log1p(last_total) - np.log1p(total)).mean(),
            **{f"p {measure}": forecasts.p_growth[origin, at] for at, measure in enumerate(MEASURES)},
            **{f"grew {measure}": float(total[at] > last_total[at]) for at, measure in enumerate(MEASURES)},
        }


def errors(quantiles, actual):
    """The median's absolute error, and the pinball loss of the 0.1, 0.5 and 0.9 quantiles, both on log1p."""
    residuals, levels = np.log1p(actual) - np.log1p(quantiles), np.array([0.1, 0.5, 0.9])[:, None, None]
    pinball = np.maximum(levels * residuals, (levels - 1) * residuals).mean()
    return {"error": np.abs(residuals[1]).mean(), "pinball": pinball}


def summary(rows):
    """The base rate is each measure's own in these very rows, which favours it."""
    probabilities, grew = (rows.filter(regex=f"^{kind} ").to_numpy() for kind in ("p", "grew"))
    found = {"outlooks": len(rows), "histories": rows["history"].nunique(), "error": rows["error"].mean()}
    for peer in rows.columns.intersection(["auto_ets", "mean_6", "chronos error"]):
        found[f"/ {peer}"] = geometric_mean(rows["error"] / rows[peer])
    if "chronos pinball" in rows:
        found["pinball / chronos"] = geometric_mean(rows["pinball"] / rows["chronos pinball"])
    found |= rows[["covered", "year covered", "year error", "last year's"]].mean().to_dict()
    found |= {"brier": np.mean((probabilities - grew) ** 2), "base rate's": grew.var(axis=0).mean()}
    return pd.Series(found)


def show(rows, *groupings):
    large = rows["history"].map(is_large).rename("large")
    held_out = (~rows["history"].isin(development_histories())).rename("held out")
    sizes = pd.cut(rows["size"], SIZES, right=False).rename("editors a month")
    for groups in (pd.Series("all", rows.index), large, [large, held_out], sizes, *groupings):
        print(rows.groupby(groups, observed=True).apply(summary).round(3).to_string(), end="\n\n")
    probabilities, grew = (rows.filter(regex=f"^{kind} ").to_numpy().ravel() for kind in ("p", "grew"))
    pairs = pd.DataFrame({"p_growth": probabilities, "grew": grew})
    binned = pairs.groupby(pd.cut(probabilities, [0, 0.2, 0.4, 0.6, 0.799, 1]), observed=True)
    print(binned.mean().assign(count=binned.size()).round(3).to_string())


def score_cases(options):
    cases, rows = read_outlook_cases(), {}
    chronos = options.chronos and pd.read_csv(options.chronos).groupby(["history", "cutoff"])
    for name, own in cases.groupby("history"):
        history = History(name)
        for case in own.itertuples():
            series, forecasts = history.forecasts(int(pd.Timestamp(case.cutoff).timestamp()))
            rows[case.Index] = history.scores(series, forecasts, -1)
            if chronos:
                quantiles = chronos.get_group((name, case.cutoff))[ENDS].to_numpy().T.reshape(3, 12, -1)
                actual = history.truth[pd.Period(case.cutoff, "M") :][:12].to_numpy()
                # Whole numbers, as ours are, or not: whichever scores better.
                both = pd.DataFrame([errors(quantiles, actual), errors(quantiles.round(), actual)])
                rows[case.Index] |= both.min().add_prefix("chronos ").to_dict()
    cases = cases.join(pd.DataFrame.from_dict(rows, orient="index"))
    assert np.allclose(cases["six_months"], cases["mean_6"], atol=1e-4), "the peers were scored otherwise"
    show(cases)
    for large, own in cases.groupby(cases["history"].map(is_large)):
        logs = np.log(own["error"] / own["auto_ets"]).groupby(own["history"]).agg(["sum", "size"])
        draws = np.random.default_rng(0).choice(logs, (2000, len(logs))).sum(axis=1)
        ratios = np.exp(np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975]))
        print(f"large {large}: 95% interval of the ratio to auto_ets, resampling histories:", ratios.round(3))


def score_months(_):
    rows, random = [], np.random.default_rng(1)
    for name in PATHS:
        history = History(name)
        for is_split in (False, True):
            cutoff = history.last_start - is_split * int(random.integers(1, 28 * DAY))
            series, forecasts = history.forecasts(cutoff)
            can_be_scored = np.isfinite(forecasts.last[:, 0]) & np.isfinite(series.outcomes()[:, -1, 0])
            rows += [
                history.scores(series, forecasts, origin) | {"history": name, "split": is_split}
                for origin in np.flatnonzero(can_be_scored)
            ]
    show(pd.DataFrame(rows), "split")


def measure_revisions(_):
    """A revision is noise as far as it is undone: the slope of the remaining error on it is then negative."""
    tables = []
    for name in PATHS:
        history = History(name)
        (series, before), (_, after) = (history.forecasts(history.last_start + days * DAY) for days in (4, 6))
        shared = slice(18 - len(series.origin), None)  # origins with 18 months of history
        was, now = (np.log1p(forecasts.year.value[shared, 0]) for forecasts in (before, after))
        columns = {
            "editors": now - was,
            "p_growth": after.p_growth[shared, 0] - before.p_growth[shared, 0],
            "error": np.log1p(series.outcomes()[shared, :, 0].sum(axis=1)) - now,
        }
        tables.append(pd.DataFrame(columns)[before.last[shared, 0] >= 8])
    table = pd.concat(tables).dropna()
    print(f"{len(table):,} revisions from the 5th of a month to the 7th, in log1p and in probability:")
    print(table[["editors", "p_growth"]].abs().quantile([0.5, 0.9, 0.99, 1]).round(3).to_string())
    print("slope of the remaining error:", np.polyfit(table["editors"], table["error"], 1)[0].round(2))


def cost(work):
    """CPU seconds, and the peak of memory allocated in MB."""
    tracemalloc.start()
    start = time.process_time()
    work()
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return seconds, peak


def measure_copies(community, copies):
    sizes, times = np.tile(np.diff(community.starts), copies), np.tile(community.times, copies)
    timeline = replace(community, starts=np.r_[0, sizes.cumsum()], times=times)
    ours = cost(lambda: (monthly_table(timeline), forecast_outlook(timeline)))
    edits = pd.DataFrame({"user": np.arange(len(sizes)).repeat(sizes), "timestamp": times.view("M8[s]")})
    peer = cost(lambda: monthly_counts(edits))
    print(
        f"simulated, {len(sizes):,} editors and {len(times):,} edits: {ours[0]:.1f} s and {ours[1]:,.0f} MB; "
        f"{ours[0] / peer[0]:.2f} and {ours[1] / peer[1]:.2f} of what pandas takes to count seven series"
    )


def measure_scale(_):
    with tempfile.TemporaryDirectory() as folder:
        write_simulated(Path(folder, "edits.parquet"), Path(folder, "blocks.csv"), 10_000)
        community = read_timeline(Path(folder, "edits.parquet"))
    for copies in (10, 100):
        measure_copies(community, copies)


if __name__ == "__main__":
    parts = {
        "cases": score_cases,
        "months": score_months,
        "revisions": measure_revisions,
        "scale": measure_scale,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--chronos", metavar="FILE")
    options = parser.parse_args()
    parts[options.part](options)
