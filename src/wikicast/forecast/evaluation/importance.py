"""Permutation importance: the rise in mean squared log error when features are shuffled among the samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wikicast.forecast.ensemble.ensemble import Ensemble
from wikicast.forecast.features.definition import FAMILIES, PUBLISHED
from wikicast.forecast.features.encoding import Encoder, Inputs, with_prior
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.models.base import Candidate
from wikicast.runtime.jobs import progress

# Rows scored: every shuffle costs a pass of the ensemble over them.
FEWEST_ROWS, ROW_SHARE = 2500, 0.01


def _shuffled(encoder: Encoder, inputs: Inputs, columns: Sequence[str], order: np.ndarray) -> Inputs:
    """The inputs with `columns` in another `order`."""
    bin_rows = np.flatnonzero(np.isin(encoder.columns, columns))
    smooth_rows = np.flatnonzero(np.isin(NAMES, columns))
    bins, smooth = inputs.bins.copy(), inputs.smooth.copy()
    bins[bin_rows], smooth[smooth_rows] = bins[bin_rows][:, order], smooth[smooth_rows][:, order]
    return with_prior(bins, smooth, encoder.prior) if len(smooth_rows) else replace(inputs, bins=bins)


def permutation_importance(
    ensemble: Ensemble, matrix: TrainingMatrix, pool: Sequence[Candidate], seed: int
) -> pd.DataFrame:
    """A row per family, with an empty `feature`, and one per feature; each part most important first.

    Herring's surviving trees are scored one by one, each out of bag, and averaged. Any other ensemble is
    scored as a whole.
    """
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(matrix))[: max(FEWEST_ROWS, round(ROW_SHARE * matrix.samples))])
    inputs, order = matrix.take(rows), rng.permutation(len(rows))
    families = (PUBLISHED if matrix.method.published_features_only else FAMILIES) if len(rows) else ()
    names = {member.name for member in ensemble.members}
    out_of_bag = [~np.isnan(held_out()[rows]) for member, held_out in pool if member.name in names]
    if matrix.method.weighs_each_tree and out_of_bag:
        scored = np.array(out_of_bag)
        mixing = np.eye(len(scored))
    else:
        scored, mixing = np.ones((1, len(rows)), bool), ensemble.weights[None]

    def error(given: Inputs) -> float:
        forecasts = mixing @ [member.predictor.predict(given) for member in ensemble.members]
        squares = (forecasts - matrix.target[rows]) ** 2 * scored
        return float(np.mean(squares.sum(axis=1) / np.maximum(scored.sum(axis=1), 1)))

    def rise(columns: Sequence[str]) -> float:
        varies = set(columns) & set(ensemble.encoder.columns)
        return error(_shuffled(ensemble.encoder, inputs, columns, order)) - least if varies else 0.0

    least = error(inputs)
    groups = [(family.name, "", family.columns) for family in families]
    groups += [(family.name, column, (column,)) for family in families for column in family.columns]
    records = [
        (family, feature, round(rise(columns), 7))
        for family, feature, columns in progress(groups, "importance")
    ]
    records.sort(key=lambda record: (record[1] != "", -record[2]))
    return pd.DataFrame(records, columns=["family", "feature", "importance"])
