"""The features of the outlook's regressions.

Every feature is a difference of logs, or is bounded in the community's size, so that the regressions
extrapolate safely to communities larger than any they were trained on. The columns are not standardised:
one that is multiplied by a larger constant is held back less by the ridge penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from wikicast.community.outlook.seasons import find_peaks, seasonality, without_peaks
from wikicast.community.outlook.series import MONTHS, SERIES, OriginSeries, lagged, months_ahead
from wikicast.community.periods import MEASURES

_EDITORS = SERIES.index("editors")
# No other measure is forecast from `active_editors`, so that its threshold changes nothing else.
_PREDICTORS = [at for at, name in enumerate(SERIES) if name != "active_editors"]
# Half-lives, in months.
_LEVEL_HALF_LIFE = 4
_OTHER_HALF_LIVES = (1.2, 10, 30)
_YOUTH_MONTHS = (3, 12, 60)
_DEAD_AFTER_MONTHS = 6
_STEADY_MONTHS = 24
_INITIAL_STEP = 0.6  # a history is assumed to be volatile until it shows otherwise
_TYPICAL_VOLATILITY = 0.4
_MIDDLE_SIZE = 30  # editors a month


@dataclass(frozen=True)
class OutlookFeatures:
    """The features of one or more histories, with a row for each measure at each origin.

    A measure's origins are consecutive rows. Levels, and the features made from them, are in log1p.
    """

    measure: np.ndarray  # its position in MEASURES
    position: np.ndarray  # of the origin within its history
    elapsed: np.ndarray
    month_to_date: np.ndarray
    previous_month: np.ndarray
    is_alive: np.ndarray  # someone edited in the last six months
    baseline: np.ndarray  # (rows, MONTHS): the level, plus the peaks that recur
    step: np.ndarray  # the mean absolute change from one month to the next
    volatility: np.ndarray  # the mean absolute change of `editors` over six and twelve months
    size: np.ndarray  # from 0 for a community of nobody to 1 for a huge one
    youth: np.ndarray  # (rows, 3): from 1 at the first edit towards 0
    momentum: np.ndarray  # (rows, 4): the last month and three moving averages, each less the level
    recurring_peak: np.ndarray  # (rows, MONTHS)
    isolated_peak: np.ndarray  # (rows, MONTHS)
    by_origin: np.ndarray  # (rows, columns): the median's features that hold for all the months ahead
    by_month: np.ndarray  # (rows, MONTHS, columns): its calendar and seasonal features

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the rows of several measures or histories."""
        names = (field.name for field in fields(cls))
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


def _moving_average(values: np.ndarray, half_life: float, start: int = 0) -> np.ndarray:
    """Average each row with those before it, with weights that halve every `half_life` rows.

    From the row `start` on, the rows before that one are forgotten.
    """
    means, decay = np.empty(values.shape), 0.5 ** (1 / half_life)
    total = weight = 0.0
    for row, value in enumerate(values):
        if row == start:
            total = weight = 0.0
        total, weight = decay * total + value, decay * weight + 1
        means[row] = total / weight
    return means


def _change_over(logs: np.ndarray, months: int, start: int) -> np.ndarray:
    """Find each row's absolute change over some months, or since the row `start` if that is later."""
    rows = np.arange(len(logs))
    earlier = np.maximum(rows - months, np.minimum(rows, start))
    return np.where((rows > start)[:, None], np.abs(logs - logs[earlier]), _INITIAL_STEP)


def _volatility(logs: np.ndarray, start: int) -> np.ndarray:
    """Measure how far each series moves in six to twelve months. Two steady years outweigh a wild past."""
    changes = (_change_over(logs, 6, start) + _change_over(logs, 12, start)) / 2
    complete = np.where((np.arange(len(logs)) >= start)[:, None], logs, np.nan)
    recent_spread = lagged(complete, _STEADY_MONTHS).std(axis=2)  # NaN in a shorter history
    return np.fmin(_moving_average(changes, 18, start), 3 * recent_spread)


def _calendar_features(series: OriginSeries, drift_scale: np.ndarray) -> np.ndarray:
    """Describe each month ahead by its place in the year, its days and its weekdays."""
    months = months_ahead(series)
    first_day, next_first_day = (np.asarray(months + later, "M8[M]").astype("M8[D]") for later in (0, 1))
    days = (next_first_day - first_day).astype(int) / (365.25 / MONTHS)
    weekdays = np.busday_count(first_day, next_first_day) / (365.25 / MONTHS * 5 / 7)
    month_of_year = np.eye(MONTHS)[months % MONTHS]
    return np.dstack([drift_scale[:, None, None] * month_of_year, 10 * np.log(days), 10 * np.log(weekdays)])


def outlook_features(series: OriginSeries) -> OutlookFeatures:
    """Compute the features of every measure at every origin of one history."""
    position = np.arange(len(series.origin))
    last_active = np.maximum.accumulate(position * ~series.is_silent)
    youth = np.exp(-series.age[:, None] / _YOUTH_MONTHS)

    # The month of the first edit is not a whole one, and would pass for a low season.
    is_whole = np.isfinite(lagged(series.previous_month, 2)[:, :, 0])
    calendar_logs = np.where(is_whole, np.log1p(series.previous_month), np.nan)
    peaks = find_peaks(calendar_logs)
    # A yearly campaign belongs to its own month, and not to the level of the others.
    logs = without_peaks(series.recent, peaks, series.elapsed)
    start = int((~series.is_complete).sum())  # the first windows are partly empty, and would pass for growth
    levels = _moving_average(logs, _LEVEL_HALF_LIFE, start)
    per_editor = (levels - levels[:, [_EDITORS]]).clip(-4, 4)
    size = 1 / (1 + _MIDDLE_SIZE * np.exp(-levels[:, _EDITORS]))

    steps, volatilities = _change_over(logs, 1, start), _volatility(logs, start)
    step, volatility = _moving_average(steps, 8, start), volatilities[:, _EDITORS]
    averages = [_moving_average(logs, half_life, start) for half_life in _OTHER_HALF_LIVES]
    deviations = np.stack([logs, *averages], axis=2) - levels[:, :, None]
    bound = 1.5 * volatilities[:, :, None] + 0.01
    momentum = bound * np.tanh(deviations / bound)
    # As a variance ratio does, this tells a community that wanders (high) from one that is only noisy (low).
    noise = _moving_average(steps[:, _EDITORS], 18, start)
    persistence = np.log((volatility + 0.03) / (noise + 0.03)).clip(-0.5, 1)
    # The drift that other communities teach is scaled to how much this one moves.
    drift_scale = np.minimum(volatility / _TYPICAL_VOLATILITY, 2)

    seasonal, reliability = seasonality(calendar_logs, peaks)
    seasonal -= _moving_average(seasonal.T, _LEVEL_HALF_LIFE)[-1].T[
        :, :, None
    ]  # which the level holds already
    reliable = 3 * seasonal * reliability[:, :, None]
    calendar = _calendar_features(series, drift_scale)

    def of_measure(at: int) -> OutlookFeatures:
        smallness = np.exp(-levels[:, [_EDITORS, at]])
        drift = np.c_[
            3 * np.c_[np.ones(len(position)), youth, smallness],
            0.5 * per_editor[:, [*_PREDICTORS[1:], at]],
            levels[:, _EDITORS].clip(max=6) / 3,
            size,
            size * youth[:, -1],
        ]
        own_momentum = np.c_[momentum[:, at], momentum[:, _EDITORS, 1:]]
        by_origin = np.c_[
            drift * drift_scale[:, None],
            0.5 * momentum[:, _PREDICTORS].reshape(len(position), -1),
            2 * own_momentum,
            np.abs(own_momentum),
            own_momentum * (2 * persistence[:, None] - 0.4),
            own_momentum * (2 * step[:, [at]].clip(max=1.5) - 1),
            size[:, None] * momentum[:, _EDITORS, 2:],
        ]
        seasons = [pattern[:, of] for pattern in (seasonal, reliable) for of in (at, _EDITORS)]
        return OutlookFeatures(
            measure=np.full(len(position), at),
            position=position,
            elapsed=series.elapsed,
            month_to_date=series.month_to_date[:, at],
            previous_month=series.previous_month[:, at],
            is_alive=position - last_active < _DEAD_AFTER_MONTHS,
            baseline=levels[:, [at]] + peaks.recurring[:, at],
            step=step[:, at],
            volatility=volatility,
            size=size,
            youth=youth,
            momentum=momentum[:, at],
            recurring_peak=peaks.recurring[:, at],
            isolated_peak=peaks.isolated[:, at],
            by_origin=by_origin,
            by_month=np.dstack([calendar, 3 * np.dstack([*seasons, peaks.isolated[:, at]])]),
        )

    return OutlookFeatures.concatenate([of_measure(at) for at in range(len(MEASURES))])
