"""Metrics of the forecasts and their baselines, with intervals from a bootstrap over editors."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from wikicast.forecast.contact_lists.lists import ListScore, score_lists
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
_COUNT_COLUMNS = ["editor", "actual", "persistence", "edits_low", "edits_high"]
SCORED_COLUMNS = ["group", "lightgbm", "edits", "p_active", "mean_edits", *_COUNT_COLUMNS]

Statistic = Callable[[np.ndarray], float]  # takes how often each row is in a bootstrap sample


def rmsle(edits: np.ndarray, actual: np.ndarray) -> Statistic:
    """Make a function that gives the root mean squared log error of a bootstrap sample."""
    squares = (np.log1p(edits) - np.log1p(actual)) ** 2
    return lambda counts: np.sqrt(np.sum(counts * squares) / counts.sum())


def auc(score: np.ndarray, active: np.ndarray) -> Statistic:
    """Make a function that gives the area under the ROC curve of a bootstrap sample. Ties count half."""
    stayed, left = (
        rows[np.argsort(score[rows])] for rows in (np.flatnonzero(active), np.flatnonzero(~active))
    )
    # For each row that stayed, how many of those that left have a lower score, and how many no higher.
    below, up_to = (np.searchsorted(score[left], score[stayed], side) for side in ("left", "right"))

    def statistic(counts: np.ndarray) -> float:
        so_far, weights = np.zeros(len(left) + 1, np.int64), counts.take(stayed)
        np.cumsum(counts.take(left), out=so_far[1:])
        return (weights @ (so_far.take(below) + so_far.take(up_to))) / (2 * weights.sum() * so_far[-1])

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
    likely = table.loc[table["p_active"] > LIKELY_ACTIVE, ["actual", "edits_low", "edits_high"]]
    covered = likely["actual"].between(likely["edits_low"], likely["edits_high"])
    misses = np.bincount(table["fit"], table["mean_edits"] - table["actual"])
    return CalibrationScores(
        error=calibration_error(parts),
        deciles=parts,
        interval_coverage=covered.mean() if len(likely) else None,
        interval_editors=len(likely),
        expected_edits=round(table["mean_edits"].sum()),
        actual_edits=table["actual"].sum(),
        missed_edits=round(np.abs(misses).sum()),
        expected_active=round(table["p_active"].sum()),
        actual_active=(table["actual"] > 0).sum(),
    )


def _estimate(values: np.ndarray) -> Estimate:
    """Make a percentile interval. `values` holds the statistic and then its resamples."""
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
    return Estimate(value=values[0], low=low, high=high)


def _statistics(table: pd.DataFrame, baselines: list[str]) -> Iterator[Statistic]:
    """Yield the RMSLE of the forecast and of each baseline, and then their AUCs."""
    actual = table["actual"].to_numpy()
    yield from (rmsle(table[name].to_numpy(), actual) for name in ("edits", *baselines))
    yield from (auc(table[name].to_numpy(), actual > 0) for name in ("p_active", *baselines))


def _bootstrap(table: pd.DataFrame, baselines: list[str], seed: int) -> np.ndarray:
    """Return statistics x (the estimate, then its resamples), from a cluster bootstrap over editors.

    An editor's errors at different cutoffs are correlated, so all their rows are drawn together. Of very many
    editors a random subset is resampled, and its spread is scaled down by the root of its share.
    """
    editors, once_each = np.flatnonzero(np.bincount(table["editor"])), np.ones(len(table), np.int8)
    values = np.array([[statistic(once_each)] for statistic in _statistics(table, baselines)])
    if len(editors) > MAX_RESAMPLED_EDITORS:
        subset = np.random.default_rng(seed).choice(editors, MAX_RESAMPLED_EDITORS, replace=False)
        part = _bootstrap(table[np.isin(table["editor"], subset)], baselines, seed)
        return np.hstack([values, values + (part[:, 1:] - part[:, :1]) * np.sqrt(len(subset) / len(editors))])
    editor_of_row, statistics = np.searchsorted(editors, table["editor"]), list(_statistics(table, baselines))

    def measure(counts: np.ndarray) -> list[float]:
        by_row = counts.take(editor_of_row)
        return [statistic(by_row) for statistic in statistics]

    return np.hstack([values, resample(measure, len(editors), RESAMPLES, seed)])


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


class ScoredCutoff(NamedTuple):
    """One cutoff's own scores, and the few columns of its table that are scored with the other cutoffs'."""

    table: pd.DataFrame  # SCORED_COLUMNS
    total: TotalScore
    lists: list[ListScore]


def score_cutoff(people: pd.DataFrame, horizon_days: int) -> ScoredCutoff:
    """Score the total and the contact lists of a table with SCORED_COLUMNS and LIST_COLUMNS."""
    narrowed = people[SCORED_COLUMNS].astype(dict.fromkeys(_COUNT_COLUMNS, np.uint32))
    # Each column gets memory of its own, which `_pooled` frees. Arrow would keep what it had read them into.
    table = pd.DataFrame({name: column.copy() for name, column in narrowed.items()}, copy=False)
    total = TotalScore(**dict(forecast_total(people["mean_edits"])), actual=people["actual"].sum())
    return ScoredCutoff(table, total, score_lists(people, horizon_days))


def _pooled(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Move the tables' columns into one table, one at a time, and number each row's table in `fit`."""
    fit = np.repeat(np.arange(len(tables), dtype=np.int8), list(map(len, tables)))
    columns = {
        name: pd.concat([table.pop(name) for table in tables], ignore_index=True) for name in SCORED_COLUMNS
    }
    return pd.DataFrame(columns | {"fit": fit}, copy=False)


def score_cutoffs(by_cutoff: Mapping[str, ScoredCutoff], seed: int) -> BacktestScores | None:
    """Score the cutoffs together, by group, and each alone, or return None for no cutoff.

    Their tables are emptied, so that no row is held twice.
    """
    if not by_cutoff:
        return None
    # Methods are compared on the same rows, so cutoffs too early for LightGBM count only if all are.
    fits = {
        cutoff: fit for cutoff, fit in by_cutoff.items() if fit.table["lightgbm"].notna().all()
    } or by_cutoff
    table = _pooled([fit.table for fit in fits.values()])
    ends = np.cumsum([len(fit.table) for fit in fits.values()])
    scores = score_table(table, seed)
    groups = {name: table["group"] == name for name in GROUPS}
    return BacktestScores(
        **dict(scores),
        verdict=verdict(scores),
        baseline_wins=[name for name, gap in scores.rmsle_minus_baseline.items() if gap.value > 0],
        cutoffs=list(fits),
        groups={name: score_table(table[rows], seed) for name, rows in groups.items() if rows.any()},
        by_cutoff={
            cutoff: score_table(table[end - len(fit.table) : end], seed) if len(fits) > 1 else scores
            for (cutoff, fit), end in zip(fits.items(), ends, strict=True)
        },
        totals={cutoff: fit.total for cutoff, fit in fits.items()},
        lists={cutoff: fit.lists for cutoff, fit in fits.items()},
    )
