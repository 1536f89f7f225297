"""The outlook's accuracy on the real histories, and its time and memory on a simulated community.

python benchmarks/outlook.py cases | others | scale

`cases` scores those of outlook-cases.csv beside their peers. `others` scores every other month, at its start
and at one point within it. Each history is forecast by shipped coefficients that never saw it.
"""

import argparse
import tempfile
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from histories import HISTORIES, geometric_mean, human_edits

from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.coefficients import shipped
from wikicast.community.outlook.features import read_signals
from wikicast.community.outlook.forecast import forecast_outlook, outlooks
from wikicast.community.periods import MEASURES
from wikicast.forecast.api import read_timeline
from wikicast.forecast.timeline.cutoff import cut_timeline
from wikicast.history.ingest import ingest
from wikicast.history.simulate import write_simulated

PATHS = {path.stem: path for path in sorted(HISTORIES.rglob("*.parquet"))}
SIZES = [0, 3, 8, 13, 25, 60, np.inf]


def read_cases():
    return pd.concat(map(pd.read_csv, sorted(HISTORIES.rglob("outlook-cases.csv"))), ignore_index=True)


def is_git(names):
    kinds = pd.read_csv(HISTORIES / "more/sources.tsv", sep="\t", index_col="name")["kind"]
    return names.map(kinds).eq("git") | names.isin(["rails", "tldr", "freebooks"])


def truth(edits):
    """The four measures by month, counted from the source and not by wikicast."""
    counts = edits.groupby([edits["timestamp"].dt.tz_localize(None).dt.to_period("M"), "user"]).size()
    rows = (counts > 0, counts >= 5, ~counts.index.get_level_values("user").duplicated(), counts)
    table = pd.DataFrame(dict(zip(MEASURES, rows, strict=True))).groupby(level=0).sum()
    return table.reindex(pd.period_range(table.index[0], table.index[-1]), fill_value=0)


@contextmanager
def ingested(path):
    """Yields a function from a cutoff to its timeline."""
    with tempfile.TemporaryDirectory() as folder:
        ingest(path, folder)
        yield lambda cutoff: cut_timeline(folder, int(cutoff.timestamp()))


def unseen_coefficients(name, timeline):
    chosen = shipped().choose(timeline)
    assert name in shipped().unseen[shipped().coefficients.index(chosen)], f"{name} was not recognised"
    return chosen


def scores(past, actual, months, year, p_growth):
    """`months` and `year` are the low end, value and high end; the last axis is always the measures."""
    low, value, high = months
    logs, mean, last = np.log1p(actual), actual.mean(axis=0), past[1:][-12:].mean(axis=0)
    covered = (low <= actual) & (actual <= high)
    return {
        "size": last[0],
        "error": np.abs(np.log1p(value) - logs).mean(),
        "six_months": np.abs(np.log1p(past[-6:]).mean(axis=0) - logs).mean(),
        "covered": covered.mean(),
        "first covered": covered[0].mean(),
        "year covered": np.mean((year[0] <= mean.round(2)) & (mean.round(2) <= year[2])),
        **{f"covered {measure}": covered[:, at].mean() for at, measure in enumerate(MEASURES)},
        **{f"p {measure}": p_growth[at] for at, measure in enumerate(MEASURES)},
        **{f"grew {measure}": float(mean[at] > last[at]) for at, measure in enumerate(MEASURES)},
    }


def summary(rows):
    """The base rate is each measure's own in these very rows, which favours it."""
    chances, grew = (rows.filter(regex=f"^{kind} ").to_numpy() for kind in ("p", "grew"))
    found = {"outlooks": len(rows), "histories": rows["history"].nunique(), "error": rows["error"].mean()}
    if "auto_ets" in rows:
        found |= {f"/ {peer}": geometric_mean(rows["error"] / rows[peer]) for peer in ("auto_ets", "mean_6")}
    found |= rows[["covered", "first covered", "year covered"]].mean().to_dict()
    return pd.Series(
        found | {"brier": np.mean((chances - grew) ** 2), "base rate's": grew.var(axis=0).mean()}
    )


def show(rows, *groupings):
    sizes = pd.cut(rows["size"], SIZES, right=False).rename("editors a month")
    for groups in (pd.Series("all", rows.index), is_git(rows["history"]).rename("git"), sizes, *groupings):
        print(rows.groupby(groups, observed=True).apply(summary).round(3).to_string(), end="\n\n")
    print(rows.filter(regex="^covered ").mean().round(3).to_string(), end="\n\n")
    chances, grew = (rows.filter(regex=f"^{kind} ").to_numpy().ravel() for kind in ("p", "grew"))
    pairs = pd.DataFrame({"chance": chances, "grew": grew})
    by_chance = pairs.groupby(pd.cut(chances, [0, 0.2, 0.4, 0.6, 0.799, 1]), observed=True)
    print(by_chance.mean().assign(count=by_chance.size()).round(3).to_string())


def score_cases():
    cases, rows = read_cases(), {}
    for name, own in cases.groupby("history"):
        counted = truth(human_edits(PATHS[name]))
        with ingested(PATHS[name]) as timeline_at:
            for case in own.itertuples():
                timeline, month = timeline_at(pd.Timestamp(case.cutoff)), pd.Period(case.cutoff, "M")
                unseen_coefficients(name, timeline)
                outlook, past = forecast_outlook(timeline), counted[: month - 1].to_numpy()
                assert (monthly_table(timeline)[list(MEASURES)] == past).all(axis=None), case
                ends, years = ["low", "value", "high"], pd.DataFrame(outlook.year.values())
                months = outlook.table[ends].to_numpy().T.reshape(3, 12, 4)
                actual = counted[month : month + 11].to_numpy()
                rows[case.Index] = scores(past, actual, months, years[ends].to_numpy().T, years["p_growth"])
    cases = cases.join(pd.DataFrame.from_dict(rows, orient="index"))
    assert np.allclose(cases["six_months"], cases["mean_6"], atol=1e-4), "the peers were scored otherwise"
    show(cases)
    logs = np.log(cases["error"] / cases["auto_ets"]).groupby(cases["history"]).agg(["sum", "size"])
    draws = np.random.default_rng(0).choice(logs, (2000, len(logs))).sum(axis=1)
    ratios = np.exp(np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975]))
    print("\n95% interval of the ratio to auto_ets, from resampling histories:", ratios.round(3))


def score_others():
    cases, rows, random = read_cases(), [], np.random.default_rng(1)
    for name, path in PATHS.items():
        counted = truth(human_edits(path))
        taken = pd.PeriodIndex(cases.loc[cases["history"] == name, "cutoff"], freq="M")
        in_cases = counted.index.isin([month + ahead for month in taken for ahead in range(12)])
        with ingested(path) as timeline_at:
            timeline = timeline_at(counted.index[-1].start_time)
        coefficients, table = unseen_coefficients(name, timeline), counted.to_numpy()
        for split in (False, True):
            signals = read_signals(timeline, timeline.cutoff - split * int(random.integers(1, 28 * 86_400)))
            made = outlooks(signals, coefficients)
            places = counted.index.get_indexer(pd.to_datetime(signals.origin, unit="s").to_period("M"))
            for origin, at in enumerate(places):
                if (
                    np.isfinite(made.last[origin, 0])
                    and at < len(table) - 12
                    and counted.index[at] not in taken
                ):
                    months, year = ([end[origin] for end in band] for band in (made.months, made.year))
                    year = np.round(np.divide(year, 12), 2)
                    row = scores(table[:at], table[at : at + 12], months, year, made.p_growth[origin])
                    overlap = in_cases[at : at + 12].mean()
                    rows.append(row | {"history": name, "split": split, "months": at, "overlap": overlap})
    rows = pd.DataFrame(rows)
    show(rows, "split", pd.cut(rows["months"], [0, 3, 12, 60, np.inf]))
    alike = rows[~rows["split"] & (rows["months"] >= 18) & (rows["size"] >= 8)]
    print(f"\n{len(alike):,} are like the cases; {alike['overlap'].mean():.0%} of their months lie in one")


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
    peer = cost(lambda: truth(edits))
    print(
        f"simulated, {len(sizes):,} editors and {len(times):,} edits: {ours[0]:.1f} s and {ours[1]:,.0f} MB; "
        f"{ours[0] / peer[0]:.2f} and {ours[1] / peer[1]:.2f} of what pandas takes to count the four measures"
    )


def measure_scale():
    with tempfile.TemporaryDirectory() as folder:
        write_simulated(Path(folder, "edits.parquet"), Path(folder, "blocks.csv"), 10_000)
        community = read_timeline(Path(folder, "edits.parquet"))
    for copies in (10, 100):
        measure_copies(community, copies)


if __name__ == "__main__":
    parts = {"cases": score_cases, "others": score_others, "scale": measure_scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
