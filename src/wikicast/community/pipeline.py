"""A community's stages in one process, each run when first needed. The workflow calls the same functions.

Every stage computes on one thread, as a job does: more would change the last digits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from wikicast.community.cohorts.comparison import CohortResults, compare_cohorts
from wikicast.community.cohorts.events import EventResults, compare_events
from wikicast.community.contacts.people import assess, forecast_everyone
from wikicast.community.contacts.reverts import reverted_edits
from wikicast.community.contacts.table import contact_table
from wikicast.community.groups.breakdown import Breakdown, break_down
from wikicast.community.health.monthly import monthly_table
from wikicast.community.newcomers.arrivals import Newcomers, find_newcomers
from wikicast.community.outlook.forecast import Outlook, forecast_outlook
from wikicast.community.terms import CommunityTerms, terms_of
from wikicast.community.track_record import Issued, TrackRecord, issue_forecast
from wikicast.forecast.evaluation.importance import permutation_importance
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.pipeline import ForecastFit, evaluate, train
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.record import Timeline
from wikicast.history.details import read_details
from wikicast.history.summary import LEFT_OUT, SUMMARY, HistorySummary
from wikicast.io.files import StrPath


@dataclass(frozen=True)
class CommunityAnalysis:
    """A history that has been read, and the results that need no trained model."""

    name: str  # of the history, for messages
    settings: ForecastSettings
    seed: int
    timeline: Timeline
    history: HistorySummary
    details: pa.Table  # the result of `read_details`
    left_out_csv: bytes
    later: np.ndarray | None  # the result of `edits_after`
    reverted: pd.Series  # the result of `reverted_edits`

    @classmethod
    def from_folder(
        cls, name: str, timeline: Timeline, folder: Path, settings: ForecastSettings, seed: int
    ) -> Self:
        """Take all that later stages need from the folder of an ingested history, which may then go."""
        return cls(
            name=name,
            settings=settings,
            seed=seed,
            timeline=timeline,
            history=HistorySummary.load(folder / SUMMARY),
            details=read_details(folder, timeline.cutoff),
            left_out_csv=(folder / LEFT_OUT).read_bytes(),
            later=edits_after(folder, timeline, settings.horizon_days),
            reverted=reverted_edits(folder / "edits.parquet", timeline.cutoff),
        )

    @property
    def terms(self) -> CommunityTerms:
        """The community's nouns for edits and editors."""
        return terms_of(self.timeline, self.settings.terms)

    @cached_property
    def monthly(self) -> pd.DataFrame:
        """The rows of monthly.csv."""
        return monthly_table(self.timeline, self.settings.active_edits)

    @cached_property
    def outlook(self) -> Outlook:
        """The next twelve months of the whole community."""
        with threadpool_limits(1):
            return forecast_outlook(self.timeline, self.settings.active_edits)

    @cached_property
    def groups(self) -> Breakdown:
        """The measures broken down by the setting `by`."""
        return self.groups_by(self.settings.by)

    def groups_by(self, by: str | Sequence[str]) -> Breakdown:
        """Break the measures down by "organisation", "area", "source" or a table's columns."""
        options = self.settings.pick("organisations", "active_edits", "pseudonyms")
        return break_down(self.details, self.timeline, by, **options)

    @cached_property
    def newcomers(self) -> Newcomers:
        """The arrivals of the last 30 days, and the retention of earlier ones."""
        settings = self.settings
        with threadpool_limits(1):
            return find_newcomers(
                self.timeline,
                self.details,
                self.history,
                settings.horizon_days,
                anonymous=settings.pseudonyms,
            )

    @cached_property
    def cohorts(self) -> CohortResults:
        """Each cohort of the settings, beside people like it."""
        settings = self.settings
        with threadpool_limits(1):
            return compare_cohorts(
                self.timeline,
                settings.cohorts,
                settings.horizon_days,
                self.seed,
                anonymous=settings.pseudonyms,
            )

    @cached_property
    def events(self) -> EventResults:
        """The months after each event of the settings, beside the outlook from before it."""
        with threadpool_limits(1):
            return compare_events(
                self.timeline, self.settings.events, self.monthly, self.settings.active_edits
            )


class TrainedForecast:
    """A model trained on a community's history, and the results that follow from it."""

    def __init__(self, community: CommunityAnalysis, history_settings: dict[str, Any]) -> None:
        """Train the model, which records the `history_settings` that the history was read with."""
        self.community = community
        self._issued: Issued | None = None
        with threadpool_limits(1):
            self.fit: ForecastFit = train(
                community.name, community.timeline, community.settings, history_settings, community.seed
            )

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each editor's forecast, activity record and contact list."""
        community, settings = self.community, self.community.settings
        with threadpool_limits(1):
            everyone = forecast_everyone(self.fit.model, community.timeline)
        return assess(
            everyone,
            community.timeline,
            settings.horizon_days,
            settings.editors,
            anonymous=settings.pseudonyms,
            reverted=community.reverted,
        )

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The rows of importance.csv."""
        matrix, pool, model = self.fit
        with threadpool_limits(1):
            return permutation_importance(model.ensemble, matrix, pool, self.community.seed)

    @cached_property
    def metrics(self) -> ForecastMetrics:
        """The scores of the forecast and its backtests, which are trained for this."""
        community = self.community
        with threadpool_limits(1):
            return evaluate(
                community.name,
                self.fit,
                community.timeline,
                community.later,
                community.settings,
                community.seed,
            )

    def issue(self, store: StrPath) -> Issued:
        """Keep the forecast in the folder `store`, unless it is a backtest, and score the earlier ones."""
        community = self.community
        with threadpool_limits(1):
            self._issued = issue_forecast(
                store,
                self.people,
                self.fit.model,
                community.timeline,
                community.outlook,
                community.monthly,
                is_backtest=self._is_backtest,
                terms=community.terms,
            )
        return self._issued

    @property
    def issued(self) -> Issued:
        """The result of the last `issue`, or else what a store with no earlier forecast would give."""
        if self._issued:
            return self._issued
        record = TrackRecord(
            simulated=self.fit.model.simulated, forecasts=[], not_comparable=[], is_backtest=self._is_backtest
        )
        return Issued(contact_table(self.people, self.community.terms), record)

    @property
    def _is_backtest(self) -> bool:
        return self.community.history.has_edits_from(self.community.timeline.cutoff)
