"""How many people edited on each day, and which silences are too long to believe.

A silence is measured by the editor-days that the community's own rate would have put in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, Self

import numpy as np
import pyarrow.parquet as pq

from wikicast.history.readers.times import EPOCH, MICROSECONDS_A_DAY
from wikicast.io.files import StrPath

DAYS = "days.parquet"
# The longest real silences of 104 communities come to 43: see benchmarks/guards.py.
IMPLAUSIBLE_EDITOR_DAYS = 60
LONGEST_PAUSE_DAYS = 30  # a gap up to this long is never refused
_RATE_DAYS, _FEWEST_RATE_DAYS = 90, 14
_RATE_HOLDS_DAYS = 365
_STRAYS_AFTER_DAYS, _FEW_STRAYS, _STRAY_SHARE = 7, 5, 0.02


def date_of(day: int) -> date:
    return EPOCH.date() + timedelta(days=int(day))


class Silence(NamedTuple):
    """Nobody edited on the days from `start` up to but not including `stop`."""

    start: int
    stop: int

    @property
    def days(self) -> int:
        return self.stop - self.start

    def is_among(self, outages: Sequence[date]) -> bool:
        return any(date_of(self.start - 1) <= outage <= date_of(self.stop) for outage in outages)

    def expected(self, rate: float) -> float:
        return rate * min(self.days, _RATE_HOLDS_DAYS)


@dataclass(frozen=True)
class Activity:
    """A row for each day (since 1970) with an edit by a registered human. Times are microseconds."""

    day: np.ndarray
    editors: np.ndarray
    edits: np.ndarray
    latest: np.ndarray
    latest_counted: np.ndarray  # within the chosen pages and namespaces, or 0

    @classmethod
    def load(cls, path: StrPath) -> Self:
        table = pq.ParquetFile(path).read()
        return cls(**{name: table[name].to_numpy() for name in table.column_names})

    def before(self, day: int) -> "Activity":
        return Activity(**{name: values[self.day < day] for name, values in vars(self).items()})

    def silences(self, longer_than: int) -> Iterator[Silence]:
        for at in np.flatnonzero(np.diff(self.day) - 1 > longer_than):
            yield Silence(int(self.day[at]) + 1, int(self.day[at + 1]))

    def _rate(self, silence: Silence, distance: np.ndarray) -> float:
        """Editors a day, on one side of a silence. One crowded event does not set it."""
        # A short silence is compared with the weeks next to it, not with a busier season before them.
        window = min(3 * silence.days, _RATE_DAYS)
        near = (distance >= 0) & (distance < window)
        span = int(np.clip(distance.max(initial=0) + 1, _FEWEST_RATE_DAYS, window))
        daily = np.bincount(distance[near], self.editors[near], span)
        return float(np.minimum(daily, max(2, np.quantile(daily, 0.9))).mean())

    def rate_before(self, silence: Silence) -> float:
        return self._rate(silence, silence.start - 1 - self.day)

    def rate_after(self, silence: Silence) -> float:
        return self._rate(silence, self.day - silence.stop)

    def gaps(self, before_day: int, outages: Sequence[date]) -> dict[Silence, float]:
        """The silences that the rate on both sides makes implausible, each with the lower rate.

        Later days are consulted only about a silence that reaches `before_day`.
        """
        known, gaps = self.before(before_day), {}
        for silence in self.silences(LONGEST_PAUSE_DAYS):
            seen = Silence(silence.start, min(silence.stop, before_day))
            if seen.days > LONGEST_PAUSE_DAYS and not silence.is_among(outages):
                after = (known if silence.stop < before_day else self).rate_after(silence)
                if seen.expected(rate := min(known.rate_before(silence), after)) >= IMPLAUSIBLE_EDITOR_DAYS:
                    gaps[seen] = rate
        return gaps

    def _missed_in(self, silence: Silence, outages: Sequence[date]) -> float:
        """The editor-days that a silence lacks, if they are too many for a pause; else 0."""
        if silence.days <= _STRAYS_AFTER_DAYS or silence.is_among(outages):
            return 0
        expected = silence.expected(self.rate_before(silence))
        return expected if expected >= IMPLAUSIBLE_EDITOR_DAYS else 0

    def without_strays(self, outages: Sequence[date]) -> "Activity":
        """Up to the first implausible silence that next to nothing follows."""
        for silence in self.silences(_STRAYS_AFTER_DAYS):
            missed, later = self._missed_in(silence, outages), self.editors[self.day >= silence.stop].sum()
            if missed and later <= max(_FEW_STRAYS, _STRAY_SHARE * missed):
                return self.before(silence.start)
        return self

    def reach(self, last_row: int | None, outages: Sequence[date]) -> int | None:
        """The time of the source's last row of any kind, unless people fell implausibly silent before it."""
        if not last_row or not len(self.day):
            return last_row
        silence = Silence(int(self.day[-1]) + 1, last_row // MICROSECONDS_A_DAY)
        return int(self.latest[-1]) if self._missed_in(silence, outages) else last_row
