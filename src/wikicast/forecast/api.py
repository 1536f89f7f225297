"""Forecasts, saved models and priors without the workflow."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pandas as pd
from threadpoolctl import threadpool_limits

from wikicast.community.contacts.people import assess, forecast_everyone, forecast_table
from wikicast.community.contacts.table import contact_table, explained
from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.forecast import forecast_outlook
from wikicast.community.terms import terms_of
from wikicast.community.track_record import Issued, issue_forecast
from wikicast.config import load_config
from wikicast.errors import WikicastError
from wikicast.forecast.evaluation.backtest import score_fits, scored_fits
from wikicast.forecast.evaluation.importance import permutation_importance
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.pipeline import Fit, train
from wikicast.forecast.prior.network import Prior
from wikicast.forecast.prior.training import train_prior
from wikicast.forecast.timeline.cutoff import checked_timeline, edits_after
from wikicast.forecast.timeline.editors import Listed
from wikicast.forecast.timeline.past import refuse_gaps, refuse_missing_past
from wikicast.forecast.timeline.record import Timeline
from wikicast.history.ingest import Given, IngestOptions, ingest
from wikicast.history.settings import ServerAccess, parse_moment
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log, progress


def _name(history: Given) -> str:
    if isinstance(history, pd.DataFrame):
        return "the DataFrame"
    return ", ".join(map(str, history)) if isinstance(history, list | tuple) else str(history)


def _plain(value: Any) -> Any:
    """A keyword's value as a config would hold it."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return list(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


@contextmanager
def _ingested(history: Given, cutoff: str | date | None, **options: Any) -> Iterator[tuple[Timeline, str]]:
    """The timeline, and the folder that holds the whole history. `options` go to `ingest`."""
    try:
        moment = None if cutoff is None else parse_moment(cutoff)
    except ValueError as error:
        raise WikicastError(f"cutoff: {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        ingest(history, folder, cutoff=moment, **options)
        yield checked_timeline(_name(history), folder, moment), folder


def read_timeline(history: Given, cutoff: str | date | None = None, **options: Any) -> Timeline:
    with _ingested(history, cutoff, **options) as (timeline, _):
        return timeline


class Forecaster:
    """Forecasts a community as the workflow does. Keywords are the settings of a community, and `seed`.

    Each method computes on one thread, as a job does: more would change the last digits.
    """

    timeline_: Timeline
    fit_: Fit

    def __init__(self, *, seed: int = 0, **settings: Any) -> None:
        community = _plain(settings) | {"history": "given to fit"}
        try:
            config = load_config({"seed": _plain(seed), "communities": {"it": community}})
        except WikicastError as error:
            problem = re.sub(r"^config: (communities\.it(\.forecast)?(\.|: ))?", "", str(error))
            raise WikicastError(f"Forecaster: {problem}") from None
        self.seed, self.settings = config.seed, config.communities["it"]

    def __getattr__(self, name: str) -> Any:
        if name in ("timeline_", "fit_"):
            raise WikicastError("this Forecaster has learnt nothing yet; call fit(history) first")
        return super().__getattribute__(name)

    def fit(self, history: Given, cutoff: str | date | None = None, *, blocks: "Given | None" = None) -> Self:
        """Learn from a history up to the cutoff. It and `blocks` are DataFrames, or what the config takes."""
        plan, reading = self.settings.forecast, self.settings.only(IngestOptions)
        options = reading | {
            "blocks": self.settings.blocks if blocks is None else blocks,
            "fetching": self.settings.pick(*ServerAccess.model_fields, "refresh"),
        }
        with _ingested(history, cutoff or self.settings.cutoff, **options) as (timeline, folder):
            later = edits_after(folder, timeline, plan.horizon_days)
        with threadpool_limits(1):
            self.fit_ = train(_name(history), timeline, plan, reading, self.seed)
        self.timeline_, self._later = timeline, later
        return self

    def _people(self) -> pd.DataFrame:
        plan = self.settings.forecast
        with threadpool_limits(1):
            everyone = forecast_everyone(self.fit_.model, self.timeline_)
        return assess(everyone, self.timeline_, plan.horizon_days, plan.editors, anonymous=plan.pseudonyms)

    def predict(self, *, explain: bool = False) -> pd.DataFrame:
        """The rows of forecast.parquet, and with `explain` each person's list and reasons."""
        people = self._people()
        return explained(people, terms_of(self.timeline_)) if explain else forecast_table(people)

    def outlook(self) -> pd.DataFrame:
        """The rows of outlook.csv."""
        with threadpool_limits(1):
            return forecast_outlook(self.timeline_).table

    def monthly(self) -> pd.DataFrame:
        """The rows of monthly.csv."""
        return monthly_table(self.timeline_)

    def contacts(self) -> pd.DataFrame:
        """The rows of contacts.parquet, as they are with no earlier forecast."""
        return contact_table(self._people(), terms_of(self.timeline_))

    def issue(self, store: StrPath) -> Issued:
        """Keep this forecast in a folder, and set it beside the earlier ones there."""
        timeline = self.timeline_
        with threadpool_limits(1):
            outlook, monthly = forecast_outlook(timeline), monthly_table(timeline)
            return issue_forecast(store, self._people(), self.fit_.model, timeline, outlook, monthly)

    def importance(self) -> pd.DataFrame:
        """The rows of importance.csv."""
        matrix, pool, model = self.fit_
        with threadpool_limits(1):
            return permutation_importance(model.ensemble, matrix, pool, self.seed)

    def metrics(self) -> dict[str, Any]:
        """The content of metrics.json. This trains the backtests."""
        plan, timeline, seed, own = self.settings.forecast, self.timeline_, self.seed, self.fit_
        backtests = (
            train("", timeline, plan, own.model.reading, seed, days) for days in plan.backtest_shifts()
        )
        fits = ((fit.model, fit.matrix) for fit in chain([own], backtests))
        with threadpool_limits(1):
            scored = scored_fits(fits, timeline, self._later, seed)
            return score_fits(
                own.model, scored, timeline, plan.editors, plan.trained_for(), seed
            ).model_dump()

    def save(self, folder: StrPath) -> None:
        """Write the model, for `predict` and `wikicast predict`."""
        self.fit_.model.save(folder)


def predict(
    model: StrPath,
    history: Given,
    *,
    blocks: "Given | None" = None,
    cutoff: str | date | None = None,
    editors: Listed = None,
    whole_history: bool = False,
    explain: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Apply the model saved in a folder to a history, and return the rows of forecast.csv.

    `history` and `blocks` are DataFrames, or paths, globs and git repositories. They are read with the
    settings of the model's training (`columns`, `bots`, `namespaces` ...) unless `reading` gives others.
    `whole_history` vouches for a history that seems to lack its past.
    `explain` adds each person's list and reasons.
    """
    saved = ForecastModel.load(model)
    timeline = read_timeline(history, cutoff, blocks=blocks, **saved.reading | _plain(reading))
    refuse_gaps(_name(history), timeline, saved.horizon_days)
    if missing := [column for column in saved.needs if column not in timeline.columns]:
        raise WikicastError(
            f"{_name(history)}: the model learnt from {', '.join(missing)}, which this history lacks; "
            "export it as the training history was, or train a model on it"
        )
    first, trained = (int(parse_moment(moment).timestamp()) for moment in (saved.first_edit, saved.cutoff))
    if whole_history is not True:
        refuse_missing_past(_name(history), timeline, first, trained, saved.mark)
    if saved.simulated:
        log.log(NOTICE, "%s: this model was trained on simulated data", model)
    if timeline.cutoff < trained:
        log.log(NOTICE, "%s: trained up to %s, so it may know this forecast's period", model, saved.cutoff)
    if not (fair := saved.new_to(timeline)):
        log.log(
            NOTICE, "%s: its prior learnt from this history, so it may know this forecast's period", model
        )
    with threadpool_limits(1):
        people = assess(
            forecast_everyone(fair or saved, timeline), timeline, saved.horizon_days, _plain(editors)
        )
    return explained(people, terms_of(timeline)) if explain else forecast_table(people)


def build_prior(histories: Sequence[StrPath], *, seed: int = 0, **reading: Any) -> Prior:
    """Learn a prior from histories of different communities, each a path, a glob or a git repository."""
    ordered = progress(sorted(histories, key=lambda path: Path(path).name), "histories")
    timelines = ((Path(path).resolve().name, read_timeline(path, **reading)) for path in ordered)
    with threadpool_limits(1):
        return train_prior(timelines, seed)
