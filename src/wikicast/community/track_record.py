"""Issuing a forecast, and scoring the earlier ones against what has happened since (track_record.json)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wikicast.community.contacts.table import contact_table
from wikicast.community.outlook.forecast import Outlook
from wikicast.community.periods import month_names, month_of, month_start
from wikicast.community.store import IssuedForecast, issued_before, store_forecast
from wikicast.community.terms import CommunityTerms, terms_of
from wikicast.forecast.contact_lists.lists import ListScore, score_lists
from wikicast.forecast.contact_lists.records import MONTH_DAYS
from wikicast.forecast.features.samples import ACTIVE_DAYS, active_editors, edits_in
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.record import DAY, iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath
from wikicast.io.json_model import JsonModel
from wikicast.runtime.jobs import NOTICE, log

# If a larger share of the edits that a forecast saw has changed, the history now counts something else.
_MAX_CHANGED_SHARE = 0.2
# A month of which a larger share had passed at the cutoff was known rather than forecast.
_MAX_KNOWN_SHARE = 0.5
# `usual_share` pools this many earlier horizons, and shrinks to an even pace with a prior of this many edits.
_PACE_MONTHS, _PRIOR_EDITS = 36, 1000


class MonthScore(JsonModel):
    """An outlook's median and 80% range for one month and measure, beside the actual count."""

    month: str
    measure: str
    value: float
    low: float
    high: float
    actual: int

    @property
    def is_missed(self) -> bool:
        """Whether the actual count fell outside the range."""
        return not self.low <= self.actual <= self.high


class IssuedForecastScore(JsonModel):
    """How one issued forecast has done so far."""

    cutoff: str
    horizon_days: int
    days_passed: float  # at most the horizon
    editors: int
    editors_missing: int  # renamed or left out since, and not scored
    expected_edits: int  # so far
    actual_edits: int
    expected_active: int  # by the end of the horizon
    actual_active: int
    lists: list[ListScore]
    months: list[MonthScore]  # those that have ended, and were not mostly known at the cutoff


class TrackRecord(JsonModel):
    """The content of track_record.json: the scores of all forecasts issued before this one."""

    simulated: bool
    forecasts: list[IssuedForecastScore]  # latest first
    not_comparable: list[str]  # the cutoffs of forecasts that were made from another history
    is_backtest: bool = False  # this run had data from after its cutoff, so its forecast was not stored


class Issued(NamedTuple):
    """The result of issuing a forecast: the rows of contacts.parquet, and the track record."""

    contacts: pd.DataFrame
    track_record: TrackRecord


def usual_share(timeline: AnyTimeline, forecast: IssuedForecast, seconds: int) -> float:
    """Estimate the share of a horizon's edits that known editors make in its first `seconds`.

    It comes from the horizons before the forecast. People leave all the time, so it exceeds an even share.
    """
    horizon = forecast.horizon_days * DAY
    if seconds == horizon:
        return 1
    early = whole = 0
    for shard in timeline.shards():
        for start in range(forecast.cutoff - horizon, timeline.first, -MONTH_DAYS * DAY)[:_PACE_MONTHS]:
            known = active_editors(shard, start)
            early += int(edits_in(shard, start, start + seconds, known).sum())
            whole += int(edits_in(shard, start, start + horizon, known).sum())
    return (early + _PRIOR_EDITS * seconds / horizon) / (whole + _PRIOR_EDITS)


def _edits_before_and_after(timeline: AnyTimeline, forecast: IssuedForecast, stop: int) -> np.ndarray:
    """Count each person's edits in the year before the forecast's cutoff, and from there to `stop`.

    Returns an array of shape (2, people), with -1 for names that the timeline lacks.
    """
    edits, users = np.full((2, len(forecast.people)), -1), pd.Index(forecast.people["user"])
    cutoff = forecast.cutoff
    for shard in timeline.shards():
        rows = users.get_indexer(shard.names())
        editors = np.flatnonzero(rows >= 0)
        edits[0, rows[editors]] = edits_in(shard, cutoff - ACTIVE_DAYS * DAY, cutoff, editors)
        edits[1, rows[editors]] = edits_in(shard, cutoff, stop, editors)
    return edits


def first_forecast_month(cutoff: int) -> str:
    """Name the first month, as 2024-01, of which at least half lies after a cutoff in Unix seconds."""
    month = month_of(cutoff)
    start, end = month_start(month), month_start(month + 1)
    is_mostly_known = (cutoff - start) / (end - start) > _MAX_KNOWN_SHARE
    return str(month_names(np.asarray(month + is_mostly_known)))


def _score_months(forecast: IssuedForecast, monthly: pd.DataFrame, active_edits: int) -> list[MonthScore]:
    predicted = forecast.outlook[forecast.outlook["month"] >= first_forecast_month(forecast.cutoff)]
    if forecast.active_edits != active_edits:
        predicted = predicted[predicted["measure"] != "active_editors"]
    actual = monthly[~monthly["partial"]].melt(
        id_vars="month", value_vars=predicted["measure"].unique(), var_name="measure", value_name="actual"
    )
    return [MonthScore.model_validate(row) for row in predicted.merge(actual).to_dict("records")]


def score_issued_forecast(
    forecast: IssuedForecast, timeline: AnyTimeline, monthly: pd.DataFrame, active_edits: int
) -> IssuedForecastScore | None:
    """Score a stored forecast on the edits up to the timeline's cutoff.

    `monthly` is the timeline's `monthly_table`, counted with `active_edits`. Returns None if the timeline
    is not the history that the forecast was made from.
    """
    stop = min(timeline.cutoff, forecast.cutoff + forecast.horizon_days * DAY)
    before, after = _edits_before_and_after(timeline, forecast, stop)
    is_found = before >= 0
    people = forecast.people.assign(actual=after)[is_found]
    changed_edits = (people["edits_last_year"] - before[is_found]).abs().sum()
    if is_found.mean() < 0.5 or changed_edits > _MAX_CHANGED_SHARE * people["edits_last_year"].sum():
        return None
    seconds_passed = stop - forecast.cutoff
    return IssuedForecastScore(
        cutoff=iso(forecast.cutoff),
        horizon_days=forecast.horizon_days,
        days_passed=round(seconds_passed / DAY, 2),
        editors=len(people),
        editors_missing=len(forecast.people) - len(people),
        expected_edits=round(people["mean_edits"].sum() * usual_share(timeline, forecast, seconds_passed)),
        actual_edits=people["actual"].sum(),
        expected_active=round(people["p_active"].sum()),
        actual_active=(people["actual"] > 0).sum(),
        lists=score_lists(people, forecast.horizon_days, passed=seconds_passed / DAY / forecast.horizon_days),
        months=_score_months(forecast, monthly, active_edits),
    )


def issue_forecast(
    store: StrPath,
    people: pd.DataFrame,
    model: ForecastModel,
    timeline: AnyTimeline,
    outlook: Outlook,
    monthly: pd.DataFrame,
    *,
    is_backtest: bool,
    terms: CommunityTerms | None = None,
) -> Issued:
    """Store a forecast, score the earlier ones, and mark who joined or left the contact lists.

    `people` comes from `assess`. A backtest, made while edits from after the cutoff were at hand, is not
    stored: it could have been chosen with hindsight. `terms` word the reasons, by default as fits the source.
    """
    if is_backtest:
        log.log(
            NOTICE,
            "%s: the history goes on past the cutoff %s, so this is a backtest and was not stored; "
            "to issue a forecast, leave `cutoff` unset",
            store,
            iso(timeline.cutoff),
        )
    else:
        store_forecast(store, IssuedForecast.from_results(people, model, outlook))
    scores, not_comparable, previous_people = [], [], None
    for forecast in issued_before(store, timeline.cutoff):
        if score := score_issued_forecast(forecast, timeline, monthly, outlook.active_edits):
            scores.append(score)
            if previous_people is None:
                previous_people = forecast.people
        else:
            not_comparable.append(iso(forecast.cutoff))
    record = TrackRecord(
        simulated=model.simulated, forecasts=scores, not_comparable=not_comparable, is_backtest=is_backtest
    )
    return Issued(contact_table(people, terms or terms_of(timeline), previous_people), record)
