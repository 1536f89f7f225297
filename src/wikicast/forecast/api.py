"""Saved models and priors without the workflow."""

import tempfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from wikicast.errors import WikicastError
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.model import Model
from wikicast.forecast.outputs import forecast_table
from wikicast.forecast.prior.network import Prior
from wikicast.forecast.prior.training import draw_lessons, train_prior
from wikicast.forecast.timeline.cutoff import cut_timeline
from wikicast.forecast.timeline.guards import choose_cutoff
from wikicast.forecast.timeline.record import Timeline, iso
from wikicast.history.ingest import Given, ingest
from wikicast.history.settings import parse_moment
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log, progress


def _name(history: Given) -> str:
    if isinstance(history, pd.DataFrame):
        return "the DataFrame"
    return ", ".join(map(str, history)) if isinstance(history, list | tuple) else str(history)


def read_timeline(history: Given, cutoff: str | date | None = None, **options: Any) -> Timeline:
    """`options` go to `ingest`."""
    try:
        moment = None if cutoff is None else parse_moment(cutoff).isoformat()
    except ValueError as error:
        raise WikicastError(f"cutoff: {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        ingest(history, folder, **options)
        seconds = choose_cutoff(_name(history), folder, moment)
        return cut_timeline(Path(folder, "edits.parquet"), Path(folder, "blocks.parquet"), seconds)


def predict(
    model: StrPath,
    history: Given,
    *,
    blocks: "Given | None" = None,
    cutoff: str | date | None = None,
    editors: str | Sequence[str] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Apply the model saved in a folder to a history, and return the rows of forecast.csv.

    `history` and `blocks` are DataFrames, or paths, globs and git repositories. They are read with the
    settings of the model's training (`columns`, `bots`, `namespaces` ...) unless `reading` gives others.
    """
    saved = Model.load(model)
    timeline = read_timeline(history, cutoff, blocks=blocks, **saved.reading | reading)
    if missing := [column for column in saved.needs if column not in timeline.columns]:
        raise WikicastError(
            f"{_name(history)}: the model learnt from {', '.join(missing)}, which this history lacks; "
            "export it as the training history was, or train a model on it"
        )
    if saved.simulated:
        log.log(NOTICE, "%s: this model was trained on simulated data", model)
    if parse_moment(iso(timeline.cutoff)) < parse_moment(saved.cutoff):
        log.log(
            NOTICE,
            "%s: trained on edits up to %s, so it may know this forecast's period",
            model,
            saved.cutoff,
        )
    return forecast_table(
        saved.ensemble, draw_samples(timeline, 0, saved.horizon_days), timeline.names(), editors
    )


def build_prior(histories: Sequence[StrPath], *, seed: int = 0, **reading: Any) -> Prior:
    """Learn a prior from histories of different communities, each a path, a glob or a git repository."""
    lessons = {}
    for history in progress(sorted(histories, key=lambda path: Path(path).name), "histories"):
        name = Path(history).resolve().name
        while name in lessons:
            name += "'"
        lessons[name] = draw_lessons(read_timeline(history, **reading), seed)
    return train_prior(lessons, seed)
