"""Earlier forecasts against what has happened since: track_record.json."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wikicast.community.contacts.lists import ListScore, score_lists
from wikicast.community.contacts.records import MONTH_DAYS
from wikicast.community.contacts.table import contact_table
from wikicast.community.outlook.forecast import Outlook
from wikicast.community.store import IssuedForecast, issued_before, keep
from wikicast.community.terms import terms_of
from wikicast.forecast.features.samples import ACTIVE_DAYS, active_editors, edits_in
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.record import DAY, iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath
from wikicast.io.json_model import JsonModel

# If more of the edits that a forecast saw have changed, the history now counts something else.
_MOST_CHANGED = 0.2
# The usual pace comes from this many earlier horizons, pulled to an even one by this many edits.
_PACE_MONTHS, _EVEN_EDITS = 36, 1000


class MonthScore(JsonModel):
    month: str
    measure: str
    value: float
    low: float
    high: float
    actual: int

    @property
    def is_missed(self) -> bool:
        return not self.low <= self.actual <= self.high


class IssueScore(JsonModel):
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
    months: list[MonthScore]  # of the outlook, those that are over


class TrackRecord(JsonModel):
    simulated: bool
    forecasts: list[IssueScore]  # latest first
    not_comparable: list[str]  # the cutoffs of forecasts that were made from another history


def usual_share(timeline: AnyTimeline, issue: IssuedForecast, seconds: int) -> float:
    """The share of a horizon's edits that known editors used to make in its first `seconds`.

    People leave all the time, so it is more than an even share.
    """
    horizon = issue.horizon_days * DAY
    if seconds == horizon:
        return 1
    early = whole = 0
    for shard in timeline.shards():
        for start in range(issue.cutoff - horizon, timeline.first, -MONTH_DAYS * DAY)[:_PACE_MONTHS]:
            known = active_editors(shard, start)
            early += int(edits_in(shard, start, start + seconds, known).sum())
            whole += int(edits_in(shard, start, start + horizon, known).sum())
    return (early + _EVEN_EDITS * seconds / horizon) / (whole + _EVEN_EDITS)


def _edits_around(timeline: AnyTimeline, issue: IssuedForecast, stop: int) -> np.ndarray:
    """Its people's edits in the year before its cutoff, and from there to `stop`; -1 for unknown names."""
    edits, users = np.full((2, len(issue.people)), -1), pd.Index(issue.people["user"])
    for shard in timeline.shards():
        places = users.get_indexer(shard.names())
        editors = np.flatnonzero(places >= 0)
        edits[0, places[editors]] = edits_in(shard, issue.cutoff - ACTIVE_DAYS * DAY, issue.cutoff, editors)
        edits[1, places[editors]] = edits_in(shard, issue.cutoff, stop, editors)
    return edits


def score_issue(issue: IssuedForecast, timeline: AnyTimeline, monthly: pd.DataFrame) -> IssueScore | None:
    """None if the timeline is not the history that the forecast was made from."""
    stop = min(timeline.cutoff, issue.cutoff + issue.horizon_days * DAY)
    seen, made = _edits_around(timeline, issue, stop)
    people, seen = issue.people.assign(actual=made)[seen >= 0], seen[seen >= 0]
    changed = (people["edits_last_year"] - seen).abs().sum()
    if 2 * len(people) < len(issue.people) or changed > _MOST_CHANGED * people["edits_last_year"].sum():
        return None
    passed = (stop - issue.cutoff) / DAY / issue.horizon_days
    whole = monthly[~monthly["partial"]]
    actual = whole.melt("month", issue.outlook["measure"].unique(), "measure", "actual")
    return IssueScore(
        cutoff=iso(issue.cutoff),
        horizon_days=issue.horizon_days,
        days_passed=round(passed * issue.horizon_days, 2),
        editors=len(people),
        editors_missing=len(issue.people) - len(people),
        expected_edits=round(people["mean_edits"].sum() * usual_share(timeline, issue, stop - issue.cutoff)),
        actual_edits=people["actual"].sum(),
        expected_active=round(people["p_active"].sum()),
        actual_active=(people["actual"] > 0).sum(),
        lists=score_lists(people, issue.horizon_days, passed),
        months=[MonthScore.model_validate(row) for row in issue.outlook.merge(actual).to_dict("records")],
    )


class Issued(NamedTuple):
    contacts: pd.DataFrame
    track_record: TrackRecord


def issue_forecast(
    store: StrPath,
    people: pd.DataFrame,
    model: ForecastModel,
    timeline: AnyTimeline,
    outlook: Outlook,
    monthly: pd.DataFrame,
) -> Issued:
    """Keep this forecast of assessed `people`, score the earlier ones, and mark who is new on the lists."""
    keep(store, IssuedForecast.of(people, model, outlook))
    scores, not_comparable, before = [], [], None
    for issue in issued_before(store, timeline.cutoff):
        if score := score_issue(issue, timeline, monthly):
            scores.append(score)
            before = issue.people if before is None else before
        else:
            not_comparable.append(iso(issue.cutoff))
    record = TrackRecord(simulated=model.simulated, forecasts=scores, not_comparable=not_comparable)
    return Issued(contact_table(people, terms_of(timeline), before), record)
