"""Read a history, apply a saved model and build a prior, all without the workflow."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pandas as pd
from threadpoolctl import threadpool_limits

from wikicast.community.contacts.people import assess, forecast_everyone, forecast_table
from wikicast.community.contacts.reverts import reverted_edits
from wikicast.community.contacts.table import explained
from wikicast.community.terms import terms_of
from wikicast.errors import WikicastError
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.prior.network import Prior
from wikicast.forecast.settings import ForecastSettings, TermsName
from wikicast.forecast.timeline.cutoff import checked_timeline
from wikicast.forecast.timeline.editors import EditorList
from wikicast.forecast.timeline.past import refuse_gaps, refuse_missing_past
from wikicast.forecast.timeline.record import Timeline
from wikicast.history.ingest import HistoryInput, ingest
from wikicast.history.settings import parse_moment
from wikicast.history.sources import is_api
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log, progress
from wikicast.runtime.settings import plain_value


def history_name(history: HistoryInput) -> str:
    """Name a history for messages, as its caller would recognise it."""
    if isinstance(history, pd.DataFrame):
        return "the DataFrame"
    return ", ".join(map(str, history)) if isinstance(history, list | tuple) else str(history)


def community_name(history: HistoryInput) -> str:
    """Name a community for a report's title, by the last part of its history's location, without endings."""
    if not isinstance(history, str | os.PathLike):
        return "this community"
    location = os.fspath(history)
    if is_api(location):
        return urlsplit(location).hostname or location
    names = [part.split(".")[0] for part in re.split("[/:]", location) if not re.search(r"[*?\[]", part)]
    return next(filter(None, reversed(names)), "this community")


@contextmanager
def ingested(
    history: HistoryInput, cutoff: str | date | None, **options: Any
) -> Iterator[tuple[Timeline, Path]]:
    """Ingest a history into a temporary folder, and yield its timeline and that folder.

    `options` are the keywords of `ingest`.
    """
    try:
        moment = None if cutoff is None else parse_moment(cutoff)
    except ValueError as error:
        raise WikicastError(f"cutoff: {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        ingest(history, folder, cutoff=moment, **options)
        yield checked_timeline(history_name(history), folder, moment), Path(folder)


def read_timeline(history: HistoryInput, cutoff: str | date | None = None, **options: Any) -> Timeline:
    """Read a history up to the cutoff. `options` are the keywords of `ingest`."""
    with ingested(history, cutoff, with_details=False, **options) as (timeline, _):
        return timeline


def predict(
    model: StrPath,
    history: HistoryInput,
    *,
    blocks: "HistoryInput | None" = None,
    cutoff: str | date | None = None,
    editors: EditorList = None,
    whole_history: bool = False,
    explain: bool = False,
    terms: TermsName | None = None,
    **history_settings: Any,
) -> pd.DataFrame:
    """Apply a saved forecast model to a history.

    Parameters
    ----------
    model : path
        A folder written by `Forecaster.save` or by the workflow. It decides the horizon.
    history : DataFrame, path or list of paths
        The whole history, not just its new part: a table of edits, or files, globs and git repositories.
    blocks : DataFrame, path or list of paths, optional
        The block log.
    cutoff : str or date, optional
        Forecast from here. By default, from where activity ends.
    editors : list of str or path, optional
        Forecast only these editors.
    whole_history : bool, default False
        Accept a history that seems to lack its past, such as a young community's.
    explain : bool, default False
        Add each editor's contact list and the reasons for it.
    terms : {"wiki", "git", "forum"}, optional
        The nouns of those reasons. By default, the source's.
    **history_settings
        Override the settings that the training history was read with, such as `columns` or `bots`.

    Returns
    -------
    DataFrame
        The rows of forecast.parquet, busiest editor first.

    Examples
    --------
    >>> from wikicast.forecast.api import predict
    >>> table = predict("results/forecast/mywiki/model", "newer/*.xml.gz")
    """
    wording = ForecastSettings.from_keywords({"terms": terms}, "predict")
    saved, name = ForecastModel.load(model), history_name(history)
    options = saved.history_settings | plain_value(history_settings)
    with ingested(history, cutoff, blocks=blocks, with_details=False, **options) as (timeline, folder):
        reverted = reverted_edits(folder / "edits.parquet", timeline.cutoff)
    refuse_gaps(name, timeline, saved.horizon_days)
    if missing := [column for column in saved.required_columns if column not in timeline.columns]:
        raise WikicastError(
            f"{name}: the model learnt from {', '.join(missing)}, which this history lacks; "
            "export it as the training history was, or train a model on it"
        )
    first, trained = (int(parse_moment(moment).timestamp()) for moment in (saved.first_edit, saved.cutoff))
    if whole_history is not True:
        refuse_missing_past(name, timeline, first, trained, saved.fingerprint)
    if saved.simulated:
        log.log(NOTICE, "%s: this model was trained on simulated data", model)
    if timeline.cutoff < trained:
        log.log(NOTICE, "%s: trained up to %s, so it may know this forecast's period", model, saved.cutoff)
    if not (held_out := saved.held_out_from(timeline)):
        log.log(
            NOTICE, "%s: its prior learnt from this history, so it may know this forecast's period", model
        )
    with threadpool_limits(1):
        everyone = forecast_everyone(held_out or saved, timeline)
    people = assess(everyone, timeline, saved.horizon_days, plain_value(editors), reverted=reverted)
    return explained(people, terms_of(timeline, wording.terms)) if explain else forecast_table(people)


def build_prior(histories: Sequence[StrPath], *, seed: int = 0, **history_settings: Any) -> Prior:
    """Train a prior on the histories of several communities.

    Parameters
    ----------
    histories : list of paths
        One file, glob or git repository for each community.
    seed : int, default 0
        Decides every random choice.
    **history_settings
        The settings that every history is read with, such as `columns` or `bots`.

    Returns
    -------
    Prior
        Save it, and give the file as the setting `prior`.

    Examples
    --------
    >>> build_prior(["sister-wiki.parquet", "a-git-repository"]).save("prior.json")
    """
    from wikicast.forecast.prior.training import train_prior

    ordered = progress(sorted(histories, key=lambda path: Path(path).name), "histories")
    timelines = ((Path(path).resolve().name, read_timeline(path, **history_settings)) for path in ordered)
    with threadpool_limits(1):
        return train_prior(timelines, seed)
