"""The outlook's quantile regressions. Each works on log1p of one measure, and builds on those before it:

    whole months -> the rest of a split month -> the months' bands -> the year's total -> its band

Learning and forecasting both run `project`, and differ only in where the coefficients come from.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from wikicast.community.outlook.features import MONTHS, Inputs
from wikicast.community.periods import ACTIVE_EDITS
from wikicast.stats.links import sigmoid

BAND = 0.8
_TRACK_MONTHS = 24
_TYPICAL_MISS = 0.5


class Regression(NamedTuple):
    """Gives offset + columns . coefficients. With no coefficients, the offset alone is a fair forecast."""

    of: Literal["whole", "rest", "months", "year"]
    offset: np.ndarray
    columns: np.ndarray
    side: int = 0  # -1 or 1 for an end of a band: the result is then the log of its distance from `median`
    median: np.ndarray | float = 0

    @property
    def name(self) -> str:
        return self.of + {-1: "_low", 0: "", 1: "_high"}[self.side]


class Band(NamedTuple):
    low: np.ndarray
    value: np.ndarray
    high: np.ndarray


class Projection(NamedTuple):
    """Quantiles of log1p of what is still to come, for counts blurred by up to a half either way."""

    months: Band  # origins x MONTHS
    year: Band  # origins


Solve = Callable[[Regression], np.ndarray]


def _stacked(*columns: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _count(logs: np.ndarray) -> np.ndarray:
    return np.expm1(logs.clip(min=0))


def _whole_months(inputs: Inputs, lead: np.ndarray) -> Regression:
    state = inputs.state[:, None].repeat(MONTHS, axis=1)
    columns = np.concatenate([state, state * lead[:, :, None], inputs.season], axis=2)
    return Regression("whole", inputs.level[:, None], columns)


def _rest_of_month(inputs: Inputs, whole: np.ndarray) -> Regression:
    """In proportion to the time left, with a correction that vanishes at both ends of the month."""
    elapsed = inputs.elapsed
    rest = np.log1p(_count(whole) * (1 - elapsed))
    surprise = np.log1p(inputs.known) - np.log1p(_count(whole) * elapsed)
    columns = _stacked(1, elapsed, surprise, inputs.moves[:, 0], np.exp(-rest))
    return Regression("rest", rest, columns * (3 * np.sqrt(elapsed) * -np.expm1(-rest))[:, None])


def _track_record(inputs: Inputs, whole: np.ndarray) -> np.ndarray:
    """The mean miss of the community's own earlier outlooks, over the months that ended lately."""
    rows, ahead = np.arange(len(whole)), np.arange(MONTHS)
    made = whole[(rows[:, None] - 1 - ahead).clip(min=0), ahead]
    misses = np.where(ahead < inputs.position[:, None], np.abs(np.log1p(inputs.previous)[:, None] - made), 0)
    summed = np.cumsum(np.c_[misses.sum(axis=1), inputs.position.clip(max=MONTHS)], axis=0)
    missed, count = (summed - summed[rows - inputs.position.clip(max=_TRACK_MONTHS)]).T
    return (missed + 3 * _TYPICAL_MISS) / (count + 3)


def _band(median: Regression, solve: Solve) -> Band:
    low, high = (median.median + side * np.exp(solve(median._replace(side=side))) for side in (-1, 1))
    return Band(low, np.asarray(median.median), high)


def _months_band(inputs: Inputs, lead: np.ndarray, whole: np.ndarray, median: np.ndarray) -> Regression:
    # Few histories lie beyond these limits, and a width grows exponentially with its columns.
    miss = np.log(_track_record(inputs, whole).clip(max=1.2) + 0.03)
    turn, trend = inputs.moves[:, 1:].clip(-0.5, 0.5).T
    doubts = _stacked(1, miss + 1, np.log(inputs.unrest + 0.03) + 1, turn, trend, np.abs(trend))
    doubts = np.c_[doubts, inputs.youth][:, None].repeat(MONTHS, axis=1)
    smallness = [np.exp(-median / scale) for scale in (0.3, 1, 3)]
    time_left = np.log(1.02 - inputs.elapsed[:, None]) * (np.arange(MONTHS) == 0)
    by_month = _stacked(*smallness, lead**2, lead * np.exp(-median), time_left)
    columns = np.dstack([by_month, doubts, doubts * lead[:, :, None]])
    return Regression("months", miss[:, None] + 0.5, columns, median=median)


def _year(inputs: Inputs, months: Band, solve: Solve) -> Band:
    """A total holds its bursts, so its median is not the months' sum; and their errors partly cancel."""
    summed = np.log1p(_count(months.value).sum(axis=1))
    width = (months.high - months.low).mean(axis=1)
    smallness = [np.exp(-summed / scale) for scale in (1, 3)]
    trend = inputs.moves[:, 2].clip(-0.5, 0.5)
    columns = np.c_[_stacked(1, np.log(width), *smallness, np.abs(trend)), inputs.youth]
    median = solve(Regression("year", summed, columns * width[:, None])).clip(min=0) * inputs.is_alive
    return _band(Regression("year", np.log(width / 2.5), columns, median=median), solve)


def project(inputs: Inputs, solve: Solve) -> Projection:
    # The log of the months ahead, with a mean near 0.
    lead = np.log1p((np.arange(MONTHS) - inputs.elapsed[:, None]).clip(min=0)) / np.log(MONTHS) - 2 / 3
    # Every history that was learnt from ends with an edit, so its silences all end. Not so in life.
    whole = solve(_whole_months(inputs, lead)).clip(min=0) * inputs.is_alive[:, None]
    median = np.c_[solve(_rest_of_month(inputs, whole[:, 0])).clip(min=0), whole[:, 1:]]
    months = _band(_months_band(inputs, lead, whole, median), solve)
    return Projection(months, _year(inputs, months, solve))


def whole_numbers(band: Band, known: np.ndarray) -> Band:
    """Counts, from quantiles whose last axis is the MEASURES, so that no measure contradicts another.

    Rounding the ends inwards undoes the blur: a band of small counts then holds its share, and not more.
    """
    value = np.round(_count(band.value))
    low, high = np.minimum(np.ceil(_count(band.low)), value), np.maximum(np.floor(_count(band.high)), value)
    editors, active, newcomers, edits = np.moveaxis(np.array([low, value, high]) + known, -1, 0)
    active, newcomers = np.minimum(active, editors), np.minimum(newcomers, editors)
    edits = np.maximum(edits, editors + (ACTIVE_EDITS - 1) * active)
    return Band(*np.stack([editors, active, newcomers, edits], axis=-1).astype(np.int64))


def chance_above(band: Band, count: np.ndarray) -> np.ndarray:
    """By a logistic curve on either side of the median that passes through the band's end."""
    distance = band.value - np.log1p((np.floor(count) + 0.5).clip(min=-0.999))
    reach = np.where(distance > 0, band.value - band.low, band.high - band.value)
    return sigmoid(distance / reach * np.log((1 + BAND) / (1 - BAND)))
