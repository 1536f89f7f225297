"""Metrics of the forecasts and their baselines, with intervals from a bootstrap over editors."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from wikicast.forecast.contact_lists.lists import score_lists
from wikicast.forecast.evaluation.groups import GROUPS
from wikicast.forecast.evaluation.record import (
    BacktestScores,
    CalibrationScores,
    Decile,
    Estimate,
    ForecastScores,
    TotalScore,
)
from wikicast.forecast.total import forecast_total
from wikicast.stats.bootstrap import resample

RESAMPLES, MAX_RESAMPLED_EDITORS = 400, 50_000
LIKELY_ACTIVE = 0.5
BASELINES = {"persistence": "repeating the last period", "lightgbm": "a tuned LightGBM"}
SCORED_COLUMNS = ["editor", "group", "actual", *BASELINES]
SCORED_COLUMNS += ["edits", "p_active", "edits_low", "edits_high", "mean_edits"]

Statistic = Callable[[np.ndarray], float]  # takes how often each row is in a bootstrap sample


def rmsle(edits: np.ndarray, actual: np.ndarray) -> Statistic:
    """Make a function that gives the root mean squared log error of a bootstrap sample."""
    squares = (np.log1p(edits) - np.log1p(actual)) ** 2
    return lambda counts: np.sqrt(np.sum(counts * squares) / counts.sum())


def auc(score: np.ndarray, active: np.ndarray) -> Statistic:
    """Make a function that gives the area under the ROC curve of a bootstrap sample. Ties count half."""
    rank = np.unique(score, return_inverse=True)[1]

    def statistic(counts: np.ndarray) -> float:
        stayed, left = np.bincount(rank, counts * active), np.bincount(rank, counts * ~active)
        return np.sum(stayed * (np.cumsum(left) - left / 2)) / (stayed.sum() * left.sum())

    return statistic


def deciles(probability: np.ndarray, happened: np.ndarray) -> list[Decile]:
    """Split the rows into ten equal groups by probability, for a reliability diagram."""
    parts = np.array_split(np.argsort(probability, kind="stable"), min(10, len(probability)))
    return [
        Decile(editors=len(rows), expected=probability[rows].mean(), actual=happened[rows].mean())
        for rows in parts
    ]


def calibration_error(parts: list[Decile]) -> float:
    """Compute the expected calibration error: the mean absolute gap over the deciles."""
    return float(np.mean([abs(part.expected - part.actual) for part in parts]))


def calibration(table: pd.DataFrame) -> CalibrationScores:
    """Compare the predicted probabilities, intervals and totals with the `actual` column."""
    parts = deciles(table["p_active"].to_numpy(), table["actual"].to_numpy() > 0)
    likely = table[table["p_active"] > LIKELY_ACTIVE]
    covered = likely["actual"].between(likely["edits_low"], likely["edits_high"])
    misses = (table["mean_edits"] - table["actual"]).groupby(table["fit"]).sum()
    return CalibrationScores(
        error=calibration_error(parts),
        deciles=parts,
        interval_coverage=covered.mean() if len(likely) else None,
        interval_editors=len(likely),
        expected_edits=round(table["mean_edits"].sum()),
        actual_edits=table["actual"].sum(),
        missed_edits=round(misses.abs().sum()),
        expected_active=round(table["p_active"].sum()),
        actual_active=(table["actual"] > 0).sum(),
    )


def _estimate(values: np.ndarray) -> Estimate:
    """Make a percentile interval. `values` holds the statistic and then its resamples."""
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
    return Estimate(value=values[0], low=low, high=high)


def _statistics(table: pd.DataFrame, baselines: list[str]) -> Callable[[np.ndarray], list[float]]:
    """Make a function from each editor's count in a bootstrap sample to all RMSLEs, then all AUCs."""
    actual, editor = table["actual"].to_numpy(), np.unique(table["editor"], return_inverse=True)[1]
    statistics = [rmsle(table[name].to_numpy(), actual) for name in ("edits", *baselines)]
    statistics += [auc(table[name].to_numpy(), actual > 0) for name in ("p_active", *baselines)]

    def measure(counts: np.ndarray) -> list[float]:
        by_row = counts[editor]
        return [statistic(by_row) for statistic in statistics]

    return measure


def _bootstrap(table: pd.DataFrame, baselines: list[str], seed: int) -> np.ndarray:
    """Return statistics x (the estimate, then its resamples), from a cluster bootstrap over editors.

    An editor's errors at different cutoffs are correlated, so all their rows are drawn together. Of very many
    editors a random subset is resampled, and its spread is scaled down by the root of its share.
    """
    editors = np.unique(table["editor"])
    measure = _statistics(table, baselines)
    values = np.array(measure(np.ones(len(editors), np.int8)))[:, None]
    if len(editors) <= MAX_RESAMPLED_EDITORS:
        return np.hstack([values, resample(measure, len(editors), RESAMPLES, seed)])
    subset = np.random.default_rng(seed).choice(editors, MAX_RESAMPLED_EDITORS, replace=False)
    part = _bootstrap(table[table["editor"].isin(subset)], baselines, seed)
    return np.hstack([values, values + (part[:, 1:] - part[:, :1]) * np.sqrt(len(subset) / len(editors))])


def score_table(table: pd.DataFrame, seed: int) -> ForecastScores:
    """Score the rows of a table with SCORED_COLUMNS and `fit`, the number of each row's cutoff."""
    baselines = [name for name in BASELINES if table[name].notna().all()]
    methods = ["forecast", *baselines]
    with np.errstate(invalid="ignore", divide="ignore"):
        values = _bootstrap(table, baselines, seed)
    errors, aucs = np.split(values, 2)
    return ForecastScores(
        forecasts=len(table),
        rmsle=dict(zip(methods, map(_estimate, errors), strict=True)),
        rmsle_minus_baseline=dict(zip(baselines, map(_estimate, errors[0] - errors[1:]), strict=True)),
        auc={
            method: _estimate(values) if np.isfinite(values[0]) else None
            for method, values in zip(methods, aucs, strict=True)
        },
        calibration=calibration(table),
    )


def verdict(scores: ForecastScores) -> str:
    """Say in a sentence for each baseline how the forecast compared with it. A loss comes first."""
    sentences: list[str] = []
    for name, gap in scores.rmsle_minus_baseline.items():
        ours, theirs = scores.rmsle["forecast"].value, scores.rmsle[name].value
        caveat = ", though the gap could be chance" if gap.holds_zero else ""
        figures = f"(RMSLE {ours:.3f} against {theirs:.3f}){caveat}."
        if gap.value > 0:
            sentences.insert(0, f"A baseline wins: the forecast lost to {BASELINES[name]} {figures}")
        else:
            sentences.append(
                f"The forecast {'beat' if gap.value else 'tied with'} {BASELINES[name]} {figures}"
            )
    return " ".join(sentences)


def score_cutoffs(
    by_cutoff: Mapping[str, pd.DataFrame], horizon_days: int, seed: int
) -> BacktestScores | None:
    """Score tables with SCORED_COLUMNS and LIST_COLUMNS, one for each cutoff. Returns None for no table."""
    if not by_cutoff:
        return None
    fits = {cutoff: fit.assign(fit=np.int8(at)) for at, (cutoff, fit) in enumerate(by_cutoff.items())}
    # Methods are compared on the same rows, so cutoffs too early for LightGBM count only if all are.
    fits = {cutoff: fit for cutoff, fit in fits.items() if fit["lightgbm"].notna().all()} or fits
    table = pd.concat((fit[[*SCORED_COLUMNS, "fit"]] for fit in fits.values()), ignore_index=True)
    scores = score_table(table, seed)
    groups = ((name, table[table["group"] == name]) for name in GROUPS)
    return BacktestScores(
        **dict(scores),
        verdict=verdict(scores),
        baseline_wins=[name for name, gap in scores.rmsle_minus_baseline.items() if gap.value > 0],
        cutoffs=list(fits),
        groups={name: score_table(rows, seed) for name, rows in groups if len(rows)},
        by_cutoff={
            cutoff: score_table(fit, seed) if len(fits) > 1 else scores for cutoff, fit in fits.items()
        },
        totals={
            cutoff: TotalScore(**dict(forecast_total(fit["mean_edits"])), actual=fit["actual"].sum())
            for cutoff, fit in fits.items()
        },
        lists={cutoff: score_lists(fit, horizon_days) for cutoff, fit in fits.items()},
    )
