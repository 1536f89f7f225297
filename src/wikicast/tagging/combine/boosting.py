"""The default way to combine members: a logistic blend of their scores for each (document, label) candidate,
corrected by gradient-boosted trees that also see the other candidates and which labels go together.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.stats.forest import Forest
from wikicast.stats.links import log_odds
from wikicast.stats.logistic import fit_logistic
from wikicast.tagging.matrices import Matrix, chunks, column_counts, looked_up, transposed
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.ranked import Ranked

_CANDIDATES = 12
_BLEND_DOCUMENTS = 20_000
_PRIOR_STRENGTH = 10.0
_PER_MEMBER = 2
_TREES = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 31,
    "max_depth": 7,
    "min_data_in_leaf": 50,
    "lambda_l2": 30,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


def _candidates(rankings: Sequence[Ranked], sizes: np.ndarray, places: int) -> np.ndarray:
    """Documents by places: the labels with examples that the members rank highest, by reciprocal rank."""
    parts = []
    for rows in chunks(len(rankings[0]), len(sizes)):
        votes = np.tile(
            np.where(sizes > 0, 0, -len(rankings)).astype(np.float32), (rows.stop - rows.start, 1)
        )
        for ranked in rankings:
            own = ranked[rows]
            votes[np.arange(len(own))[:, None], own.labels] += (own.scores > 0) / (
                3 + np.arange(own.scores.shape[1])
            )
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
    chances = expit(blend)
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
    best = Ranked.of(expit(logits.clip(-12, 12)), labels.shape[1])
    return Ranked(np.take_along_axis(labels, best.labels, axis=1), best.scores)


@storable("BoostedStack")
class BoostedStack:
    places: int
    sizes: np.ndarray  # each label's training documents
    together: Matrix
    blend: np.ndarray
    trees: Forest
    margin: ClassVar[int] = 0

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        labels = _candidates(rankings, self.sizes, self.places)
        features = _blend_features(rankings, labels, self.sizes)
        blend = _blended(features, self.blend)
        rows = _tree_features(features, blend, _company(self.together, labels, expit(blend)), lengths)
        return _ranked(
            labels, blend + self.trees.predict(rows.reshape(-1, rows.shape[2])).reshape(blend.shape)
        )


@storable("BlendEvidence")
class BlendEvidence:
    """The blend of the whole pool, from which the loss of any smaller one is estimated to second order."""

    weights: np.ndarray
    covariance: np.ndarray
    loss: float

    def worth(self, members: Sequence[int]) -> float:
        """Minus the share by which the log loss grows without the other members."""
        dropped = np.flatnonzero(~np.isin(np.arange(len(self.weights) - 2) // _PER_MEMBER, members))
        lost = self.weights[dropped]
        return float(-lost @ np.linalg.solve(self.covariance[np.ix_(dropped, dropped)], lost) / 2 / self.loss)


class _Heldout:
    """The held-out documents' candidates, and the blend that fits them.

    Labels are counted only on the documents that a fold's members learnt from. Counts over all documents
    would give away which rare labels are in the fold.
    """

    def __init__(self, rankings: Sequence[Ranked], segments: Segments) -> None:
        self.places = max(_CANDIDATES, round(4 * segments.usual_count))
        self.folds = [
            (segments.truth[learnt], np.searchsorted(segments.heldout, held))
            for learnt, held in segments.rounds
        ]
        parts = []
        for learnt, rows in self.folds:
            sizes, own = column_counts(learnt), [ranked[rows] for ranked in rankings]
            labels = _candidates(own, sizes, self.places)
            right = (looked_up(segments.truth[segments.heldout[rows]], labels) > 0) & (sizes[labels] > 0)
            parts.append((labels, right, _blend_features(own, labels, sizes)))
        order = np.argsort(np.concatenate([rows for _, rows in self.folds]))
        self.labels, self.right, self.features = (
            np.concatenate(part)[order] for part in zip(*parts, strict=True)
        )
        # With few documents the blend stays near the members' mean log odds.
        prior = np.array([1 / len(rankings), 1] * len(rankings) + [0, 0], np.float64)
        prior[1:-2:_PER_MEMBER] /= len(rankings)
        sample = slice(None, None, -(-len(self.labels) // _BLEND_DOCUMENTS))
        self.weights, self.curvature, self.loss = fit_logistic(
            self.features[sample].reshape(-1, len(prior)), self.right[sample].ravel(), prior, _PRIOR_STRENGTH
        )


def weigh_by_blend(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int
) -> BlendEvidence:
    held = _Heldout(rankings, segments)
    return BlendEvidence(held.weights, np.linalg.inv(held.curvature), held.loss)


def fit_boosted_stack(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int, rounds: int = 300
) -> tuple[BoostedStack, Ranked]:
    """Trees are grown on each half of the documents and score the other half. The model is their mean."""
    import lightgbm

    held = _Heldout(rankings, segments)
    blend = _blended(held.features, held.weights)
    lots = np.random.default_rng(seed).permutation(len(blend))
    company = np.zeros((*blend.shape, 4), np.float32)
    for learnt, own in held.folds:
        company[own] = _company(_co_occurrence(learnt), held.labels[own], expit(blend[own]))
    features = _tree_features(held.features, blend, company, lengths)
    rows, places = features.reshape(-1, features.shape[2]), blend.shape[1]
    options = _TREES | {"seed": seed, "feature_pre_filter": False}
    weights = np.repeat(segments.weights[segments.heldout], places)
    everything = lightgbm.Dataset(
        rows, held.right.ravel(), weight=weights, init_score=blend.ravel(), params=options
    )
    halves = [np.flatnonzero(np.repeat(lots % 2 == half, places)) for half in (0, 1)]
    boosters, logits = [], blend.ravel().astype(np.float64)
    for own, other in (halves, halves[::-1]):
        booster = lightgbm.train(
            options,
            everything.subset(own.tolist()),
            rounds,
            valid_sets=[everything.subset(other.tolist())],
            callbacks=[lightgbm.early_stopping(15, verbose=False, min_delta=2e-5)],
        )
        log.info("%d trees on %d candidates", booster.best_iteration, len(own))
        logits[other] += Forest.from_lightgbm([booster]).predict(rows[other])
        boosters.append(booster)
    sizes, together = column_counts(segments.truth), _co_occurrence(segments.truth)
    stack = BoostedStack(held.places, sizes, together, held.weights, Forest.from_lightgbm(boosters))
    return stack, _ranked(held.labels, logits.reshape(blend.shape))
