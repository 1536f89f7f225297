"""The forecast and its backtests, beside their baselines and what really happened."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wikicast.forecast.community.lists import LIST_COLUMNS, with_lists
from wikicast.forecast.community.records import records
from wikicast.forecast.evaluate.groups import group_of
from wikicast.forecast.evaluate.metrics import metrics
from wikicast.forecast.evaluate.record import Metrics
from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import Inputs
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.editors import Listed, choose_editors
from wikicast.forecast.timeline.record import DAY, Timeline, iso

# Settings that did best over many communities, on Herring's features.
TUNED_LIGHTGBM = {
    "num_iterations": 150,
    "learning_rate": 0.03,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.3,
}
_MOST_BASELINE_ROWS = 1_000_000


def lightgbm_baseline(matrix: TrainingMatrix, inputs: Inputs, seed: int) -> np.ndarray:
    """The edits that one tuned LightGBM model expects; NaN with nothing to train on."""
    from wikicast.forecast.members.boosters import boost

    if not len(matrix):
        return np.full(len(inputs), np.nan)
    bin_rows = np.flatnonzero(np.isin(matrix.encoder.columns, COLUMNS[:PUBLISHED_COUNT]))
    rows = slice(None, None, len(matrix) // _MOST_BASELINE_ROWS + 1)
    target = matrix.target[rows]
    forest = boost(
        matrix.bins[bin_rows, rows], bin_rows, target, np.ones(len(target)), TUNED_LIGHTGBM | {"seed": seed}
    )
    without_prior = Inputs(inputs.bins, inputs.smooth, *np.zeros((2, len(inputs)), np.float32))
    return np.expm1(np.maximum(forest.predict(without_prior), 0))


def _scored(
    model: Model,
    matrix: TrainingMatrix,
    timeline: Timeline,
    later: np.ndarray | None,
    editors: Listed,
    seed: int,
) -> pd.DataFrame:
    """A row per editor, or none without a model or the truth. A backtest's truth is in the timeline."""
    if not model.ensemble.members or (later is None and matrix.cutoff == timeline.cutoff):
        return pd.DataFrame()
    samples = draw_samples(timeline, (timeline.cutoff - matrix.cutoff) // DAY, model.horizon_days)
    rows = choose_editors(timeline.names(), samples.editors, editors).rows
    if not len(rows):
        return pd.DataFrame()
    forecast = pd.DataFrame(model.ensemble.forecast(samples, rows))
    people = with_lists(forecast.join(records(timeline, samples, rows)), model.horizon_days)
    return pd.DataFrame(
        {
            "cutoff": iso(samples.end),
            "editor": samples.editors[rows],
            "group": group_of(samples.features)[rows],
            "actual": (samples.future if later is None else later[samples.editors])[rows],
            "persistence": samples.previous[rows],
            "lightgbm": lightgbm_baseline(matrix, model.ensemble.encoder.encode(samples, rows), seed),
        }
    ).join(people[[*forecast, *LIST_COLUMNS]])


def score_fits(
    fits: Iterator[tuple[Model, TrainingMatrix]],
    timeline: Timeline,
    later: np.ndarray | None,
    editors: Listed,
    backtest_editors: Listed,
    seed: int,
) -> Metrics:
    """`fits` yields the forecast's own, then the backtests'. `later` is from `edits_after`."""
    model, matrix = next(fits)
    own = _scored(model, matrix, timeline, later, editors, seed)
    earlier = [rows for fit in fits if len(rows := _scored(*fit, timeline, None, backtest_editors, seed))]
    backtests = pd.concat(earlier or [pd.DataFrame()], ignore_index=True)
    return metrics(
        own, backtests, seed, simulated=model.simulated, method=model.method, horizon_days=model.horizon_days
    )
