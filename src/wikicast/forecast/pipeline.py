"""The forecast's stages in order, in one process. The workflow's scripts call the same functions.

A stage that reads the timeline has a function for one shard and a step that gathers the shards' results:

    encode_shard        assemble_matrix
    forecast_everyone   assess              (both in `community.contacts.people`)
    score_shard         summarise_scores

A small history is the case of one shard, for which the gathering job calls both.
"""

from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from wikicast.forecast.ensemble.solve import solve_model
from wikicast.forecast.evaluation.backtest import score_shard, summarise_scores
from wikicast.forecast.evaluation.baseline import train_baseline
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.features.assembly import assemble_matrix, encode_shard
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.planning import plan_matrix
from wikicast.forecast.features.samples import sample_source
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.models.base import CandidateModel
from wikicast.forecast.models.batches import train_batch
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.record import Timeline
from wikicast.forecast.timeline.shards import AnyTimeline


class ForecastFit(NamedTuple):
    """A trained model, with the matrix and the base models that it was made from."""

    matrix: TrainingMatrix
    pool: list[CandidateModel]
    model: ForecastModel


def train(
    name: str,
    timeline: AnyTimeline,
    settings: ForecastSettings,
    history_settings: dict[str, Any],
    seed: int,
    shift_days: int = 0,
) -> ForecastFit:
    """Train at the timeline's cutoff or, for a backtest, `shift_days` before it."""
    source, lags = sample_source(settings.horizon_days), settings.lags(shift_days)
    plan = plan_matrix(name, timeline, lags, source, seed=seed, **settings.matrix_settings())
    encoded = (encode_shard(plan, shard, number, source) for number, shard in enumerate(timeline.shards()))
    matrix = assemble_matrix(plan, list(chain.from_iterable(encoded)))
    batches = (train_batch(matrix, kind, range(count), seed) for kind, count in settings.members().items())
    pool = list(chain.from_iterable(batches))
    model = solve_model(matrix, pool, timeline, history_settings, **settings.pick("weights", "shrinkage"))
    return ForecastFit(matrix, pool, model)


def evaluate(
    name: str,
    fit: ForecastFit,
    timeline: Timeline,
    later: np.ndarray | None,
    settings: ForecastSettings,
    seed: int,
) -> ForecastMetrics:
    """Train the backtests one at a time, and score them and `fit`. `later` is from `edits_after`."""
    backtests = (
        train(name, timeline, settings, fit.model.history_settings, seed, shift_days)
        for shift_days in settings.backtest_shifts()
    )
    fits = ((model, partial(train_baseline, matrix, seed)) for matrix, _, model in chain([fit], backtests))
    return summarise_scores(
        fit.model,
        score_shard(fits, timeline, later),
        timeline,
        editors=settings.editors,
        backtest_editors=settings.target_editors(),
        seed=seed,
    )
