"""Weighing the members by their held-out errors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wikicast.forecast.ensemble.moments import AS_FLOAT32, Mapper, error_moments
from wikicast.forecast.ensemble.simplex import nearest_semidefinite, simplex_weights
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.models.base import Candidate, Member
from wikicast.forecast.models.smooth import Softplus
from wikicast.runtime.jobs import log, progress

HALF_LIFE = 12  # offsets
# Editors held out from the same dates flatter the trees, which fit what is passing. Any other kind has 1.
USUAL_SHARES = {"prior": 0.3, "trees": 0.3, "boosters": 1.0, "smooth": 2.0}
_MEMBERS_AT_ONCE = 50


def sequential_weights(pool: Sequence[Candidate], target: np.ndarray, each: Mapper = map) -> dict[int, float]:
    """Herring's solve: add one member at a time, solve, and drop those of negligible weight for good."""
    weights: dict[int, float] = {}
    held_out: dict[int, np.ndarray] = {}
    count = len(pool)
    for first in progress(range(0, count, _MEMBERS_AT_ONCE), "weighing batches of trees"):
        newcomers = range(first, min(first + _MEMBERS_AT_ONCE, count))
        place = {member: at for at, member in enumerate([*weights, *newcomers])}
        held_out = {member: held_out[member] for member in weights}
        held_out |= zip(newcomers, each(lambda member: pool[member].held_out(), newcomers), strict=True)
        moments = error_moments(list(held_out.values()), target, each=each)
        for newcomer in newcomers:
            members = [*weights, newcomer]
            places = [place[member] for member in members]
            solved = simplex_weights(nearest_semidefinite(moments[np.ix_(places, places)]))
            weights = {member: weight for member, weight in zip(members, solved, strict=True) if weight}
    return weights


def mean_held_out(held_out: Iterable[np.ndarray], weights: Sequence[float], rows: int) -> np.ndarray:
    """For each row, the weighted mean of the members that held it out; NaN if none did."""
    total, weight_present = np.zeros((2, rows))
    for values, weight in zip(held_out, weights, strict=True):
        values = AS_FLOAT32.take(values.view(np.uint16))
        total += weight * np.nan_to_num(values)
        weight_present += weight * (values == values)
    return total / np.where(weight_present > 0, weight_present, np.nan)


def _pooled(pool: Sequence[Candidate], matrix: TrainingMatrix) -> list[Candidate]:
    """The prior, the trees as one forest, and the other members. One tree's errors are too noisy to weigh."""
    candidates = []
    if matrix.has_prior:
        prior = Member("prior", "prior", {}, Softplus(np.zeros(len(NAMES) + 1)))
        candidates.append(Candidate(prior, matrix.level.astype(np.float16).view))
    if trees := [candidate for candidate in pool if candidate.member.kind == "trees"]:
        predictors = [member.predictor for member, _ in trees]
        forest = Member("trees", f"mean of {len(trees)} trees", {}, predictors[0].mean(predictors))
        held_out = mean_held_out((tree.held_out() for tree in trees), [1] * len(trees), len(matrix))
        candidates.append(Candidate(forest, held_out.astype(np.float16).view))
    return candidates + [candidate for candidate in pool if candidate.member.kind != "trees"]


def shrunk_weights(moments: np.ndarray, usual: np.ndarray, pull: float) -> np.ndarray:
    """Minimise the ensemble's error plus `pull` times the chi-squared distance from the `usual` weights."""
    return simplex_weights(nearest_semidefinite(moments) + np.diag(pull / usual))


def _usual_weights(kinds: Sequence[str], corrected: bool) -> np.ndarray:
    """The members of a kind split its share evenly."""
    # The prior describes a natural population, which a corrected one is not.
    shares, sizes = USUAL_SHARES | ({"prior": 0.01} if corrected else {}), Counter(kinds)
    usual = np.array([shares.get(kind, 1.0) / sizes[kind] for kind in kinds])
    return usual / usual.sum()


def weigh(
    pool: Sequence[Candidate], matrix: TrainingMatrix, *, solve: bool, shrinkage: float, threads: int = 1
) -> tuple[list[Candidate], np.ndarray]:
    """The members that have any weight, and their weights."""
    if matrix.method.weighs_each_tree and solve:
        with ThreadPoolExecutor(threads) as workers:
            solved = sequential_weights(pool, matrix.target, workers.map)
        candidates = [pool[number] for number in solved]
        weights = np.array(list(solved.values()))
    else:
        candidates = _pooled(pool, matrix)
        weights = _usual_weights([member.kind for member, _ in candidates], matrix.correction is not None)
        if solve and len(candidates) > 1:
            moments = error_moments(
                [held_out() for _, held_out in candidates], matrix.target, matrix.recency(HALF_LIFE)
            )
            # An editor's samples overlap, so the evidence grows with editors and not with rows.
            pull = shrinkage * moments.diagonal().mean() / np.sqrt(len(np.unique(matrix.editor)))
            weights = shrunk_weights(moments, weights, pull)
    log.info("%d of %d members have weight", np.count_nonzero(weights), len(pool) + matrix.has_prior)
    return [candidates[at] for at in np.flatnonzero(weights)], weights[weights > 0]
