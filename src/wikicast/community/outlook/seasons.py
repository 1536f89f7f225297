"""What repeats every year in a monthly series: its seasonal pattern, and sharp peaks such as campaigns.

The functions take log1p counts as (origins, series), and use no row that follows an origin. Their results are
(origins, series, MONTHS). The last axis covers the last twelve rows, oldest first, which are also the same
months of the year as the next twelve.
"""

from typing import NamedTuple

import numpy as np

from wikicast.community.outlook.series import MONTHS, lagged
from wikicast.community.periods import MEASURES

_SEASON_YEARS = 6
_YEARLY_DECAY = 0.65
_PEAK_YEARS = 3
# A peak is measured in median absolute deviations. Lower ones than these seldom came back.
_PEAK_DEVIATIONS = (2.7, 3.3)  # where it begins to count, and where it counts in full
_BURST_DISCOUNT = 1.5  # a peak that brings no new people is often one person's burst, and must be higher
_PEOPLE = [MEASURES.index("editors"), MEASURES.index("newcomers")]


class Seasonality(NamedTuple):
    """A seasonal pattern, and how well the years agree on it."""

    indices: np.ndarray  # how far each month used to lie above the months around it
    reliability: np.ndarray  # (origins, series): the correlation of the pattern between years, from 0 to 1


class Peaks(NamedTuple):
    """The months that stood out from their year."""

    recurrence: np.ndarray  # 1 for a month with a peak last year and in one of the two before, down to 0
    recurring: np.ndarray  # the height of last year's peak above that year's median, times `recurrence`
    isolated: np.ndarray  # the height of a peak that only last year had


def _median(values: np.ndarray) -> np.ndarray:
    """Take the median of the last axis without its NaNs. Unlike np.nanmedian, it is silent if all are NaN."""
    ordered, count = np.sort(values), np.isfinite(values).sum(axis=-1, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, at, -1) for at in ((count - 1).clip(min=0) // 2, count // 2))
    return (lower + upper) / 2


def find_peaks(logs: np.ndarray) -> Peaks:
    """Find the months of the last three years that lay far above their year's median, in the MEASURES."""
    years = lagged(logs, _PEAK_YEARS * MONTHS).reshape(*logs.shape, _PEAK_YEARS, MONTHS)
    medians = _median(years)
    excess = years - medians
    deviation = _median(np.abs(excess).reshape(*logs.shape, -1))[..., None]
    poisson_deviation = 0.67 * np.exp(-medians / 2)
    scores = np.nan_to_num(excess / (np.maximum(deviation, poisson_deviation) + 0.02))
    scores = np.maximum(scores[:, _PEOPLE].mean(axis=1, keepdims=True), scores / _BURST_DISCOUNT)
    is_peak = np.interp(scores, _PEAK_DEVIATIONS, (0, 1))
    recurrence = np.minimum(is_peak[:, :, -1], is_peak[:, :, :-1].max(axis=2))
    height = np.nan_to_num(excess[:, :, -1]).clip(min=0)
    return Peaks(recurrence, recurrence * height, (is_peak[:, :, -1] - recurrence) * height)


def without_peaks(logs: np.ndarray, peaks: Peaks, elapsed: np.ndarray) -> np.ndarray:
    """Lower the rows that overlap a recurring peak to the median of the last twelve rows.

    `logs` are of windows that end at the origins, and so reach into up to three calendar months. Its first
    series are the MEASURES, and the others follow `editors`.
    """
    this_month, last_month, month_before = (peaks.recurrence[:, :, month] for month in (0, -1, -2))
    overlap = np.max([this_month * (elapsed[:, None] > 0), last_month, month_before], axis=0)
    overlap = overlap[:, [at if at < len(MEASURES) else 0 for at in range(logs.shape[1])]]
    excess = logs - _median(lagged(logs, MONTHS))[:, :, 0]
    return logs - overlap * excess.clip(min=0)


def seasonality(logs: np.ndarray, peaks: Peaks) -> Seasonality:
    """Estimate seasonal indices by classical decomposition, with more weight on recent years.

    A month with a recurring peak gets no index, since the peak is forecast apart.
    """
    past = lagged(logs, _SEASON_YEARS * MONTHS)
    is_known, months = np.isfinite(past), np.arange(past.shape[2])
    is_known &= np.tile(peaks.recurrence < 0.5, _SEASON_YEARS)
    past = np.where(is_known, past, np.nan)
    is_near = 1.0 * (np.abs(months[:, None] - months) <= MONTHS // 2)
    trend = np.nan_to_num(past) @ is_near / np.maximum(is_known @ is_near, 1)
    by_year = (*logs.shape, _SEASON_YEARS, MONTHS)
    detrended = np.nan_to_num(past - trend).clip(-1, 1).reshape(by_year)
    weight = is_known.reshape(by_year) * _YEARLY_DECAY ** np.arange(_SEASON_YEARS)[::-1, None]

    def sum_over_pairs_of_years(values: np.ndarray) -> np.ndarray:
        return (values.sum(axis=2) ** 2 - (values**2).sum(axis=2)).sum(axis=2)

    # The added constants shrink both estimates towards no season, so that one odd month is not repeated.
    covariance = sum_over_pairs_of_years(weight * detrended) / (sum_over_pairs_of_years(weight) + MONTHS)
    variance = (weight * detrended**2).sum(axis=(2, 3)) / np.maximum(weight.sum(axis=(2, 3)), 1)
    return Seasonality(
        indices=(weight * detrended).sum(axis=2) / (weight.sum(axis=2) + 2),
        reliability=(covariance / (variance + 1e-4)).clip(0, 1),
    )
