"""metrics.json: how the forecasts did beside their baselines, with intervals from resampling editors."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from wikicast.forecast.evaluate.groups import GROUPS
from wikicast.stats.bootstrap import resample

RESAMPLES = 400
LIKELY_ACTIVE = 0.5
BASELINES = {"persistence": "repeating the last period", "lightgbm": "a tuned LightGBM"}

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


def deciles(chance: np.ndarray, active: np.ndarray) -> list[dict[str, float]]:
    parts = np.array_split(np.argsort(chance, kind="stable"), min(10, len(chance)))
    return [
        {
            "editors": len(rows),
            "expected": chance[rows].mean().round(4),
            "actual": active[rows].mean().round(4),
        }
        for rows in parts
    ]


def calibration(scored: pd.DataFrame) -> dict[str, Any]:
    parts = deciles(scored["p_active"].to_numpy(), scored["actual"].to_numpy() > 0)
    likely = scored[scored["p_active"] > LIKELY_ACTIVE]
    covered = likely["actual"].between(likely["edits_low"], likely["edits_high"])
    return {
        "error": round(float(np.mean([abs(part["expected"] - part["actual"]) for part in parts])), 4),
        "deciles": parts,
        "interval_coverage": round(covered.mean(), 4) if len(likely) else None,
        "interval_editors": len(likely),
        "expected_edits": round(scored["mean_edits"].sum()),
        "actual_edits": int(scored["actual"].sum()),
    }


def _estimate(values: np.ndarray) -> dict[str, float] | None:
    """`values` holds the statistic and then its resamples; None where it is undefined."""
    if not np.isfinite(values[0]):
        return None
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
    return {"value": round(float(values[0]), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def summarise(scored: pd.DataFrame, seed: int) -> dict[str, Any]:
    """An editor is resampled with all their rows, since their errors at different cutoffs go together."""
    column = {name: scored[name].to_numpy() for name in scored}
    baselines = [name for name in BASELINES if scored[name].notna().all()]
    actual, editor = column["actual"], np.unique(column["editor"], return_inverse=True)[1]
    statistics = [rmsle(column[name], actual) for name in ("edits", *baselines)]
    statistics += [auc(column[name], actual > 0) for name in ("p_active", *baselines)]

    def measure(draws: np.ndarray) -> list[float]:
        by_row = draws[editor]
        return [statistic(by_row) for statistic in statistics]

    with np.errstate(invalid="ignore", divide="ignore"):
        editors = editor.max() + 1
        values = np.column_stack(
            [measure(np.ones(editors, int)), resample(measure, editors, RESAMPLES, seed)]
        )
        errors, areas = np.split(values, 2)
        methods = ["forecast", *baselines]
        return {
            "forecasts": len(scored),
            "rmsle": dict(zip(methods, map(_estimate, errors), strict=True)),
            "rmsle_minus_baseline": dict(zip(baselines, map(_estimate, errors[0] - errors[1:]), strict=True)),
            "auc": dict(zip(methods, map(_estimate, areas), strict=True)),
            "calibration": calibration(scored),
        }


def verdict(summary: dict[str, Any]) -> str:
    sentences: list[str] = []
    for name, gap in summary["rmsle_minus_baseline"].items():
        ours, theirs = (summary["rmsle"][method]["value"] for method in ("forecast", name))
        doubt = ", though the gap could be chance" if gap["low"] <= 0 <= gap["high"] else ""
        figures = f"(RMSLE {ours:.3f} against {theirs:.3f}){doubt}."
        if gap["value"] > 0:
            sentences.insert(0, f"A baseline wins: the forecast lost to {BASELINES[name]} {figures}")
        else:
            sentences.append(
                f"The forecast {'beat' if gap['value'] else 'tied with'} {BASELINES[name]} {figures}"
            )
    return " ".join(sentences)


def _section(scored: pd.DataFrame, seed: int) -> dict[str, Any] | None:
    if scored.empty:
        return None
    fits = [fit for _, fit in scored.groupby("cutoff", sort=False)]
    # Methods are compared on the same rows, so cutoffs too early for LightGBM count only if all are.
    fits = [fit for fit in fits if fit["lightgbm"].notna().all()] or fits
    scored = pd.concat(fits, ignore_index=True)
    summary = summarise(scored, seed)
    groups = {name: scored[scored["group"] == name] for name in GROUPS}
    return {
        "verdict": verdict(summary),
        "baseline_wins": [name for name, gap in summary["rmsle_minus_baseline"].items() if gap["value"] > 0],
        "cutoffs": [fit["cutoff"].iloc[0] for fit in fits],
        **summary,
        "groups": {name: summarise(rows, seed) for name, rows in groups.items() if len(rows)},
        "by_cutoff": {fit["cutoff"].iloc[0]: summarise(fit, seed) for fit in fits} if len(fits) > 1 else {},
    }


def metrics(forecast: pd.DataFrame, backtests: pd.DataFrame, seed: int, **about: Any) -> dict[str, Any]:
    """`forecast` is None until its horizon has passed, and `backtest` if the history is too short for one."""
    return about | {"forecast": _section(forecast, seed), "backtest": _section(backtests, seed)}
