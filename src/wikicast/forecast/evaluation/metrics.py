"""How the forecasts did beside their baselines, with intervals from resampling editors."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from wikicast.community.contacts.lists import score_lists
from wikicast.forecast.evaluation.groups import GROUPS
from wikicast.forecast.evaluation.record import (
    BacktestScores,
    Calibration,
    Decile,
    Estimate,
    ForecastMetrics,
    ForecastScores,
)
from wikicast.stats.bootstrap import resample

RESAMPLES, MOST_RESAMPLED_EDITORS = 400, 50_000
LIKELY_ACTIVE = 0.5
BASELINES = {"persistence": "repeating the last period", "lightgbm": "a tuned LightGBM"}
SCORED_COLUMNS = ["editor", "group", "actual", *BASELINES]
SCORED_COLUMNS += ["edits", "p_active", "edits_low", "edits_high", "mean_edits"]

Statistic = Callable[[np.ndarray], float]  # of how often each row was drawn


def rmsle(edits: np.ndarray, actual: np.ndarray) -> Statistic:
    squares = (np.log1p(edits) - np.log1p(actual)) ** 2
    return lambda draws: np.sqrt(np.sum(draws * squares) / draws.sum())


def auc(score: np.ndarray, active: np.ndarray) -> Statistic:
    """The chance that an active editor outscores an inactive one; ties count half."""
    rank = np.unique(score, return_inverse=True)[1]

    def statistic(draws: np.ndarray) -> float:
        stayed, left = np.bincount(rank, draws * active), np.bincount(rank, draws * ~active)
        return np.sum(stayed * (np.cumsum(left) - left / 2)) / (stayed.sum() * left.sum())

    return statistic


def deciles(chance: np.ndarray, happened: np.ndarray) -> list[Decile]:
    parts = np.array_split(np.argsort(chance, kind="stable"), min(10, len(chance)))
    return [
        Decile(editors=len(rows), expected=chance[rows].mean(), actual=happened[rows].mean())
        for rows in parts
    ]


def calibration_error(parts: list[Decile]) -> float:
    return float(np.mean([abs(part.expected - part.actual) for part in parts]))


def calibration(scored: pd.DataFrame) -> Calibration:
    parts = deciles(scored["p_active"].to_numpy(), scored["actual"].to_numpy() > 0)
    likely = scored[scored["p_active"] > LIKELY_ACTIVE]
    covered = likely["actual"].between(likely["edits_low"], likely["edits_high"])
    misses = (scored["mean_edits"] - scored["actual"]).groupby(scored["fit"]).sum()
    return Calibration(
        error=calibration_error(parts),
        deciles=parts,
        interval_coverage=covered.mean() if len(likely) else None,
        interval_editors=len(likely),
        expected_edits=round(scored["mean_edits"].sum()),
        actual_edits=scored["actual"].sum(),
        missed_edits=round(misses.abs().sum()),
        expected_active=round(scored["p_active"].sum()),
        actual_active=(scored["actual"] > 0).sum(),
    )


def _estimate(values: np.ndarray) -> Estimate:
    """`values` holds the statistic and then its resamples."""
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
    return Estimate(value=values[0], low=low, high=high)


def _measurer(scored: pd.DataFrame, baselines: list[str]) -> Callable[[np.ndarray], list[float]]:
    """The errors and then the areas, from how often each editor was drawn."""
    actual, editor = scored["actual"].to_numpy(), np.unique(scored["editor"], return_inverse=True)[1]
    statistics = [rmsle(scored[name].to_numpy(), actual) for name in ("edits", *baselines)]
    statistics += [auc(scored[name].to_numpy(), actual > 0) for name in ("p_active", *baselines)]

    def measure(draws: np.ndarray) -> list[float]:
        by_row = draws[editor]
        return [statistic(by_row) for statistic in statistics]

    return measure


def _with_resamples(scored: pd.DataFrame, baselines: list[str], seed: int) -> np.ndarray:
    """An editor is resampled with all their rows, since their errors at different cutoffs go together.

    Of very many editors a random part is resampled. Its spread shrinks with the root of their number.
    """
    editors = np.unique(scored["editor"])
    measure = _measurer(scored, baselines)
    values = np.array(measure(np.ones(len(editors), np.int8)))[:, None]
    if len(editors) <= MOST_RESAMPLED_EDITORS:
        return np.hstack([values, resample(measure, len(editors), RESAMPLES, seed)])
    some = np.random.default_rng(seed).choice(editors, MOST_RESAMPLED_EDITORS, replace=False)
    part = _with_resamples(scored[scored["editor"].isin(some)], baselines, seed)
    return np.hstack([values, values + (part[:, 1:] - part[:, :1]) * np.sqrt(len(some) / len(editors))])


def summarise(scored: pd.DataFrame, seed: int) -> ForecastScores:
    baselines = [name for name in BASELINES if scored[name].notna().all()]
    methods = ["forecast", *baselines]
    with np.errstate(invalid="ignore", divide="ignore"):
        values = _with_resamples(scored, baselines, seed)
    errors, areas = np.split(values, 2)
    return ForecastScores(
        forecasts=len(scored),
        rmsle=dict(zip(methods, map(_estimate, errors), strict=True)),
        rmsle_minus_baseline=dict(zip(baselines, map(_estimate, errors[0] - errors[1:]), strict=True)),
        auc={
            method: _estimate(area) if np.isfinite(area[0]) else None
            for method, area in zip(methods, areas, strict=True)
        },
        calibration=calibration(scored),
    )


def verdict(scores: ForecastScores) -> str:
    sentences: list[str] = []
    for name, gap in scores.rmsle_minus_baseline.items():
        ours, theirs = scores.rmsle["forecast"].value, scores.rmsle[name].value
        doubt = ", though the gap could be chance" if gap.holds_zero else ""
        figures = f"(RMSLE {ours:.3f} against {theirs:.3f}){doubt}."
        if gap.value > 0:
            sentences.insert(0, f"A baseline wins: the forecast lost to {BASELINES[name]} {figures}")
        else:
            sentences.append(
                f"The forecast {'beat' if gap.value else 'tied with'} {BASELINES[name]} {figures}"
            )
    return " ".join(sentences)


def _trial(by_cutoff: Mapping[str, pd.DataFrame], horizon_days: int, seed: int) -> BacktestScores | None:
    if not by_cutoff:
        return None
    fits = {cutoff: fit.assign(fit=np.int8(at)) for at, (cutoff, fit) in enumerate(by_cutoff.items())}
    # Methods are compared on the same rows, so cutoffs too early for LightGBM count only if all are.
    fits = {cutoff: fit for cutoff, fit in fits.items() if fit["lightgbm"].notna().all()} or fits
    scored = pd.concat((fit[[*SCORED_COLUMNS, "fit"]] for fit in fits.values()), ignore_index=True)
    scores = summarise(scored, seed)
    groups = ((name, scored[scored["group"] == name]) for name in GROUPS)
    return BacktestScores(
        **dict(scores),
        verdict=verdict(scores),
        baseline_wins=[name for name, gap in scores.rmsle_minus_baseline.items() if gap.value > 0],
        cutoffs=list(fits),
        groups={name: summarise(rows, seed) for name, rows in groups if len(rows)},
        by_cutoff={cutoff: summarise(fit, seed) if len(fits) > 1 else scores for cutoff, fit in fits.items()},
        lists={cutoff: score_lists(fit, horizon_days) for cutoff, fit in fits.items()},
    )


def metrics(
    forecast: Mapping[str, pd.DataFrame],
    backtests: Mapping[str, pd.DataFrame],
    seed: int,
    *,
    simulated: bool,
    method: str,
    horizon_days: int,
) -> ForecastMetrics:
    """The tables are by cutoff, and hold SCORED_COLUMNS and LIST_COLUMNS."""
    return ForecastMetrics(
        simulated=simulated,
        method=method,
        horizon_days=horizon_days,
        forecast=_trial(forecast, horizon_days, seed),
        backtest=_trial(backtests, horizon_days, seed),
    )
