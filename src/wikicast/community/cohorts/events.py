"""The months after each event, beside the outlook from just before it: events.json and events.csv."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from wikicast.community.outlook.coefficients import Coefficients, shipped
from wikicast.community.outlook.forecast import rolling_forecasts
from wikicast.community.outlook.series import MONTHS, months_ahead, read_series
from wikicast.community.periods import MEASURES, month_names
from wikicast.community.track_record import MonthScore, first_forecast_month
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.readers.times import unix_seconds
from wikicast.io.json_model import JsonModel

MIN_PAST_DAYS = 60  # of history before an event, to make an outlook from


class YearAfterEvent(JsonModel):
    """A measure's mean in the twelve months from an event's, and the outlook's with its 80% range."""

    value: float
    low: float
    high: float
    actual: float


class EventResult(JsonModel):
    """What followed one event."""

    date: str
    name: str
    has_past: bool  # enough history lies before it for an outlook
    months: list[MonthScore] = []  # noqa: RUF012 (those that have ended, and lay mostly after the event)
    year: dict[str, YearAfterEvent] = {}  # noqa: RUF012 (by measure, once all twelve months have ended)


class EventResults(JsonModel):
    """The content of events.json."""

    events: list[EventResult]

    def table(self) -> pd.DataFrame:
        """Build the rows of events.csv: one for each event, month and measure."""
        rows = [
            {"event": event.name, "date": event.date} | dict(month)
            for event in self.events
            for month in event.months
        ]
        table = pd.DataFrame(
            rows, columns=["event", "date", "month", "measure", "actual", "value", "low", "high"]
        )
        return table.rename(columns={"value": "expected", "low": "expected_low", "high": "expected_high"})


def _compare_event(
    timeline: AnyTimeline,
    day: date,
    name: str,
    ended: pd.DataFrame,
    coefficients: Coefficients | None,
    active_edits: int,
) -> EventResult:
    """Compare one event. `ended` holds the measures of the whole months, indexed by month."""
    start = unix_seconds(day.isoformat())
    event = EventResult(
        date=day.isoformat(), name=name, has_past=start >= timeline.first + MIN_PAST_DAYS * DAY
    )
    if not event.has_past or start >= timeline.cutoff:
        return event
    series = read_series(timeline, start, active_edits)
    forecasts, calendar = (
        rolling_forecasts(series, coefficients, active_edits),
        month_names(months_ahead(series)[-1]),
    )
    actual = ended.reindex(calendar).to_numpy(float)
    is_scored = np.isfinite(actual) & (calendar >= first_forecast_month(start))[:, None]
    low, value, high = (end[-1] for end in forecasts.months)
    months = [
        MonthScore(
            month=calendar[at[0]],
            measure=MEASURES[at[1]],
            value=value[at],
            low=low[at],
            high=high[at],
            actual=actual[at],
        )
        for at in zip(*np.nonzero(is_scored), strict=True)
    ]
    year = {}
    if np.isfinite(actual).all():
        for column, measure in enumerate(MEASURES):
            ahead, mean = forecasts.year_ahead(-1, column), round(actual[:, column].sum() / MONTHS, 2)
            year[measure] = YearAfterEvent(value=ahead.value, low=ahead.low, high=ahead.high, actual=mean)
    return event.model_copy(update={"months": months, "year": year})


def compare_events(
    timeline: AnyTimeline, events: Mapping[date, str], monthly: pd.DataFrame, active_edits: int
) -> EventResults:
    """Set the months after each event beside the outlook that the edits before it would have given.

    `monthly` is the timeline's `monthly_table`, counted with `active_edits`. As for any outlook, the
    coefficients are a set that was not trained on this history.
    """
    coefficients = shipped().choose(timeline) if events else None
    ended = monthly[~monthly["partial"]].set_index("month")[list(MEASURES)]
    return EventResults(
        events=[
            _compare_event(timeline, day, name, ended, coefficients, active_edits)
            for day, name in events.items()
        ]
    )
