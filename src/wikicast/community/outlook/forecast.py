"""The outlook: the next twelve calendar months of a whole community, newcomers and returners included."""

from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from wikicast.community.outlook.coefficients import Coefficients, shipped
from wikicast.community.outlook.features import outlook_features
from wikicast.community.outlook.regression import (
    Band,
    Regression,
    predict_quantiles,
    probability_above,
    to_counts,
)
from wikicast.community.outlook.series import MONTHS, OriginSeries, lagged, months_ahead, read_series
from wikicast.community.periods import ACTIVE_EDITS, MEASURES, month_names
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.spreadsheet import write_csv

BACKTESTS = 3
_MIN_PROBABILITY = 0.01
_MOSTLY_ZERO = 0.75  # a share of the last twelve months


@dataclass(frozen=True)
class YearAhead:
    """One measure's monthly mean in the next twelve months, beside that of the last twelve whole months."""

    last: float | None  # None, like `p_growth`, until a whole month has passed
    value: float
    low: float
    high: float
    p_growth: float | None
    is_mostly_zero: bool = field(default=False, kw_only=True)  # then `p_growth` is None


@dataclass(frozen=True)
class OutlookBacktest(YearAhead):
    """One measure's outlook as it would have been at an earlier cutoff, beside what happened."""

    cutoff: str
    measure: str
    actual: float
    months_in_band: int
    months_scored: int = MONTHS  # without the first month, if most of it lay before the cutoff
    # The mean of |log1p(forecast) - log1p(actual)| over those months, and the same for the constant `last`.
    error: float | None = None
    naive_error: float | None = None


@dataclass(frozen=True)
class Outlook:
    """The content of outlook.csv and outlook.json."""

    cutoff: str
    history_months: int  # the whole ones: after that of the first edit, and before that of the cutoff
    table: pd.DataFrame  # the rows of outlook.csv
    year: dict[str, YearAhead]  # by measure
    backtests: list[OutlookBacktest]
    active_edits: int = ACTIVE_EDITS

    def save(self, table: StrPath, summary: StrPath) -> None:
        """Write the table as CSV, and the rest as JSON."""
        write_csv(table, [self.table])
        content = {
            "cutoff": self.cutoff,
            "history_months": self.history_months,
            "active_edits": self.active_edits,
            **{measure: asdict(year) for measure, year in self.year.items()},
            "backtests": [asdict(backtest) for backtest in self.backtests],
        }
        write_json(summary, content)

    @classmethod
    def load(cls, table: StrPath, summary: StrPath) -> Self:
        """Read the two files that `save` wrote."""
        content = read_json(summary)
        return cls(
            cutoff=content["cutoff"],
            history_months=content["history_months"],
            table=pd.read_csv(table),
            year={measure: YearAhead(**content[measure]) for measure in MEASURES},
            backtests=[OutlookBacktest(**backtest) for backtest in content["backtests"]],
            active_edits=content["active_edits"],
        )


@dataclass(frozen=True)
class RollingForecasts:
    """The outlook at every origin of a history. The first axis is the origins, and the last the MEASURES."""

    months: Band  # (origins, MONTHS, MEASURES)
    year: Band  # the totals of those months
    last: np.ndarray  # the monthly mean of the last twelve whole months
    p_growth: np.ndarray
    is_mostly_zero: np.ndarray

    def year_ahead(self, origin: int, measure: int) -> YearAhead:
        """Summarise one measure at one origin, each given by its position."""
        low, value, high = (round(float(total[origin, measure]) / MONTHS, 2) for total in self.year)
        last = round(float(self.last[origin, measure]), 2)
        if np.isnan(last):
            return YearAhead(None, value, low, high, None)
        if self.is_mostly_zero[origin, measure]:
            return YearAhead(last, value, low, high, None, is_mostly_zero=True)
        return YearAhead(last, value, low, high, round(float(self.p_growth[origin, measure]), 2))


def _by_measure(band: Band) -> Band:
    """Reshape the features' rows to (origins, months, MEASURES)."""
    return Band(*(end.reshape(len(MEASURES), -1, end.shape[1]).transpose(1, 2, 0) for end in band))


def rolling_forecasts(
    series: OriginSeries, coefficients: Coefficients | None, active_edits: int = ACTIVE_EDITS
) -> RollingForecasts:
    """Forecast from every origin. Without coefficients, the level is extended, with bands from its errors."""
    features = outlook_features(series)

    def predict(regression: Regression) -> np.ndarray:
        if coefficients is None:
            return regression.offset
        return regression.predict(np.asarray(coefficients[regression.name]), features.measure)

    months, year = map(_by_measure, predict_quantiles(features, predict))
    year = Band(*(end[:, 0] for end in year))
    # The month of the first edit is not a whole one, and would pass for growth.
    past = lagged(series.previous_month, MONTHS + 1)
    last_year, is_whole = past[:, :, 1:], np.isfinite(past[:, :, :-1])
    whole_months = is_whole.sum(axis=2)
    last_total = last_year.sum(axis=2, where=is_whole) * MONTHS / np.where(whole_months, whole_months, np.nan)
    known = series.month_to_date
    return RollingForecasts(
        months=to_counts(months, known[:, None] * (np.arange(MONTHS) == 0)[:, None], active_edits),
        year=to_counts(year, known, active_edits),
        last=last_total / MONTHS,
        p_growth=probability_above(year, last_total - known).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY),
        is_mostly_zero=(last_year == 0).sum(axis=2, where=is_whole) >= _MOSTLY_ZERO * whole_months,
    )


def _backtests(series: OriginSeries, forecasts: RollingForecasts) -> list[OutlookBacktest]:
    """Score earlier origins, newest first. They are a year apart, so that no two share a month."""
    outcomes = series.outcomes()
    scored = slice(int(series.elapsed[-1] > 0.5), MONTHS)

    def backtest(origin: int, measure: int) -> OutlookBacktest:
        year, actual = forecasts.year_ahead(origin, measure), outcomes[origin, scored, measure]
        low, value, high = (end[origin, scored, measure] for end in forecasts.months)

        def error(forecast: np.ndarray | float) -> float:
            return round(float(np.abs(np.log1p(forecast) - np.log1p(actual)).mean()), 4)

        return OutlookBacktest(
            **asdict(year),
            cutoff=iso(int(series.origin[origin])),
            measure=MEASURES[measure],
            actual=round(float(outcomes[origin, :, measure].mean()), 2),
            months_in_band=int(((low <= actual) & (actual <= high)).sum()),
            months_scored=len(actual),
            error=error(value),
            naive_error=None if year.last is None else error(year.last),
        )

    origins = range(len(outcomes) - 1 - MONTHS, 0, -MONTHS)[:BACKTESTS]
    return [backtest(origin, measure) for origin in origins for measure in range(len(MEASURES))]


def forecast_outlook(timeline: AnyTimeline, active_edits: int = ACTIVE_EDITS) -> Outlook:
    """Forecast the twelve months from the one that holds the timeline's cutoff."""
    series = read_series(timeline, timeline.cutoff, active_edits)
    forecasts = rolling_forecasts(series, shipped().choose(timeline), active_edits)
    table = pd.DataFrame(
        {
            "month": month_names(months_ahead(series)[-1]).repeat(len(MEASURES)),
            "measure": MEASURES * MONTHS,
            **{end: getattr(forecasts.months, end)[-1].ravel() for end in ("value", "low", "high")},
        }
    )
    return Outlook(
        cutoff=iso(timeline.cutoff),
        history_months=int(np.isfinite(series.previous_month[:, 0]).sum().clip(min=1)) - 1,
        table=table,
        year={measure: forecasts.year_ahead(-1, at) for at, measure in enumerate(MEASURES)},
        backtests=_backtests(series, forecasts),
        active_edits=active_edits,
    )
