"""What each part of `blend` is worth, on tuning cases whose periods overlap none of cases.csv.

python benchmarks/ablation.py FOLDER
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from histories import HISTORIES, HORIZON_DAYS, geometric_mean, priors_without, rmsle
from threadpoolctl import threadpool_limits

from wikicast.forecast.api import read_timeline
from wikicast.forecast.combine.solve import solve_ensemble
from wikicast.forecast.evaluate.backtest import lightgbm_baseline
from wikicast.forecast.features.definition import ADDED
from wikicast.forecast.features.matrix import build_matrix
from wikicast.forecast.features.samples import ACTIVE_DAYS, Samples, draw_samples, edits_in
from wikicast.forecast.features.smooth_inputs import NAMES, smooth_inputs
from wikicast.forecast.members import smooth
from wikicast.forecast.members.batches import Pool, train_batch
from wikicast.forecast.prior.network import Prior
from wikicast.forecast.prior.training import log_since
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.record import DAY
from wikicast.stats.links import softplus

MOST_CASES, FEWEST_EDITORS, FEWEST_DAYS = 12, 60, 450
DEFAULTS = ForecastSettings()
MEMBERS = {"trees": DEFAULTS.trees, "boosters": DEFAULTS.boosters, "smooth": DEFAULTS.smooth_models}


def tuning_cutoffs(name, timeline):
    """Firsts of months, five or so apart, spread over the history."""
    cases = pd.read_csv(HISTORIES / "cases.csv")
    taken = [pd.Timestamp(day, tz="UTC").timestamp() for day in cases.loc[cases["history"] == name, "cutoff"]]
    horizon, cutoffs = HORIZON_DAYS * DAY, []
    first, last = pd.to_datetime([timeline.first + FEWEST_DAYS * DAY, timeline.cutoff - horizon], unit="s")
    for month in pd.date_range(first.ceil("D"), last, freq="MS"):
        cutoff = int(month.timestamp())
        is_clear = all(abs(cutoff - other) >= horizon for other in taken)
        is_apart = not cutoffs or cutoff - cutoffs[-1] >= 150 * DAY
        editors = np.count_nonzero(edits_in(timeline, cutoff - ACTIVE_DAYS * DAY, cutoff))
        if is_clear and is_apart and editors >= FEWEST_EDITORS:
            cutoffs.append(cutoff)
    spread = np.linspace(0, len(cutoffs) - 1, min(len(cutoffs), MOST_CASES))
    return [cutoffs[at] for at in spread.round().astype(int)]


def context(timeline, end):
    """The community's trend, and the season."""
    recent, year = (edits_in(timeline, end - days * DAY, end) > 0 for days in (90, 365))
    angle = 2 * np.pi * end / (365.25 * DAY)
    return [np.log((1 + recent.sum()) / (1 + year.sum())), np.sin(angle), np.cos(angle)]


def smooth_variants(matrix, inputs, ends, timeline):
    """The mean of the smooth members alone, with inputs taken away or added."""

    def forecast(training, given):
        members = [smooth.train(training, np.random.default_rng(seed)) for seed in range(MEMBERS["smooth"])]
        return np.expm1(np.mean([member.predictor.predict(given) for member in members], axis=0))

    yield "", forecast(matrix, inputs)
    yield ", all offsets weighted alike", forecast(replace(matrix, offset=0 * matrix.offset), inputs)
    kept = ~np.isin(NAMES, [column for family in ADDED for column in family.columns])
    if matrix.has_prior:
        with patch.object(smooth, "INTERCEPT_RIDGE_SHARE", 1):
            yield ", intercept held like a slope", forecast(matrix, inputs)
    else:
        narrow = (replace(part, smooth=part.smooth[kept]) for part in (matrix, inputs))
        yield ", without active periods and gaps", forecast(*narrow)
    extra = np.array([context(timeline, end) for end in (timeline.cutoff, *ends)], np.float32).T
    wide = (
        replace(part, smooth=np.vstack([part.smooth, extra[:, columns]]))
        for part, columns in ((matrix, 1 + matrix.offset), (inputs, np.zeros(len(inputs), int)))
    )
    yield ", with trend and season", forecast(*wide)


def variants(timeline, samples, prior, folder):
    """Each variant's name and its forecast of edits."""
    offsets = [folder / str(lag) for lag in DEFAULTS.lags(0)]
    for path in offsets:
        draw_samples(timeline, int(path.name), HORIZON_DAYS).save(path)
    ends = [Samples.load(path).end for path in offsets]

    def ensemble(matrix, prior, kinds=tuple(MEMBERS), weights="solved", shrinkage=DEFAULTS.shrinkage):
        pool = Pool([folder / kind for kind in kinds], len(matrix))
        return solve_ensemble(matrix, pool, prior, weights=weights, shrinkage=shrinkage)

    def train(matrix, kinds=tuple(MEMBERS)):
        for kind in kinds:
            train_batch(matrix, kind, 0, MEMBERS[kind] - 1, 0, folder / kind)

    def edits(*arguments, **options):
        return ensemble(*arguments, **options).forecast(samples)["edits"]

    for name, used in (("no prior", None), ("blend", prior)):
        matrix = build_matrix(offsets, used, method="blend", max_samples=DEFAULTS.max_samples, seed=0)
        train(matrix)
        whole = ensemble(matrix, used)
        inputs = whole.encoder.encode(samples)
        yield name, whole.forecast(samples)["edits"]
        for kind in MEMBERS:
            yield (
                f"{name}, without {kind}",
                edits(matrix, used, [other for other in MEMBERS if other != kind]),
            )
        yield f"{name}, shrinkage 0", edits(matrix, used, shrinkage=0)
        yield f"{name}, equal weights", edits(matrix, used, weights="equal")
        for change, forecast in smooth_variants(matrix, inputs, ends, timeline):
            yield f"{name}, smooth alone{change}", forecast
    yield "prior alone", np.expm1(inputs.level)
    yield "lightgbm", lightgbm_baseline(matrix, inputs, 0)


def young_log(timeline, prior):
    """The prior's error over persistence's, knowing only the last 60 days."""
    short = log_since(timeline, timeline.cutoff - 60 * DAY)
    samples = draw_samples(short, 0, HORIZON_DAYS)
    again = edits_in(short, short.first, short.cutoff)[samples.editors] * HORIZON_DAYS / 60
    forecast = np.expm1(softplus(prior.logit(smooth_inputs(samples))))
    return rmsle(forecast, samples.future) / rmsle(again, samples.future) if len(again) else np.nan


def main(folder):
    names = sorted(path.stem for path in HISTORIES.glob("*.parquet"))
    priors, errors, young = priors_without(names, folder), defaultdict(list), []
    for name in names:
        whole, prior = read_timeline(HISTORIES / f"{name}.parquet"), Prior.load(priors[name])
        for cutoff in tuning_cutoffs(name, whole):
            # The later edits stay in, as the truth; samples describe only what precedes their end date.
            timeline = replace(whole, cutoff=cutoff)
            samples = draw_samples(timeline, 0, HORIZON_DAYS)
            for variant, forecast in variants(timeline, samples, prior, folder / "ablation"):
                errors[variant].append(rmsle(forecast, samples.future))
            young.append(young_log(timeline, prior))
        print(name, "done", file=sys.stderr)
    ratios = pd.DataFrame(errors).div(errors["lightgbm"], axis=0)
    print(f"RMSLE over the tuned LightGBM's, {len(ratios)} cases")
    print(pd.DataFrame({"mean": ratios.apply(geometric_mean), "worst": ratios.max()}).round(4).to_string())
    print(f"60 days of history, prior over persistence: {geometric_mean(pd.Series(young).dropna()):.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
