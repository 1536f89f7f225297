"""One forecast beside its baselines and what really happened."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wikicast.forecast.evaluate.groups import group_of
from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import Inputs
from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.features.samples import Samples, edits_in
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.cutoff import edits_between
from wikicast.forecast.timeline.editors import choose_editors
from wikicast.forecast.timeline.guards import unix_seconds
from wikicast.forecast.timeline.record import DAY, Timeline, iso
from wikicast.io.files import StrPath

# Settings that did best over many communities, on Herring's features.
TUNED_LIGHTGBM = {
    "num_iterations": 150,
    "learning_rate": 0.03,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.3,
}
_MOST_BASELINE_ROWS = 1_000_000


def lightgbm_baseline(matrix: Matrix, inputs: Inputs, seed: int) -> np.ndarray:
    """The edits that one tuned LightGBM model expects; NaN with nothing to train on."""
    from wikicast.forecast.members.boosters import boost

    if not len(matrix):
        return np.full(len(inputs), np.nan)
    bin_rows = np.flatnonzero(np.isin(matrix.columns, COLUMNS[:PUBLISHED_COUNT]))
    rows = slice(None, None, len(matrix) // _MOST_BASELINE_ROWS + 1)
    target = matrix.target[rows]
    forest = boost(
        matrix.bins[bin_rows, rows], bin_rows, target, np.ones(len(target)), TUNED_LIGHTGBM | {"seed": seed}
    )
    without_prior = Inputs(inputs.bins, inputs.smooth, *np.zeros((2, len(inputs)), np.float32))
    return np.expm1(np.maximum(forest.predict(without_prior), 0))


def score_fit(
    model: Model,
    matrix: Matrix,
    samples: Samples,
    timeline: Timeline,
    edits: StrPath,
    history: dict[str, Any],
    editors: str | Sequence[str] | None,
    seed: int,
) -> pd.DataFrame:
    """A row per editor, or none if there is no model or the history ends before the horizon does."""
    names, stop = timeline.names(), samples.end + model.horizon_days * DAY
    rows = choose_editors(names, samples.editors, editors).rows
    is_known = stop <= max(timeline.cutoff, unix_seconds(history["source_last"]) + 1)
    if not (is_known and len(rows) and model.ensemble.members):
        return pd.DataFrame()
    chosen = samples.editors[rows]
    actual = (
        samples.future[rows]
        if stop <= timeline.cutoff
        else edits_between(edits, names[chosen], samples.end, stop)
    )
    return pd.DataFrame(
        {
            "cutoff": iso(samples.end),
            "editor": chosen,
            "group": group_of(samples.features)[rows],
            "actual": actual,
            "persistence": edits_in(timeline, samples.end - model.horizon_days * DAY, samples.end)[chosen],
            "lightgbm": lightgbm_baseline(matrix, model.ensemble.encoder.encode(samples, rows), seed),
            **model.ensemble.forecast(samples, rows),
        }
    )
