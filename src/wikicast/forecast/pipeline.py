"""The stages of workflow/rules/forecast/train.smk, in a row and in memory."""

from functools import partial
from typing import Any, NamedTuple

from wikicast.forecast.ensemble.solve import solve_model
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.planning import plan_matrix
from wikicast.forecast.features.samples import draw_population
from wikicast.forecast.features.stacking import build_matrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.models.base import Candidate
from wikicast.forecast.models.batches import train_batch
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.record import Timeline


class Fit(NamedTuple):
    matrix: TrainingMatrix
    pool: list[Candidate]
    model: ForecastModel


def train(
    name: str,
    timeline: Timeline,
    plan: ForecastSettings,
    reading: dict[str, Any],
    seed: int,
    shift_days: int = 0,
) -> Fit:
    """Train at the timeline's cutoff or, for a backtest, `shift_days` before it."""
    draw = partial(draw_population, horizon_days=plan.horizon_days)
    planned = plan_matrix(name, timeline, plan.lags(shift_days), draw, seed=seed, **plan.for_matrix())
    matrix = build_matrix(planned, timeline, draw)
    pool = [
        candidate
        for kind, count in plan.members().items()
        for candidate in train_batch(matrix, kind, range(count), seed)
    ]
    model = solve_model(matrix, pool, timeline, reading, **plan.pick("weights", "shrinkage"))
    return Fit(matrix, pool, model)
