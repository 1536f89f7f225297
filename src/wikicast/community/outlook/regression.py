"""The outlook's linear quantile regressions. Each works on log1p of a count, and builds on those before it:

    whole months -> the rest of the month under way -> the months' bands -> the year's total -> its band

Training and forecasting both run `predict_quantiles`, and differ only in where the coefficients come from.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from wikicast.community.outlook.features import OutlookFeatures
from wikicast.community.outlook.series import MONTHS
from wikicast.stats.links import sigmoid

COVERAGE = 0.8
_PAST_ERROR_MONTHS = 24
_TYPICAL_ERROR = 0.5
_PEAK_WIDENING = 1.5


@dataclass(frozen=True)
class Regression:
    """One regression's features. It predicts (rows, months), where months is MONTHS or 1.

    The prediction is `offset` plus a linear function of `by_origin`, of `by_origin` times `lead`, and of
    `by_month`. With coefficients of zero, the offset alone is a reasonable forecast.
    """

    target: Literal["whole", "rest", "months", "year"]
    offset: np.ndarray  # (rows, months)
    by_origin: np.ndarray  # (rows, columns)
    lead: np.ndarray | None = None  # (rows, months), given together with `by_month`
    by_month: np.ndarray | None = None  # (rows, months, columns)
    side: int = (
        0  # -1 or 1 for an end of a band: the prediction is then the log of its distance from `median`
    )
    median: np.ndarray | float = 0

    @property
    def name(self) -> str:
        """The key of its coefficients."""
        return self.target + {-1: "_low", 0: "", 1: "_high"}[self.side]

    def design_matrix(self, rows: np.ndarray, months: np.ndarray) -> np.ndarray:
        """Build the features of some pairs of a row and a month."""
        by_origin = self.by_origin[rows]
        if self.lead is None or self.by_month is None:
            return by_origin
        return np.c_[by_origin, by_origin * self.lead[rows, months, None], self.by_month[rows, months]]

    def predict(self, coefficients: np.ndarray, measure: np.ndarray) -> np.ndarray:
        """Apply coefficients of shape (MEASURES, columns) to all rows, given each row's measure."""
        width = self.by_origin.shape[1]
        of_origin, of_lead, of_month = np.split(coefficients[measure], [width, 2 * width], axis=1)
        prediction = self.offset + (self.by_origin * of_origin).sum(axis=1, keepdims=True)
        if self.lead is None or self.by_month is None:
            return prediction
        slope = (self.by_origin * of_lead).sum(axis=1, keepdims=True)
        return prediction + slope * self.lead + np.einsum("rmc,rc->rm", self.by_month, of_month)


class Band(NamedTuple):
    """A median with its 80% prediction interval."""

    low: np.ndarray
    value: np.ndarray
    high: np.ndarray


class LogQuantiles(NamedTuple):
    """Quantiles of log1p of the counts that are still to come. The ends are those of jittered counts."""

    months: Band  # (rows, MONTHS)
    year: Band  # (rows, 1)


Predict = Callable[[Regression], np.ndarray]


def _stacked(*columns: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _count(logs: np.ndarray) -> np.ndarray:
    return np.expm1(logs.clip(min=0))


def _rest_of_month(features: OutlookFeatures, whole: np.ndarray) -> Regression:
    """Scale the whole month to the time left, with a correction that vanishes at both ends of the month."""
    elapsed = features.elapsed
    rest = np.log1p(_count(whole) * (1 - elapsed))
    surprise = np.log1p(features.month_to_date) - np.log1p(_count(whole) * elapsed)
    columns = _stacked(1, elapsed, surprise, features.momentum[:, 0], np.exp(-rest))
    scale = 3 * np.sqrt(elapsed) * -np.expm1(-rest)
    return Regression("rest", rest[:, None], columns * scale[:, None])


def _past_error(features: OutlookFeatures, whole: np.ndarray) -> np.ndarray:
    """Find the mean absolute error of the community's own earlier forecasts, in the last 24 months."""
    rows, ahead = np.arange(len(whole)), np.arange(MONTHS)
    forecasts_of_last_month = whole[(rows[:, None] - 1 - ahead).clip(min=0), ahead]
    errors = np.abs(np.log1p(features.previous_month)[:, None] - forecasts_of_last_month)
    errors = np.where(ahead < features.position[:, None], errors, 0)
    running = np.cumsum(np.c_[errors.sum(axis=1), features.position.clip(max=MONTHS)], axis=0)
    total, count = (running - running[rows - features.position.clip(max=_PAST_ERROR_MONTHS)]).T
    return (total + 3 * _TYPICAL_ERROR) / (count + 3)


def _band(width: Regression, predict: Predict) -> Band:
    low, high = (width.median + side * np.exp(predict(replace(width, side=side))) for side in (-1, 1))
    return Band(low, np.asarray(width.median), high)


def _uncertainty_features(features: OutlookFeatures) -> np.ndarray:
    # A band's width grows exponentially with its features, so they are clipped to the range seen in training.
    turn, trend = features.momentum[:, 1:3].clip(-0.5, 0.5).T
    # A series of zeros looks steady, but no count is steadier than Poisson noise allows.
    least = 0.5 * np.exp(-features.baseline.min(axis=1) / 2)
    step, volatility = np.log(np.clip([features.step, features.volatility], least, 2) + 0.03) + 1
    return np.c_[_stacked(1, step, volatility, turn, trend, np.abs(trend), features.size), features.youth]


def _months_width(
    features: OutlookFeatures, lead: np.ndarray, whole: np.ndarray, median: np.ndarray
) -> Regression:
    log_error = np.log(_past_error(features, whole).clip(max=1.2) + 0.03)[:, None]
    # Too few peaks recur to learn their band, so it is that of an ordinary month, widened by a fixed factor.
    widening = np.log(_PEAK_WIDENING) * features.recurring_peak.clip(max=1)
    ordinary = (median - features.recurring_peak).clip(min=0)
    smallness = [np.exp(-ordinary / scale) for scale in (0.3, 1, 3)]
    time_left = np.log(1.02 - features.elapsed[:, None]) * (np.arange(MONTHS) == 0)
    by_month = _stacked(
        *smallness, lead**2, lead * np.exp(-ordinary), time_left, features.isolated_peak.clip(max=2)
    )
    return Regression(
        "months",
        offset=log_error + 0.5 + widening,
        by_origin=np.c_[_uncertainty_features(features), log_error + 1],
        lead=lead,
        by_month=by_month,
        median=median,
    )


def _year(features: OutlookFeatures, months: Band, predict: Predict) -> Band:
    """Forecast the total. It holds bursts that no median does, and the monthly errors partly cancel."""
    summed = np.log1p(_count(months.value).sum(axis=1, keepdims=True))
    width = (months.high - months.low).mean(axis=1, keepdims=True)
    columns = np.c_[_uncertainty_features(features), np.log(width), np.exp(-summed / [1, 3])]
    median = predict(Regression("year", summed, columns * width)).clip(min=0) * features.is_alive[:, None]
    return _band(Regression("year", np.log(width / 2.5), columns, median=median), predict)


def predict_quantiles(features: OutlookFeatures, predict: Predict) -> LogQuantiles:
    """Run the regressions in order. `predict` returns a regression's predictions, and may first fit it."""
    months_ahead = (np.arange(MONTHS) - features.elapsed[:, None]).clip(min=0)
    lead = np.log1p(months_ahead) / np.log(MONTHS) - 2 / 3  # with a mean near 0
    whole = predict(Regression("whole", features.baseline, features.by_origin, lead, features.by_month))
    # Every training history ends with an edit, so the regression has only seen silences that ended.
    whole = whole.clip(min=0) * features.is_alive[:, None]
    median = np.c_[predict(_rest_of_month(features, whole[:, 0])).clip(min=0), whole[:, 1:]]
    months = _band(_months_width(features, lead, whole, median), predict)
    return LogQuantiles(months, _year(features, months, predict))


def to_counts(band: Band, known: np.ndarray, active_edits: int) -> Band:
    """Turn quantiles, whose last axis is the MEASURES, into whole counts that agree with each other.

    Rounding the ends inwards undoes the jitter, so that a band of small counts is not wider than promised.
    """
    value = np.round(_count(band.value))
    low, high = np.minimum(np.ceil(_count(band.low)), value), np.maximum(np.floor(_count(band.high)), value)
    editors, active, newcomers, edits = np.moveaxis(np.array([low, value, high]) + known, -1, 0)
    newcomers, edits = np.minimum(newcomers, editors), np.maximum(edits, editors)
    if active_edits == 1:
        active = editors
    else:
        most_active = np.minimum(editors, (edits - editors) // (active_edits - 1))
        # The cap need not rise from the low end to the high end, but the band must.
        active = np.maximum.accumulate(np.maximum(np.minimum(active, most_active), known[..., 1]))
    return Band(*np.stack([editors, active, newcomers, edits], axis=-1).astype(np.int64))


def probability_above(band: Band, count: np.ndarray) -> np.ndarray:
    """Estimate the probability of more than `count`, by a logistic curve through each end of the band."""
    distance = band.value - np.log1p((np.floor(count) + 0.5).clip(min=-0.999))
    half_width = np.where(distance > 0, band.value - band.low, band.high - band.value)
    return sigmoid(distance / half_width * np.log((1 + COVERAGE) / (1 - COVERAGE)))
