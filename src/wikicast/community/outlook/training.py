"""Train the outlook's regressions on many histories together."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wikicast.community.outlook.coefficients import SHIPPED, Coefficients, CoefficientSets
from wikicast.community.outlook.features import OutlookFeatures, outlook_features
from wikicast.community.outlook.regression import COVERAGE, Regression, predict_quantiles
from wikicast.community.outlook.series import MONTHS, OriginSeries, read_series
from wikicast.community.periods import MEASURES, month_of, month_start
from wikicast.forecast.timeline.fingerprint import fingerprint_of
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.stats.quantiles import fit_quantile

FOLDS = 8
_MIN_EDITORS = 69  # the number that the smallest training history reached
# Ridge penalties on the coefficients that the measures share, and on each measure's difference from them.
_PENALTIES = {"whole": (500, 6000), "rest": (10, 10), "months": (30, 100), "year": (30, 100)}
_MONTHS_SAMPLED = 1 / 4  # neighbouring origins and months say nearly the same
_MIN_DISTANCE = 0.01  # stands in for the distance of an outcome on the other side of the median


@dataclass(frozen=True)
class OutlookTrainingSet:
    """The features of many histories, and what followed. Every array has the features' rows."""

    features: OutlookFeatures
    outcomes: np.ndarray  # (rows, MONTHS), with NaN where unknown
    jitter: np.ndarray  # added to the counts, so that quantiles move smoothly even where most are 0 or 1
    is_sampled: np.ndarray  # (rows, MONTHS)
    history: np.ndarray  # its position in the list of timelines
    weight: np.ndarray
    is_established: np.ndarray  # the history had had _MIN_EDITORS by then


def _is_established(series: OriginSeries) -> np.ndarray:
    newcomers = np.nan_to_num(series.previous_month[:, MEASURES.index("newcomers")])
    return np.cumsum(newcomers) >= _MIN_EDITORS


def training_set(timelines: Sequence[AnyTimeline], seed: int = 0) -> OutlookTrainingSet:
    """Take origins at the start of every month of each history, and at one random point within the months."""
    random = np.random.default_rng(seed)
    all_series = [
        (history, read_series(timeline, cutoff))
        for history, timeline in enumerate(timelines)
        for start in [int(month_start(month_of(timeline.cutoff)))]
        for cutoff in (start, start - int(random.integers(28 * DAY)))
        if cutoff > timeline.first
    ]
    features = OutlookFeatures.concatenate([outlook_features(series) for _, series in all_series])
    outcomes = np.vstack(
        [series.outcomes().transpose(2, 0, 1).reshape(-1, MONTHS) for _, series in all_series]
    )
    history = np.concatenate([np.full(len(MEASURES) * len(series.origin), at) for at, series in all_series])
    return OutlookTrainingSet(
        features=features,
        outcomes=outcomes,
        jitter=random.uniform(-0.5, 0.5, outcomes.shape),
        is_sampled=random.random(outcomes.shape) < _MONTHS_SAMPLED,
        history=history,
        # A long history counts for more, though not in proportion to its length. So does a steady one.
        weight=np.bincount(history)[history] ** -0.25 / np.sqrt(0.1 + features.step),
        is_established=np.concatenate(
            [np.tile(_is_established(series), len(MEASURES)) for _, series in all_series]
        ),
    )


def _fit_measures(
    regression: Regression, target: np.ndarray, is_used: np.ndarray, weight: np.ndarray, measure: np.ndarray
) -> np.ndarray:
    """Fit one regression for all the measures, and then a shrunken correction for each."""
    rows, months = np.nonzero(is_used & np.isfinite(target))
    matrix, target, weight = regression.design_matrix(rows, months), target[rows, months], weight[rows]
    quantile = (1 + COVERAGE) / 2 if regression.side else 0.5
    shared_penalty, own_penalty = _PENALTIES[regression.target]
    shared = fit_quantile(matrix, target, weight, quantile, shared_penalty)
    residual = target - matrix @ shared
    corrections = [
        fit_quantile(matrix[own], residual[own], weight[own], quantile, own_penalty)
        for own in measure[rows] == np.arange(len(MEASURES))[:, None]
    ]
    return (shared + corrections).round(4)


def fit_coefficients(training: OutlookTrainingSet, histories: np.ndarray) -> Coefficients:
    """Fit every regression on the histories at these positions."""
    features, fitted = training.features, {}
    is_chosen = np.isin(training.history, histories)[:, None]
    weight = training.weight / training.weight.mean(where=is_chosen[:, 0])
    to_come = np.c_[training.outcomes[:, 0] - features.month_to_date, training.outcomes[:, 1:]]
    counts = {
        "whole": np.c_[np.where(features.elapsed > 0, np.nan, to_come[:, 0]), to_come[:, 1:]],
        "rest": to_come[:, :1],
        "months": to_come + training.jitter,
        "year": to_come.sum(axis=1, keepdims=True) + training.jitter[:, :1],
    }

    def fit_and_predict(regression: Regression) -> np.ndarray:
        target = np.log1p(counts[regression.target])
        if regression.side:
            target = np.log(np.maximum(regression.side * (target - regression.median), _MIN_DISTANCE))
        is_used = is_chosen & training.is_sampled if target.shape[1] == MONTHS else is_chosen
        # The histories are of communities that caught on. Their first months show how well things can go,
        # but not how they usually go, nor how badly.
        if regression.side <= 0 and regression.target != "rest":
            is_used = is_used & training.is_established[:, None]
        coefficients = _fit_measures(
            regression, target - regression.offset, is_used, weight, features.measure
        )
        fitted[regression.name] = coefficients
        return regression.predict(coefficients, features.measure)

    predict_quantiles(features, fit_and_predict)
    return fitted


def fit_in_folds(timelines: Mapping[str, AnyTimeline], folds: int = FOLDS) -> CoefficientSets:
    """Fit one set of coefficients on all the histories, and one without each fold of them."""
    names = np.array(sorted(timelines))
    training, histories = training_set([timelines[name] for name in names]), np.arange(len(names))
    left_out = [histories[:0], *(histories[fold::folds] for fold in range(folds))]
    return CoefficientSets(
        fingerprints={
            name: fingerprint_of(timelines[name], count=1, periods=3) for name in sorted(timelines)
        },
        left_out=[names[fold].tolist() for fold in left_out],
        coefficients=[fit_coefficients(training, np.setdiff1d(histories, fold)) for fold in left_out],
    )


def main() -> None:
    """Replace the shipped coefficients with ones trained on the histories that the command line names."""
    from wikicast.forecast.api import read_timeline

    fit_in_folds({Path(path).stem: read_timeline(path) for path in sys.argv[1:]}).save(SHIPPED)
