"""The next twelve calendar months of a whole community, newcomers and returners included."""

from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from wikicast.community.outlook.coefficients import Coefficients, shipped
from wikicast.community.outlook.features import MONTHS, Signals, measure_inputs, read_signals
from wikicast.community.outlook.regression import Band, Regression, chance_above, project, whole_numbers
from wikicast.community.periods import ACTIVE_EDITS, MEASURES, month_names, month_of
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.spreadsheet import write_csv

BACKTESTS = 3
_LEAST_CHANCE = 0.01


@dataclass(frozen=True)
class YearAhead:
    """The next twelve months against the last twelve whole ones, or as many as there are: monthly means."""

    last: float | None  # None, like the chance, before a whole month has passed
    value: float
    low: float
    high: float
    p_growth: float | None
    is_mostly_zero: bool = field(default=False, kw_only=True)  # then `p_growth` is None


@dataclass(frozen=True)
class OutlookBacktest(YearAhead):
    """The outlook as it would have been at an earlier cutoff, beside what happened."""

    cutoff: str
    measure: str
    actual: float
    months_in_band: int
    # The mean of |log1p(forecast) - log1p(actual)| over the months, and the same for the constant `last`.
    error: float | None = None
    naive_error: float | None = None


@dataclass(frozen=True)
class Outlook:
    cutoff: str
    history_months: int  # the whole ones: after that of the first edit, and before that of the cutoff
    table: pd.DataFrame  # the rows of outlook.csv
    year: dict[str, YearAhead]
    backtests: list[OutlookBacktest]
    active_edits: int = ACTIVE_EDITS

    def save(self, table: StrPath, summary: StrPath) -> None:
        write_csv(table, [self.table])
        content = {measure: asdict(year) for measure, year in self.year.items()}
        about = {
            "cutoff": self.cutoff,
            "history_months": self.history_months,
            "active_edits": self.active_edits,
        }
        write_json(summary, about | content | {"backtests": [asdict(test) for test in self.backtests]})

    @classmethod
    def load(cls, table: StrPath, summary: StrPath) -> Self:
        content = read_json(summary)
        return cls(
            content["cutoff"],
            content["history_months"],
            pd.read_csv(table),
            year={measure: YearAhead(**content[measure]) for measure in MEASURES},
            backtests=[OutlookBacktest(**test) for test in content["backtests"]],
            active_edits=content.get("active_edits", ACTIVE_EDITS),
        )


@dataclass(frozen=True)
class Outlooks:
    """At every origin of some Signals. The first axis is the origins, and the last the MEASURES."""

    months: Band  # x MONTHS
    year: Band  # totals
    last: np.ndarray  # the monthly mean
    p_growth: np.ndarray
    is_mostly_zero: np.ndarray

    def year_ahead(self, origin: int, at: int) -> YearAhead:
        low, value, high = (round(float(total[origin, at]) / MONTHS, 2) for total in self.year)
        if np.isnan(last := float(self.last[origin, at])):
            return YearAhead(None, value, low, high, None)
        if self.is_mostly_zero[origin, at]:
            return YearAhead(round(last, 2), value, low, high, None, is_mostly_zero=True)
        return YearAhead(round(last, 2), value, low, high, round(float(self.p_growth[origin, at]), 2))


def outlooks(signals: Signals, coefficients: Coefficients | None) -> Outlooks:
    projections = []
    for measure, inputs in zip(MEASURES, measure_inputs(signals), strict=True):
        projections.append(project(inputs, partial(_apply, coefficients[measure] if coefficients else None)))
    months, year = (Band(*np.stack(bands, axis=-1)) for bands in zip(*projections, strict=True))
    # The month of the first edit is not a whole one, and would pass for growth.
    past = signals.past(MONTHS + 1)
    is_whole = np.isfinite(past[:, :, :-1])
    whole = is_whole.sum(axis=2)
    last_total = past[:, :, 1:].sum(axis=2, where=is_whole) * MONTHS / np.where(whole, whole, np.nan)
    return Outlooks(
        months=whole_numbers(months, signals.known[:, None] * (np.arange(MONTHS) == 0)[:, None]),
        year=whole_numbers(year, signals.known),
        last=last_total / MONTHS,
        p_growth=chance_above(year, last_total - signals.known).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE),
        is_mostly_zero=(past[:, :, 1:] == 0).sum(axis=2, where=is_whole) >= 0.75 * whole,
    )


def _apply(learnt: dict[str, np.ndarray] | None, regression: Regression) -> np.ndarray:
    coefficients = learnt[regression.name] if learnt else np.zeros(regression.columns.shape[-1])
    return regression.offset + regression.columns @ coefficients


def _backtests(signals: Signals, made: Outlooks) -> list[OutlookBacktest]:
    """A year apart, so that no two share a month. The newest comes first."""
    outcomes = signals.outcomes()
    in_band = ((made.months.low <= outcomes) & (outcomes <= made.months.high)).sum(axis=1)
    errors, naive_errors = (
        np.abs(np.log1p(forecast) - np.log1p(outcomes)).mean(axis=1).round(4)
        for forecast in (made.months.value, made.last[:, None])
    )
    return [
        OutlookBacktest(
            **asdict(made.year_ahead(origin, at)),
            cutoff=iso(int(signals.origin[origin])),
            measure=measure,
            actual=round(float(outcomes[origin, :, at].mean()), 2),
            months_in_band=int(in_band[origin, at]),
            error=float(errors[origin, at]),
            naive_error=None if np.isnan(naive_errors[origin, at]) else float(naive_errors[origin, at]),
        )
        for origin in range(len(outcomes) - 1 - MONTHS, 0, -MONTHS)[:BACKTESTS]
        for at, measure in enumerate(MEASURES)
    ]


def forecast_outlook(timeline: AnyTimeline, active_edits: int = ACTIVE_EDITS) -> Outlook:
    signals = read_signals(timeline, timeline.cutoff)
    made, month = outlooks(signals, shipped().choose(timeline)), month_of(timeline.cutoff)
    table = pd.DataFrame(
        {
            "month": month_names(month + np.arange(MONTHS)).repeat(len(MEASURES)),
            "measure": MEASURES * MONTHS,
            **{end: getattr(made.months, end)[-1].ravel() for end in ("value", "low", "high")},
        }
    )
    return Outlook(
        cutoff=iso(timeline.cutoff),
        history_months=int(np.isfinite(signals.previous[:, 0]).sum().clip(min=1)) - 1,
        table=table,
        year={measure: made.year_ahead(-1, at) for at, measure in enumerate(MEASURES)},
        backtests=_backtests(signals, made),
    )
