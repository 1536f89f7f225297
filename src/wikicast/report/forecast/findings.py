"""The results that the forecast's report is written from."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, BinaryIO

import pandas as pd

from wikicast.community.cohorts.comparison import CohortResults
from wikicast.community.cohorts.events import EventResults
from wikicast.community.groups.summary import GroupSummary
from wikicast.community.newcomers.arrivals import Newcomers
from wikicast.community.outlook.forecast import Outlook
from wikicast.community.terms import CommunityTerms, terms_of
from wikicast.community.track_record import TrackRecord
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.herring.bias_correction import BiasCorrection
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline, load_timeline
from wikicast.history.summary import HistorySummary
from wikicast.io.files import StrPath
from wikicast.io.spreadsheet import unguarded
from wikicast.io.wording import plural


@dataclass(frozen=True, kw_only=True)
class CommunityFindings:
    """The results of one community that need no trained model, as the report takes them."""

    history: HistorySummary
    timeline: AnyTimeline
    monthly: pd.DataFrame
    outlook: Outlook
    groups: GroupSummary
    left_out: pd.DataFrame  # the rows of left_out.csv
    settings: ForecastSettings  # the workflow passes only those that the page depends on
    # These three are not on outlook.html, which has to be quick for many communities.
    newcomers: Newcomers | None = None
    cohorts: CohortResults | None = None
    events: EventResults | None = None

    @property
    def terms(self) -> CommunityTerms:
        """The community's nouns for edits and editors."""
        return terms_of(self.timeline, self.settings.terms)

    @property
    def marks(self) -> Mapping[date, str]:
        """The events to mark on every chart over time."""
        return self.settings.events

    @property
    def is_anonymous(self) -> bool:
        """Whether names are replaced with pseudonyms."""
        return self.settings.pseudonyms

    @property
    def is_backtest(self) -> bool:
        """Whether the history goes on past the cutoff."""
        return self.history.has_edits_from(self.timeline.cutoff)


@dataclass(frozen=True, kw_only=True)
class Findings(CommunityFindings):
    """All the results of one community, with each editor's forecast and its tests."""

    model: ForecastModel
    assessed: pd.DataFrame  # the result of `assess`
    contacts: pd.DataFrame
    metrics: ForecastMetrics
    track_record: TrackRecord
    importance: pd.DataFrame
    correction: BiasCorrection | None

    @property
    def horizon(self) -> str:
        """The period of each editor's forecast, such as "the 153 days from 2024-06-01"."""
        return f"the {plural(self.model.horizon_days, 'day')} from {iso(self.timeline.cutoff)[:10]}"

    @cached_property
    def people(self) -> pd.DataFrame:
        """The `assessed` table with a column `shown`: the only name that the page may contain."""
        return self.assessed.assign(shown=self.assessed["pseudonym" if self.is_anonymous else "user"])


def read_left_out(path: StrPath | BinaryIO) -> pd.DataFrame:
    """Read left_out.csv. Names stay text, even those that look like numbers or like "NA"."""
    rows = pd.read_csv(
        path, dtype={"user": "str", "reason": "str"}, keep_default_na=False, na_values={"edits_counted": ""}
    )
    return rows.assign(user=rows["user"].map(unguarded))


def read_community_findings(files: Mapping[str, Any], settings: ForecastSettings) -> CommunityFindings:
    """Read a community's result files, whose paths are given by the names of the report rules' inputs."""
    return CommunityFindings(
        history=HistorySummary.load(files["history"]),
        timeline=load_timeline(files["timeline"]),
        monthly=pd.read_csv(files["monthly"]),
        outlook=Outlook.load(files["outlook"], files["year"]),
        groups=GroupSummary.load(files["groups"]),
        left_out=read_left_out(files["left_out"]),
        settings=settings,
        newcomers=Newcomers.load(*files["newcomers"]) if "newcomers" in files else None,
        cohorts=CohortResults.load(files["cohorts"]) if "cohorts" in files else None,
        events=EventResults.load(files["events"]) if "events" in files else None,
    )
