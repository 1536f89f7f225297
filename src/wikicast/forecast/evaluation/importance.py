"""Permutation importance: the rise in mean squared log error when features are shuffled among the samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wikicast.forecast.ensemble.ensemble import ForecastEnsemble
from wikicast.forecast.evaluation.repredict import repredictor
from wikicast.forecast.features.definition import FAMILIES, PUBLISHED
from wikicast.forecast.features.encoding import EncodedSamples, FeatureEncoder, with_prior
from wikicast.forecast.features.log_features import LOG_FEATURES
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.herring.importance import out_of_bag_error
from wikicast.forecast.models.base import CandidateModel
from wikicast.runtime.jobs import progress

# How many rows are scored. Every shuffle costs a partial pass of the ensemble over them.
MIN_ROWS, ROW_SHARE = 2500, 0.01


def _permuted(
    encoder: FeatureEncoder, inputs: EncodedSamples, columns: Sequence[str], order: np.ndarray
) -> EncodedSamples:
    """Copy the inputs, with the values of `columns` in another `order`."""
    binned = np.flatnonzero(np.isin(encoder.columns, columns))
    logged = np.flatnonzero(np.isin(LOG_FEATURES, columns))
    bins, log_features = inputs.bins.copy(), inputs.log_features.copy()
    bins[binned], log_features[logged] = bins[binned][:, order], log_features[logged][:, order]
    return with_prior(bins, log_features, encoder.prior) if len(logged) else replace(inputs, bins=bins)


def permutation_importance(
    ensemble: ForecastEnsemble, matrix: TrainingMatrix, pool: Sequence[CandidateModel], seed: int
) -> pd.DataFrame:
    """Compute importance.csv: first the families, with an empty `feature`, then the features, each by rank.

    Trees that were weighed one by one are scored one by one, as Herring did. Any other ensemble is scored as
    a whole, on training samples.
    """
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(matrix))[: max(MIN_ROWS, round(ROW_SHARE * matrix.samples))])
    inputs, target, order = matrix.take(rows), matrix.target[rows], rng.permutation(len(rows))
    header = ["family", "feature", "importance"]
    if not len(rows):
        return pd.DataFrame([], columns=header)

    def ensemble_error(forecasts: list[np.ndarray]) -> float:
        return float(np.mean((ensemble.weights @ forecasts - target) ** 2))

    is_by_tree = {member.name for member in ensemble.members} <= {member.name for member, _ in pool}
    is_by_tree &= matrix.method.weighs_each_tree
    error = out_of_bag_error(ensemble.members, pool, rows, target) if is_by_tree else ensemble_error
    unshuffled = error([member.predictor.predict(inputs) for member in ensemble.members])
    repredictors = [repredictor(member.predictor, inputs) for member in ensemble.members]

    def importance(columns: Sequence[str]) -> float:
        if set(columns).isdisjoint(ensemble.encoder.columns):
            return 0.0
        is_shuffled = np.isin(ensemble.encoder.columns, columns)
        shuffled = _permuted(ensemble.encoder, inputs, columns, order)
        return round(error([predict(shuffled, is_shuffled) for predict in repredictors]) - unshuffled, 7)

    families = PUBLISHED if matrix.method.published_features_only else FAMILIES
    groups = [(family.name, "", family.columns) for family in families]
    groups += [(family.name, column, (column,)) for family in families for column in family.columns]
    records = [
        (family, feature, importance(columns)) for family, feature, columns in progress(groups, "importance")
    ]
    records.sort(key=lambda record: (record[1] != "", -record[2]))
    return pd.DataFrame(records, columns=header)
