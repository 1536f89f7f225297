"""Solve for the ensemble's weights from the base models' held-out errors."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from wikicast.forecast.ensemble.moments import AS_FLOAT32, error_moments
from wikicast.forecast.ensemble.simplex import nearest_semidefinite, simplex_weights
from wikicast.forecast.features.log_features import LOG_FEATURES
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.herring.weights import sequential_weights
from wikicast.forecast.models.base import CandidateModel, EnsembleMember
from wikicast.forecast.models.registry import MODELS
from wikicast.forecast.models.softplus import SoftplusRegression
from wikicast.runtime.jobs import log

HALF_LIFE = 12  # of the sample weights, in offsets
# On the scale of `ModelKind.weight`. The prior describes a natural population, which a corrected one is not.
PRIOR_WEIGHT, PRIOR_WEIGHT_IF_CORRECTED = 0.3, 0.01


def mean_held_out(held_out: Iterable[np.ndarray], weights: Sequence[float], rows: int) -> np.ndarray:
    """Average each row's predictions over the members that held it out. The result is NaN if none did."""
    total, weight_present = np.zeros((2, rows))
    for values, weight in zip(held_out, weights, strict=True):
        values = AS_FLOAT32.take(values.view(np.uint16))
        total += weight * np.nan_to_num(values)
        weight_present += weight * (values == values)
    return total / np.where(weight_present > 0, weight_present, np.nan)


def _averaged(kind: str, models: Sequence[CandidateModel], rows: int) -> CandidateModel:
    predictors = [member.predictor for member, _ in models]
    member = EnsembleMember(kind, f"mean of {len(models)} {kind}", {}, predictors[0].mean(predictors))
    held_out = mean_held_out((model.held_out() for model in models), [1] * len(models), rows)
    return CandidateModel(member, held_out.astype(np.float16).view)


def _candidates(pool: Sequence[CandidateModel], matrix: TrainingMatrix) -> list[CandidateModel]:
    """List what is weighed: the prior, then each kind. One tree's errors are too noisy to weigh it alone."""
    candidates = []
    if matrix.has_prior:
        prior = EnsembleMember("prior", "prior", {}, SoftplusRegression(np.zeros(len(LOG_FEATURES) + 1)))
        candidates.append(CandidateModel(prior, matrix.prior_forecast.astype(np.float16).view))
    for name, kind in MODELS.items():
        models = [model for model in pool if model.member.kind == name]
        candidates += [_averaged(name, models, len(matrix))] if models and kind.averaged else models
    return candidates


def shrunk_weights(moments: np.ndarray, default: np.ndarray, penalty: float) -> np.ndarray:
    """Minimise the ensemble's error plus `penalty` times the chi-squared distance from `default` weights."""
    return simplex_weights(nearest_semidefinite(moments) + np.diag(penalty / default))


def _default_weights(kinds: Sequence[str], is_corrected: bool) -> np.ndarray:
    """Split each kind's weight evenly among its members, and normalise."""
    by_kind = {name: kind.weight for name, kind in MODELS.items()}
    by_kind["prior"] = PRIOR_WEIGHT_IF_CORRECTED if is_corrected else PRIOR_WEIGHT
    sizes = Counter(kinds)
    weights = np.array([by_kind[kind] / sizes[kind] for kind in kinds])
    return weights / weights.sum()


def fit_weights(
    pool: Sequence[CandidateModel], matrix: TrainingMatrix, *, solve: bool, shrinkage: float, threads: int = 1
) -> tuple[list[CandidateModel], np.ndarray]:
    """Return the members with a positive weight, and those weights. Without `solve`, use the defaults."""
    if matrix.method.weighs_each_tree and solve:
        solved = sequential_weights(pool, matrix.target, threads)
        candidates = [pool[number] for number in solved]
        weights = np.array(list(solved.values()))
    else:
        candidates = _candidates(pool, matrix)
        weights = _default_weights([member.kind for member, _ in candidates], matrix.correction is not None)
        if solve and len(candidates) > 1:
            held_out = [candidate.held_out() for candidate in candidates]
            moments = error_moments(held_out, matrix.target, matrix.recency_weights(HALF_LIFE))
            # An editor's samples overlap, so the evidence grows with editors and not with rows.
            penalty = shrinkage * moments.diagonal().mean() / np.sqrt(len(np.unique(matrix.editor)))
            weights = shrunk_weights(moments, weights, penalty)
    log.info("%d of %d members have weight", np.count_nonzero(weights), len(pool) + matrix.has_prior)
    return [candidates[at] for at in np.flatnonzero(weights)], weights[weights > 0]
