"""Permutation importance: the rise in mean squared log error when features are shuffled among the samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wikicast.forecast.combine.ensemble import Ensemble
from wikicast.forecast.features.definition import FAMILIES, PUBLISHED
from wikicast.forecast.features.encoding import Inputs, with_prior
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.members.base import Candidate
from wikicast.runtime.jobs import progress

# Rows scored: every shuffle costs a pass of the ensemble over them.
FEWEST_ROWS, ROW_SHARE = 2500, 0.01


def _shifts(ensemble: Ensemble, inputs: Inputs, columns: Sequence[str], order: np.ndarray) -> np.ndarray:
    """How each member's forecasts (members x rows) move when `columns` are put in another `order`."""
    bin_rows = np.flatnonzero(np.isin(ensemble.encoder.columns, columns)).tolist()
    smooth_rows = np.flatnonzero(np.isin(NAMES, columns))
    bins, smooth = inputs.bins.copy(), inputs.smooth.copy()
    bins[bin_rows], smooth[smooth_rows] = bins[bin_rows][:, order], smooth[smooth_rows][:, order]
    shuffled = Inputs(bins, smooth, inputs.logit, inputs.level)
    if len(smooth_rows):
        shuffled = with_prior(bins, smooth, ensemble.encoder.prior)
    parts = (member.predictor.reading(bin_rows) for member in ensemble.members)
    return np.array([part.predict(shuffled) - part.predict(inputs) for part in parts])


def permutation_importance(
    ensemble: Ensemble, matrix: TrainingMatrix, pool: Sequence[Candidate], seed: int
) -> pd.DataFrame:
    """A row per family, with an empty `feature`, and one per feature; each part most important first.

    Herring's surviving trees are scored one by one, each out of bag, and averaged. Any other ensemble is
    scored as a whole.
    """
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(matrix))[: max(FEWEST_ROWS, round(ROW_SHARE * len(matrix)))])
    inputs, order = matrix.take(rows), rng.permutation(len(rows))
    families = (PUBLISHED if matrix.method.published_features_only else FAMILIES) if len(rows) else ()
    names = {member.name for member in ensemble.members}
    out_of_bag = [~np.isnan(held_out()[rows]) for member, held_out in pool if member.name in names]
    if matrix.method.weighs_each_tree and out_of_bag:
        scored = np.array(out_of_bag)
        mixing = np.eye(len(scored))
    else:
        scored, mixing = np.ones((1, len(rows)), bool), ensemble.weights[None]
    errors = mixing @ [member.predictor.predict(inputs) for member in ensemble.members] - matrix.target[rows]

    def rise(columns: Sequence[str]) -> float:
        if not set(columns) & set(ensemble.encoder.columns):
            return 0.0
        change = (errors + mixing @ _shifts(ensemble, inputs, columns, order)) ** 2 - errors**2
        return float(np.mean((change * scored).sum(axis=1) / np.maximum(scored.sum(axis=1), 1)))

    groups = [(family.name, "", family.columns) for family in families]
    groups += [(family.name, column, (column,)) for family in families for column in family.columns]
    records = [
        (family, feature, round(rise(columns), 7))
        for family, feature, columns in progress(groups, "importance")
    ]
    records.sort(key=lambda record: (record[1] != "", -record[2]))
    return pd.DataFrame(records, columns=["family", "feature", "importance"])
