"""All that the forecast's report is written from."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from wikicast.community.outlook.forecast import Outlook
from wikicast.community.terms import Terms, terms_of
from wikicast.community.track_record import TrackRecord
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.features.correction import Correction
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.summary import HistorySummary


@dataclass(frozen=True)
class Findings:
    history: HistorySummary
    timeline: AnyTimeline
    model: ForecastModel
    assessed: pd.DataFrame
    contacts: pd.DataFrame
    monthly: pd.DataFrame
    outlook: Outlook
    metrics: ForecastMetrics
    backtests: int  # that were asked for
    track_record: TrackRecord
    importance: pd.DataFrame
    correction: Correction | None

    @property
    def words(self) -> Terms:
        return terms_of(self.timeline)

    @property
    def is_anonymous(self) -> bool:
        return "pseudonym" in self.assessed

    @cached_property
    def people(self) -> pd.DataFrame:
        """The assessed rows of the forecast. `shown` is the only name that the page may hold."""
        return self.assessed.assign(shown=self.assessed["pseudonym" if self.is_anonymous else "user"])
