"""The default way to combine members: a logistic blend of their scores for each (document, label) candidate,
corrected by gradient-boosted trees that also see the other candidates and which labels go together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.stats.forest import Forest
from wikicast.stats.links import log_odds, sigmoid
from wikicast.stats.logistic import LogisticFit, fit_logistic
from wikicast.stats.trees import LIGHTGBM_OPTIONS
from wikicast.tagging.combine.selection import Worth
from wikicast.tagging.matrices import Matrix, chunks, column_counts, looked_up, transposed
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.ranked import Ranked

_CANDIDATES = 12
_BLEND_DOCUMENTS = 20_000
_PRIOR_STRENGTH = 10.0
_PER_MEMBER = 2
_TREES = LIGHTGBM_OPTIONS | {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 31,
    "max_depth": 7,
    "min_data_in_leaf": 50,
    "lambda_l2": 30,
    "feature_fraction": 0.5,
}


def _candidates(rankings: Sequence[Ranked], sizes: np.ndarray, places: int) -> np.ndarray:
    """Documents by places: the labels with examples that the members rank highest, by reciprocal rank."""
    parts = []
    for rows in chunks(len(rankings[0]), len(sizes)):
        votes = np.zeros((rows.stop - rows.start, len(sizes)), np.float32)
        votes[:, sizes == 0] = -len(rankings)
        for own in (ranked[rows] for ranked in rankings):
            ranks = 3 + np.arange(own.scores.shape[1])
            votes[np.arange(len(own))[:, None], own.labels] += (own.scores > 0) / ranks
        parts.append(Ranked.of(votes, places).labels)
    return np.vstack(parts)


def _blend_features(rankings: Sequence[Ranked], labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Documents by places by features: two for each member, the log of the label's frequency, and 1."""
    columns = []
    for ranked in rankings:
        # A label that a member did not rank scores at most what its last one does.
        scores = np.maximum(looked_up(ranked.matrix(len(sizes)), labels), ranked.scores[:, -1:])
        columns += [log_odds(scores), scores / np.maximum(ranked.scores[:, :1], 1e-30)]
    frequency = np.log(np.maximum(sizes, 1) / sizes.max())[labels]
    return np.stack([*columns, frequency, np.ones(labels.shape)], axis=-1, dtype=np.float32)


def _blended(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # Not a matrix product, whose rounding would depend on the number of documents.
    return np.sum(features * weights.astype(np.float32), axis=-1)


def _lead(values: np.ndarray) -> np.ndarray:
    """How far each candidate is ahead of the best other one."""
    ordered = np.sort(values, axis=1)
    return values - np.where(values == ordered[:, -1:], ordered[:, -2:][:, :1], ordered[:, -1:])


def _company(together: Matrix, labels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """How often each candidate goes with the document's other likely labels, and how often it is alone."""
    parts = []
    for rows in chunks(len(labels), labels.shape[1] ** 2):
        own, others = labels[rows], chances[rows, None, :] * (1 - np.eye(labels.shape[1], dtype=np.float32))
        both = looked_up(together, own[:, None, :], own[:, :, None])
        sizes = np.einsum("dii->di", both) + 2
        given_other, given_own = others * both / sizes[:, None, :], others * both / sizes[:, :, None]
        mass = others.sum(axis=2) + 1e-6
        columns = [given_other.sum(axis=2) / mass, given_other.max(axis=2), given_own.sum(axis=2) / mass]
        # The last column of `together` counts the documents that have only this label.
        alone = looked_up(together, np.array(together.shape[1] - 1), own) / sizes
        parts.append(np.stack([*columns, alone], axis=-1))
    return np.concatenate(parts)


def _co_occurrence(truth: Matrix) -> Matrix:
    single = Matrix((np.diff(truth.indptr) == 1).astype(np.float32)[:, None])
    return (transposed(truth) @ sparse.hstack([truth, single], format="csr")).sorted_indices()


def _tree_features(
    features: np.ndarray, blend: np.ndarray, company: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    chances = sigmoid(blend)
    total = chances.sum(axis=1, keepdims=True)
    columns = [_lead(features[..., at]) for at in range(0, features.shape[2] - 2, _PER_MEMBER)]
    columns += [features[..., at] for at in range(0, features.shape[2] - 1, _PER_MEMBER)]
    columns += [blend, _lead(blend), np.argsort(np.argsort(-blend, kind="stable")), chances / (total + 1e-30)]
    columns += [
        total - chances,
        blend.max(axis=1, keepdims=True),
        lengths[:, None],
        *company.transpose(2, 0, 1),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)


def _ranked(labels: np.ndarray, logits: np.ndarray) -> Ranked:
    best = Ranked.of(sigmoid(logits.clip(-12, 12)), labels.shape[1])
    return Ranked(np.take_along_axis(labels, best.labels, axis=1), best.scores)


@storable("BoostedStack")
class BoostedStack:
    places: int
    sizes: np.ndarray  # each label's training documents
    together: Matrix
    blend: np.ndarray
    trees: Forest
    margin: ClassVar[int] = 0

    def counting(self, truth: Matrix) -> "BoostedStack":
        return replace(self, sizes=column_counts(truth), together=_co_occurrence(truth))

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        labels = _candidates(rankings, self.sizes, self.places)
        features = _blend_features(rankings, labels, self.sizes)
        blend = _blended(features, self.blend)
        rows = _tree_features(features, blend, _company(self.together, labels, sigmoid(blend)), lengths)
        return _ranked(
            labels, blend + self.trees.predict(rows.reshape(-1, rows.shape[2])).reshape(blend.shape)
        )


class _Candidates(NamedTuple):
    """Held-out documents by places."""

    labels: np.ndarray
    right: np.ndarray
    features: np.ndarray


def _heldout_candidates(rankings: Sequence[Ranked], segments: Segments) -> _Candidates:
    """Labels are counted only on the documents that a fold's members learnt from. Counts over all documents
    would give away which rare labels are in the fold.
    """
    places = max(_CANDIDATES, round(4 * segments.usual_count))
    truth, folds = segments.truth[segments.heldout], []
    for learnt, rows in segments.folds():
        sizes, own = column_counts(learnt), [ranked[rows] for ranked in rankings]
        labels = _candidates(own, sizes, places)
        right = (looked_up(truth[rows], labels) > 0) & (sizes[labels] > 0)
        folds.append(_Candidates(labels, right, _blend_features(own, labels, sizes)))
    return _Candidates(*(np.concatenate(parts)[segments.file_order] for parts in zip(*folds, strict=True)))


def _fit_blend(held: _Candidates, members: int) -> LogisticFit:
    # With few documents the blend stays near the mean of the members' features.
    prior = np.array([1 / members] * _PER_MEMBER * members + [0, 0])
    sample = slice(None, None, -(-len(held.labels) // _BLEND_DOCUMENTS))
    rows = held.features[sample].reshape(-1, len(prior))
    return fit_logistic(rows, held.right[sample].ravel(), prior, _PRIOR_STRENGTH)


def weigh_by_blend(rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int) -> Worth:
    """Minus the share by which the blend's log loss grows without the other members, to second order."""
    blend = _fit_blend(_heldout_candidates(rankings, segments), len(rankings))
    covariance = np.linalg.inv(blend.curvature)
    owners = np.repeat(np.arange(len(rankings)), _PER_MEMBER)

    def worth(members: Sequence[int]) -> float:
        dropped = np.flatnonzero(~np.isin(owners, members))
        lost = blend.coefficients[dropped]
        return float(-lost @ np.linalg.solve(covariance[np.ix_(dropped, dropped)], lost) / 2 / blend.loss)

    return worth


def fit_boosted_stack(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int, rounds: int = 300
) -> tuple[BoostedStack, Ranked]:
    """Trees are grown on each half of the documents and score the other half. The model is their mean."""
    import lightgbm

    held = _heldout_candidates(rankings, segments)
    coefficients = _fit_blend(held, len(rankings)).coefficients
    blend = _blended(held.features, coefficients)
    company = np.zeros((*blend.shape, 4), np.float32)
    for learnt, own in segments.folds():
        company[own] = _company(_co_occurrence(learnt), held.labels[own], sigmoid(blend[own]))
    features = _tree_features(held.features, blend, company, lengths)

    rows, places = features.reshape(-1, features.shape[2]), blend.shape[1]
    options = _TREES | {"seed": seed}
    weights = np.repeat(segments.weights[segments.heldout], places)
    data = lightgbm.Dataset(
        rows, held.right.ravel(), weight=weights, init_score=blend.ravel(), params=options
    )
    groups = np.unique(segments.groups[segments.heldout], return_inverse=True)[1]
    lots = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    halves = [np.flatnonzero(np.repeat(lots % 2 == half, places)) for half in (0, 1)]
    boosters, logits = [], blend.ravel().astype(np.float64)
    for own, other in (halves, halves[::-1]):
        stop = lightgbm.early_stopping(15, verbose=False, min_delta=2e-5)
        grown, checked = data.subset(own.tolist()), data.subset(other.tolist())
        boosters.append(lightgbm.train(options, grown, rounds, valid_sets=[checked], callbacks=[stop]))
        log.info("%d trees on %d candidates", boosters[-1].best_iteration, len(own))
        logits[other] += Forest.from_lightgbm(boosters[-1:]).predict(rows[other])

    sizes, together = column_counts(segments.truth), _co_occurrence(segments.truth)
    stack = BoostedStack(places, sizes, together, coefficients, Forest.from_lightgbm(boosters))
    return stack, _ranked(held.labels, logits.reshape(blend.shape))
