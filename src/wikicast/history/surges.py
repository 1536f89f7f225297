"""Finding the days on which far more people were active than is usual, as when accounts are imported."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from wikicast.history.activity import DailyActivity, date_of
from wikicast.history.readers.times import SECOND

# The fewest people who make a surge. They lie above the campaigns in the real histories of
# benchmarks/guards.py, so that a quiet community may have a busy day.
MIN_PEOPLE = {"second": 10, "minute": 30, "day": 100}
_TIMES_USUAL = 5
_BUSY_DAY_QUANTILE = 0.95
_LAUNCH_DAYS, _YEAR_DAYS = 30, 365


class Surge(NamedTuple):
    """A number of people who appeared within one second, minute or day."""

    day: int  # since 1970
    people: int
    within: str
    usual_editors: float  # on a busy day


def people_within(activity: DailyActivity) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each unit of time that the history's timestamps resolve, with each day's most people in one."""
    seconds = activity.latest // SECOND
    if np.median(seconds % 60) > 0:
        yield "second", activity.peak_second
    if np.median(seconds % 1800) > 0:  # time zones shift bare dates by half hours
        yield "minute", activity.peak_minute
    yield "day", activity.editors


def _on_a_busy_day(activity: DailyActivity, counts: np.ndarray, day: int) -> float:
    """Take a high quantile of `counts` in the year before or after a day, whichever is higher."""
    distance = activity.day - day
    sides = [(distance < 0) & (distance >= -_YEAR_DAYS)]
    if activity.day[-1] - day >= _LAUNCH_DAYS:  # a rise that lasts is growth
        sides.append((distance > 0) & (distance <= _YEAR_DAYS))
    busy = [np.quantile(counts[side], _BUSY_DAY_QUANTILE, method="lower") for side in sides if side.any()]
    return float(max(busy, default=0))


def find_surges(activity: DailyActivity, campaigns: Sequence[date]) -> list[Surge]:
    """Find the days, other than `campaigns`, with five times as many people at once as a busy day has.

    They must also outnumber all the editors of a busy day, or they would hardly change a forecast.
    A history's first month is not classified, since there is no usual rate yet.
    """
    surges: dict[int, Surge] = {}
    if not len(activity.day):
        return []
    for unit, counts in people_within(activity):
        is_candidate = (counts >= MIN_PEOPLE[unit]) & (activity.day >= activity.day[0] + _LAUNCH_DAYS)
        for day, people in zip(
            activity.day[is_candidate].tolist(), counts[is_candidate].tolist(), strict=True
        ):
            if people <= _TIMES_USUAL * _on_a_busy_day(activity, counts, day) or date_of(day) in campaigns:
                continue
            if people > (usual_editors := _on_a_busy_day(activity, activity.editors, day)):
                surges.setdefault(day, Surge(day, people, unit, usual_editors))
    return sorted(surges.values())
