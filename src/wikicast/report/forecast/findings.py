"""The results that the forecast's report is written from."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from wikicast.community.outlook.forecast import Outlook
from wikicast.community.terms import CommunityTerms, terms_of
from wikicast.community.track_record import TrackRecord
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.herring.bias_correction import BiasCorrection
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.summary import HistorySummary
from wikicast.io.wording import plural


@dataclass(frozen=True)
class Findings:
    """The results of one community's run, as the report needs them."""

    history: HistorySummary
    timeline: AnyTimeline
    model: ForecastModel
    assessed: pd.DataFrame  # the result of `assess`
    contacts: pd.DataFrame
    monthly: pd.DataFrame
    outlook: Outlook
    metrics: ForecastMetrics
    backtests: int  # how many were configured
    track_record: TrackRecord
    importance: pd.DataFrame
    correction: BiasCorrection | None
    left_out: pd.DataFrame  # the rows of left_out.csv

    @property
    def terms(self) -> CommunityTerms:
        """The community's nouns for edits and editors."""
        return terms_of(self.timeline)

    @property
    def horizon(self) -> str:
        """The period of each editor's forecast, such as "the 153 days from 2024-06-01"."""
        return f"the {plural(self.model.horizon_days, 'day')} from {iso(self.timeline.cutoff)[:10]}"

    @property
    def is_anonymous(self) -> bool:
        """Whether names are replaced with pseudonyms."""
        return "pseudonym" in self.assessed

    @cached_property
    def people(self) -> pd.DataFrame:
        """The `assessed` table with a column `shown`: the only name that the page may contain."""
        return self.assessed.assign(shown=self.assessed["pseudonym" if self.is_anonymous else "user"])
