"""All that the forecast's report is written from."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from wikicast.forecast.community.outlook import Outlook
from wikicast.forecast.community.track_record import TrackRecord
from wikicast.forecast.community.words import Words, words_of
from wikicast.forecast.evaluate.record import Metrics
from wikicast.forecast.features.correction import Correction
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.summary import Summary


@dataclass(frozen=True)
class Findings:
    history: Summary
    timeline: AnyTimeline
    model: Model
    assessed: pd.DataFrame
    contacts: pd.DataFrame
    monthly: pd.DataFrame
    outlook: Outlook
    metrics: Metrics
    backtests: int  # that were asked for
    track_record: TrackRecord
    importance: pd.DataFrame
    correction: Correction | None

    @property
    def words(self) -> Words:
        return words_of(self.timeline)

    @property
    def is_anonymous(self) -> bool:
        return "pseudonym" in self.assessed

    @cached_property
    def people(self) -> pd.DataFrame:
        """The assessed rows of the forecast. `shown` is the only name that the page may hold."""
        return self.assessed.assign(shown=self.assessed["pseudonym" if self.is_anonymous else "user"])
