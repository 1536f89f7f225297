"""The default way to combine members: a logistic blend of their scores for each (document, label) candidate,
corrected by gradient-boosted trees that also see the other candidates and which labels go together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.stats.forest import Forest
from wikicast.stats.links import sigmoid
from wikicast.stats.logistic import LogisticFit, fit_logistic
from wikicast.stats.trees import LIGHTGBM_OPTIONS
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.candidates import (
    PER_MEMBER,
    Candidates,
    candidates_of,
    co_occurrence,
    company_of,
    tree_rows,
)
from wikicast.tagging.ensemble.selection import Worth
from wikicast.tagging.matrices import Matrix, column_counts, looked_up
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.ranked import Ranked

_CANDIDATES, _CANDIDATES_OF_MANY, _LEADERS = 20, 64, 10
_BLEND_CANDIDATES = 300_000
# Trees learn from a sample of the wrong candidates that the blend already puts under this chance.
_UNLIKELY, _LEAST_SAMPLED = 0.02, 0.1
_PRIOR_STRENGTH = 10.0
_TREES = LIGHTGBM_OPTIONS | {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 31,
    "max_depth": 7,
    "min_data_in_leaf": 50,
    "lambda_l2": 30,
    "feature_fraction": 0.5,
}


def _ranked(candidates: Candidates, logits: np.ndarray) -> Ranked:
    return Ranked.among(candidates.labels, sigmoid(logits.clip(-12, 12)) * candidates.filled, logits.shape[1])


@storable("BoostedStack")
class BoostedStack:
    places: int
    sizes: np.ndarray  # each label's training documents
    together: Matrix
    blend: np.ndarray
    trees: Forest
    leaders: int | None = None  # the likeliest candidates, to which each is compared; None for all
    kinship: LabelRelations | None = None
    margin: ClassVar[int] = 0

    def counting(self, truth: Matrix) -> "BoostedStack":
        return replace(self, sizes=column_counts(truth), together=co_occurrence(truth))

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        candidates = candidates_of(rankings, self.sizes, self.kinship, self.places)
        blend = candidates.blended(self.blend)
        company = company_of(candidates.labels, blend, self.leaders, self.sizes, self.together, self.kinship)
        corrections = self.trees.predict(tree_rows(candidates, blend, company, lengths))
        return _ranked(candidates, blend + corrections.reshape(blend.shape))


def _heldout_candidates(
    rankings: Sequence[Ranked], segments: Splits, kinship: LabelRelations | None
) -> tuple[Candidates, np.ndarray]:
    """The candidates, and which are right. Labels are counted only on the documents that a fold's members
    learnt from. Counts over all documents would give away which rare labels are in the fold.
    """
    places = max(
        _CANDIDATES_OF_MANY if segments.many_labels else _CANDIDATES, round(4 * segments.usual_count)
    )
    folds = [
        candidates_of([ranked[rows] for ranked in rankings], column_counts(learnt), kinship, places)
        for learnt, rows in segments.fold_labels()
    ]
    held = Candidates(*(np.concatenate(parts)[segments.file_order] for parts in zip(*folds, strict=True)))
    return held, (looked_up(segments.truth[segments.heldout], held.labels) > 0) & held.filled


def _fit_blend(held: Candidates, right: np.ndarray, members: int) -> LogisticFit:
    # With few documents the blend stays near the mean of the members' features.
    prior = np.array([1 / members] * PER_MEMBER * members + [0, 0])
    sample = slice(None, None, -(-right.size // _BLEND_CANDIDATES))
    filled = held.filled[sample]
    return fit_logistic(held.features[sample][filled], right[sample][filled], prior, _PRIOR_STRENGTH)


def weigh_by_blend(
    rankings: Sequence[Ranked],
    lengths: np.ndarray,
    segments: Splits,
    seed: int,
    kinship: LabelRelations | None = None,
) -> Worth:
    """Minus the share by which the blend's log loss grows without the other members, to second order."""
    blend = _fit_blend(*_heldout_candidates(rankings, segments, kinship), len(rankings))
    covariance = np.linalg.inv(blend.curvature)
    owners = np.repeat(np.arange(len(rankings)), PER_MEMBER)

    def worth(members: Sequence[int]) -> float:
        dropped = np.flatnonzero(~np.isin(owners, members))
        lost = blend.coefficients[dropped]
        return float(-lost @ np.linalg.solve(covariance[np.ix_(dropped, dropped)], lost) / 2 / blend.loss)

    return worth


def fit_boosted_stack(
    rankings: Sequence[Ranked],
    lengths: np.ndarray,
    segments: Splits,
    seed: int,
    kinship: LabelRelations | None = None,
    rounds: int = 300,
) -> tuple[BoostedStack, Ranked]:
    """Trees are grown on each half of the documents and score the other half. The model is their mean."""
    import lightgbm

    held, right = _heldout_candidates(rankings, segments, kinship)
    coefficients = _fit_blend(held, right, len(rankings)).coefficients
    blend = held.blended(coefficients)
    companies = [
        company_of(
            held.labels[own], blend[own], _LEADERS, column_counts(learnt), co_occurrence(learnt), kinship
        )
        for learnt, own in segments.fold_labels()
    ]
    rows = tree_rows(held, blend, np.concatenate(companies)[segments.file_order], lengths)

    random, places = np.random.default_rng(seed), blend.shape[1]
    groups = np.unique(segments.groups[segments.heldout], return_inverse=True)[1]
    halves = np.repeat(random.permutation(groups.max() + 1)[groups] % 2, places)
    sampled = (sigmoid(blend) / _UNLIKELY).clip(_LEAST_SAMPLED, 1)
    # Each document's first candidate stays, so that no half is empty.
    sampled = np.where(right | (np.arange(places) == 0), 1, sampled).ravel()
    drawn = random.random(len(sampled)) < sampled * held.filled.ravel()
    weights = np.repeat(segments.weights[segments.heldout], places) / sampled
    options, logits, boosters = _TREES | {"seed": seed}, blend.ravel().astype(np.float64), []
    data = lightgbm.Dataset(
        rows[drawn], right.ravel()[drawn], weight=weights[drawn], init_score=logits[drawn], params=options
    )
    for half in (0, 1):
        stop = lightgbm.early_stopping(15, verbose=False, min_delta=2e-5)
        grown, checked = (
            data.subset(np.flatnonzero(halves[drawn] == own).tolist()) for own in (half, 1 - half)
        )
        boosters.append(lightgbm.train(options, grown, rounds, valid_sets=[checked], callbacks=[stop]))
        log.info("%d trees on %d candidates", boosters[-1].best_iteration, grown.num_data())
        logits[halves != half] += Forest.from_lightgbm(boosters[-1:]).predict(rows[halves != half])

    counts = column_counts(segments.truth), co_occurrence(segments.truth)
    stack = BoostedStack(places, *counts, coefficients, Forest.from_lightgbm(boosters), _LEADERS, kinship)
    return stack, _ranked(held, logits.reshape(blend.shape))
