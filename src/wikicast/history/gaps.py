"""Finding the periods in which far fewer people were active than is usual for the community.

One test finds missing data, stray edits after the end, and a cutoff past the end. Activity is measured in
editor-weeks (see `DailyActivity`). A period's *shortfall* is

    the activity expected at the community's usual rate - 5 x the activity observed,

which is positive only below a fifth of the usual rate, and grows with the evidence. A period is a *gap* if
its shortfall reaches `MAX_SHORTFALL`. Taking the period with the largest shortfall is a scan statistic,
as in Page's CUSUM test for a drop in a Poisson rate.

At a history's end there is no later activity to compare with, and a *record pause* counts as evidence
too: one that is twice as long as any in the two years before. Days are numbered from 1970.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from wikicast.history.activity import DailyActivity, date_of
from wikicast.history.readers.times import MICROSECONDS_A_DAY

# MatchedEditors on half of the real histories, and checked on the others: see benchmarks/guards.py.
MAX_SHORTFALL = 55
_MAX_SHORTFALL_AFTER_RECORD = 10
_OBSERVED_WEIGHT = 5
_WEEK, _QUARTER, _YEAR = 7, 91, 364  # whole weeks, so that weekends weigh the same in every window
_RATE_WINDOWS = (4 * _WEEK, _QUARTER, _YEAR)
_LONGEST_SEASON_DAYS = 120
_LONG_WEEKEND_DAYS = 3
_FEW_STRAYS = 5  # editor-weeks


class QuietPeriod(NamedTuple):
    """The days from `start` up to but not including `stop`, with their numbers of active people."""

    start: int
    stop: int
    usual_editors: float  # a week
    editors: float  # a week

    @property
    def shortfall(self) -> float:
        """The period's shortfall, in editor-weeks."""
        days = self.stop - self.start
        return float(_shortfall(self.usual_editors / _WEEK, days, self.editors / _WEEK * days))

    def is_among(self, outages: Sequence[date]) -> bool:
        """Tell whether a declared outage lies in the period, or on the day next to it."""
        return any(date_of(self.start - 1) <= outage <= date_of(self.stop) for outage in outages)


def _shortfall(rate: float | np.ndarray, days: int | np.ndarray, observed: float | np.ndarray) -> np.ndarray:
    """Compute shortfalls from a daily rate, which is trusted to hold for a year at most."""
    return rate * np.minimum(days, _YEAR) - _OBSERVED_WEIGHT * observed


def _rates_before(totals: np.ndarray) -> np.ndarray:
    """Estimate the usual daily rate before each day, from cumulative activity.

    It is the lowest of the rates in the last month, quarter and year. Each is the median over four parts
    of its window, so that a campaign or a crowded launch does not set it.
    """
    days, rates = np.arange(len(totals)), []
    for window in _RATE_WINDOWS:
        length = np.clip(days, min(window, _QUARTER), window)
        edges = (days - length * np.arange(5)[:, None] // 4).clip(0)
        rates.append(np.median(-np.diff(totals[edges], axis=0), axis=0) * 4 / length)
    return np.min(rates, axis=0)


def _rates_after(totals: np.ndarray) -> np.ndarray:
    """Estimate the daily rate from each day on: the lowest mean of the next month, quarter and year."""
    days, last = np.arange(len(totals)), len(totals) - 1
    rates = [
        (totals[(days + window).clip(max=last)] - totals) / np.clip(last - days, _WEEK, window)
        for window in _RATE_WINDOWS
    ]
    return np.min(rates, axis=0)


class _Scan:
    """A history's activity on every day from its first, for scoring periods. Positions count from there."""

    def __init__(self, activity: DailyActivity) -> None:
        self.first_day = int(activity.day[0])
        self.daily = np.bincount(activity.day - self.first_day, activity.editor_weeks)
        self.totals = np.append(0, np.cumsum(self.daily))
        self.rates_before = _rates_before(self.totals)

    def observed(self, start: int, stop: int) -> float:
        start, stop = np.clip([start, stop], 0, len(self.daily))
        return self.totals[stop] - self.totals[start]

    def period(self, start: int, stop: int, rate: float) -> QuietPeriod:
        editors = self.observed(start, stop) / (stop - start) * _WEEK
        return QuietPeriod(self.first_day + start, self.first_day + stop, float(rate * _WEEK), float(editors))

    def starts(self) -> np.ndarray:
        """List the possible starts of a gap: after an active day, and a week or more from the end."""
        return np.flatnonzero(self.daily[:-_WEEK]) + 1

    def is_seasonal(self, period: QuietPeriod) -> bool:
        """Tell whether the same days were quiet a year earlier, as in a company's or a school's holidays."""
        start, days = period.start - self.first_day - _YEAR - 1, period.stop - period.start
        if start <= 0 or days > _LONGEST_SEASON_DAYS:
            return False
        rate_then = self.rates_before[start]
        # Holidays move by a few days, so twice the activity of a gap still counts as quiet.
        return _OBSERVED_WEIGHT / 2 * self.observed(start, start + days) < rate_then * days

    def is_gap(self, period: QuietPeriod, outages: Sequence[date], limit: float = MAX_SHORTFALL) -> bool:
        return period.shortfall >= limit and not (period.is_among(outages) or self.is_seasonal(period))

    def quietest_periods(self) -> list[QuietPeriod]:
        """Find disjoint periods with a positive shortfall by the rate on both sides, the largest first."""
        rates_after, candidates = _rates_after(self.totals), []
        active_days, starts = np.flatnonzero(self.daily), self.starts()
        first_weeks = self.totals[starts + _WEEK] - self.totals[starts]
        for start in starts[_shortfall(self.rates_before[starts], _WEEK, first_weeks) > 0].tolist():
            stops = active_days[active_days >= start + _WEEK]
            rates = np.minimum(self.rates_before[start], rates_after[stops])
            shortfalls = _shortfall(rates, stops - start, self.totals[stops] - self.totals[start])
            if shortfalls.max(initial=0) > 0:
                best = shortfalls.argmax()
                candidates.append(self.period(start, int(stops[best]), rates[best]))
        disjoint: list[QuietPeriod] = []
        for period in sorted(candidates, key=lambda period: -period.shortfall):
            if all(period.stop <= other.start or other.stop <= period.start for other in disjoint):
                disjoint.append(period)
        return disjoint


def quiet_periods(activity: DailyActivity) -> list[QuietPeriod]:
    """List the periods of a week or more with under a fifth of the usual activity, gaps or not."""
    return _Scan(activity).quietest_periods() if len(activity.day) else []


def find_gaps(activity: DailyActivity, before_day: int, outages: Sequence[date]) -> list[QuietPeriod]:
    """Find the gaps before a day, oldest first.

    Activity must resume after a gap, or the community has simply declined. Later days are consulted
    only for that, and only about a gap that reaches `before_day`.
    """
    known = activity.before(before_day)
    if not len(known.day):
        return []
    scan = _Scan(known)
    periods = scan.quietest_periods()
    for period in quiet_periods(activity) if activity.day[-1] >= before_day else []:
        if period.start < before_day <= period.stop and not period.is_among(outages):
            start, stop = period.start - scan.first_day, before_day - scan.first_day
            periods = [earlier for earlier in periods if earlier.stop <= period.start]
            periods.append(scan.period(start, stop, period.usual_editors / _WEEK))
    return sorted(period for period in periods if scan.is_gap(period, outages))


def without_strays(activity: DailyActivity, outages: Sequence[date]) -> DailyActivity:
    """Drop a gap at the end of a history. The few edits in it probably have wrong dates.

    After a record pause a smaller shortfall is enough, so that small communities are protected too.
    """
    if not len(activity.day) or not len(starts := (scan := _Scan(activity)).starts()):
        return activity
    stop = len(scan.daily)
    rates, observed = scan.rates_before[starts], scan.totals[stop] - scan.totals[starts]
    # More activity than the community has in a usual fortnight is a real decline, however steep.
    are_few = observed <= np.maximum(2 * _WEEK * rates, _FEW_STRAYS)
    shortfalls = np.where(are_few, _shortfall(rates, stop - starts, observed), 0)
    if shortfalls.max() <= 0:
        return activity
    start = int(starts[shortfalls.argmax()])
    rate = scan.rates_before[start]
    # If the community is back on several of the last days, those dates are right, and data is missing.
    if np.count_nonzero(scan.daily[-5:] > max(rate / 2, 1)) >= 2:
        return activity
    if scan.daily[start]:  # an export's last day is quiet because it is incomplete
        start += 1
    period = scan.period(start, stop, rate)
    regular = activity.before(period.start)
    next_day = int(activity.day[len(regular.day)])
    is_record = next_day - period.start >= 2 * _WEEK and _is_record_pause(regular, next_day)
    limit = _MAX_SHORTFALL_AFTER_RECORD if is_record else MAX_SHORTFALL
    return regular if scan.is_gap(period, outages, limit) else activity


def _is_record_pause(activity: DailyActivity, day: int) -> bool:
    """Tell whether the pause from the last edit to `day` is twice as long as any in the two years before."""
    pauses = np.diff(activity.latest)[activity.day[1:] > activity.day[-1] - 2 * _YEAR]
    return bool(day * MICROSECONDS_A_DAY - activity.latest[-1] > 2 * pauses.max(initial=0))


def is_final_gap(activity: DailyActivity, day: int, outages: Sequence[date]) -> bool:
    """Tell whether the silence from a history's last edit up to a later `day` is a gap."""
    scan = _Scan(activity)
    start, stop = len(scan.daily), day - scan.first_day
    if stop <= start or (stop - start <= _LONG_WEEKEND_DAYS and not _is_record_pause(activity, day)):
        return False
    return scan.is_gap(scan.period(start, stop, scan.rates_before[start]), outages)


def is_stale(activity: DailyActivity, day: int, outages: Sequence[date]) -> bool:
    """Tell whether a history ends too long before `day` for the silence to be a pause.

    It does if the silence is a gap, or a record pause that is longer than a long weekend.
    """
    silence = QuietPeriod(int(activity.day[-1]) + 1, day, usual_editors=0, editors=0)
    is_record = silence.stop - silence.start > _LONG_WEEKEND_DAYS and _is_record_pause(activity, day)
    return is_final_gap(activity, day, outages) or (is_record and not silence.is_among(outages))
