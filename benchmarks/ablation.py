"""What each kind of member is worth to `blend`, on histories that the prior never saw.

python benchmarks/ablation.py FOLDER [--prior none] [--minutes 5]

Each history's errors are kept in FOLDER, so a run that is out of time goes on where the last one stopped.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from histories import HISTORIES, HORIZON_DAYS, actual_edits, geometric_mean, human_edits, rmsle
from threadpoolctl import threadpool_limits

from wikicast import Forecaster
from wikicast.forecast.ensemble.solve import solve_model
from wikicast.forecast.evaluation.baseline import train_baseline
from wikicast.forecast.features.samples import draw_samples
from wikicast.stats.bootstrap import resample

POSITIONS = (0.2, 0.55, 0.9)  # of a history's cutoffs, among those that it allows
MIN_EDITORS, MIN_DAYS = 30, 450
EVERY_KIND = {"trees": 200, "boosters": 4, "smooth_models": 4}
DEFAULT = "softplus, trees"
VARIANTS = {
    "softplus": (["smooth"], {}),
    "softplus, trees": (["smooth", "trees"], {}),
    "softplus, boosters": (["smooth", "boosters"], {}),
    "softplus, trees, boosters": (["smooth", "trees", "boosters"], {}),
    "trees, boosters": (["trees", "boosters"], {}),
    "softplus, equal weights": (["smooth"], {"weights": "equal"}),
    "softplus, shrinkage 0": (["smooth"], {"shrinkage": 0}),
}


def cutoffs(edits):
    """Firsts of months, a horizon or more apart."""
    first = edits["timestamp"].min() + pd.Timedelta(days=MIN_DAYS)
    last = edits["timestamp"].max() - pd.Timedelta(days=HORIZON_DAYS)
    months = pd.date_range(first.ceil("D"), last, freq="6MS")
    allowed = [month for month in months if len(actual_edits(edits, month)) >= MIN_EDITORS]
    return sorted({allowed[int(position * len(allowed))] for position in POSITIONS if allowed})


def errors(path, cutoff, actual, prior):
    """Each variant's RMSLE. They share one pool of members."""
    forecaster = Forecaster(prior=prior, **EVERY_KIND).fit(path, cutoff)
    (matrix, pool, model), timeline = forecaster.fit_, forecaster.timeline_
    samples = draw_samples(timeline, 0, HORIZON_DAYS)
    inputs = matrix.encoder.encode(samples)
    truth = actual[timeline.names()[samples.editors]].to_numpy()
    for name, (kinds, changes) in VARIANTS.items():
        kept = [candidate for candidate in pool if candidate.member.kind in kinds]
        settings = forecaster.settings.forecast.pick("weights", "shrinkage") | changes
        ensemble = solve_model(matrix, kept, timeline, model.history_settings, **settings).ensemble
        yield name, rmsle(np.expm1(np.maximum(ensemble.log_edits(inputs), 0)), truth)
    if matrix.has_prior:
        yield "the prior alone", rmsle(np.expm1(inputs.prior_forecast), truth)
    yield "lightgbm", rmsle(train_baseline(matrix, 0).edits(inputs), truth)


def measure(path, prior):
    edits = human_edits(path)
    for cutoff in cutoffs(edits):
        actual = actual_edits(edits, cutoff)
        yield {"history": path.stem, "editors": len(actual), **dict(errors(path, cutoff, actual, prior))}


def worst_tenth(ratios):
    return geometric_mean(np.sort(ratios)[-len(ratios) // 10 :])


def report(cases):
    """Intervals are 95%, from resampling histories, for the difference from the default."""
    ratios = cases.drop(columns=["history", "editors", "lightgbm"]).div(cases["lightgbm"], axis=0)
    history, names = pd.factorize(cases["history"])
    table = pd.DataFrame({"worst": ratios.max()})
    for score in (geometric_mean, worst_tenth):

        def gaps(draws, score=score):
            scores = ratios.loc[ratios.index.repeat(draws[history])].apply(score)
            return scores - scores[DEFAULT]

        table[score.__name__] = ratios.apply(score)
        ends = np.quantile(resample(gaps, len(names), 400, 0), [0.025, 0.975], axis=1)
        table[f"{score.__name__} gap"] = [f"{low:+.3f} to {high:+.3f}" for low, high in ends.T]
    table["largest tenth"] = ratios[cases["editors"] >= cases["editors"].quantile(0.9)].apply(geometric_mean)
    print(f"RMSLE over the tuned LightGBM's: {len(cases)} cases from {len(names)} histories")
    print(f"{cases['editors'].min()} to {cases['editors'].max()} editors\n{table.round(4).to_string()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=np.inf, help="start no history after this long")
    parser.add_argument("--prior", choices=["shipped", "none"], default="shipped")
    options, start = parser.parse_args(), time.monotonic()
    folder = options.folder / options.prior
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(HISTORIES.glob("more/*.parquet")):
        kept = folder / f"{path.stem}.json"
        if not kept.exists() and time.monotonic() - start < 60 * options.minutes:
            pd.DataFrame(measure(path, options.prior)).to_json(kept)
    cases = pd.concat(map(pd.read_json, sorted(folder.glob("*.json"))), ignore_index=True)
    report(cases)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
