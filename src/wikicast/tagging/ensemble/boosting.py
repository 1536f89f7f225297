"""The default way to combine members: stacking by a logistic regression, corrected by gradient boosting.

Each pair of a document and a candidate label is one sample. The logistic regression, called the blend, sees
the members' scores. LightGBM starts from its logits, and also sees the document's other candidates.
Among many labels, the result is averaged with that of a perceptron on the same features.
"""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.stats.links import sigmoid, softplus
from wikicast.stats.logistic import LogisticFit, fit_logistic
from wikicast.stats.trees import LIGHTGBM_OPTIONS
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.calibration import WHOLE_RECORD_BIAS, SplineCalibration, fit_calibration
from wikicast.tagging.ensemble.candidates import (
    FEATURES_PER_MEMBER,
    CandidateLabels,
    context_features,
    count_co_occurrence,
    make_candidates,
    tree_features,
)
from wikicast.tagging.ensemble.evidence import TextEvidence
from wikicast.tagging.ensemble.perceptron import Perceptron, fit_perceptron
from wikicast.tagging.ensemble.selection import SubsetScorer
from wikicast.tagging.matrices import Matrix, column_counts, lookup, row_chunks
from wikicast.tagging.models.forest import Forest
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.ranked import Ranked

_CANDIDATES, _CANDIDATES_OF_MANY = 20, 96
_CONTEXT_LABELS = 10
_MAX_BLEND_SAMPLES = 300_000
_PRIOR_STRENGTH = 10.0
# Wrong candidates that the blend already puts under this probability are subsampled, down to the given rate.
_EASY_NEGATIVES, _EASY_NEGATIVES_OF_MANY = (0.02, 0.1), (0.08, 0.05)
_TREE_OPTIONS = LIGHTGBM_OPTIONS | {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 31,
    "max_depth": 7,
    "min_data_in_leaf": 50,
    "lambda_l2": 30,
    "feature_fraction": 0.5,
}
_TREE_OPTIONS_OF_MANY = {"num_leaves": 63, "max_depth": 8}
_PERCEPTRON_SHARES = 0.0, 0.25, 0.5


@storable("BoostedStack")
class BoostedStack:
    """Combines the members' rankings into calibrated probabilities."""

    n_candidates: int = field(metadata={"stored_as": "places"})
    label_counts: np.ndarray = field(metadata={"stored_as": "sizes"})  # each label's training documents
    co_occurrence: Matrix = field(metadata={"stored_as": "together"})
    blend: np.ndarray  # the coefficients of the logistic regression
    trees: Forest
    # How many of a document's likeliest candidates each candidate is compared with; None for all.
    n_context_labels: int | None = field(default=None, metadata={"stored_as": "leaders"})
    relations: LabelRelations | None = field(default=None, metadata={"stored_as": "kinship"})
    calibration: SplineCalibration | None = None
    refitted: bool = True  # whether the members were trained on all the documents, and not on a fold's
    perceptrons: Sequence[Perceptron] = ()
    perceptron_share: float = 0  # of the logits
    context_size: ClassVar[int] = 0  # no document affects another

    def with_label_counts(self, truth: Matrix) -> "BoostedStack":
        """Count the labels again, on the training documents of one fold."""
        return replace(
            self, label_counts=column_counts(truth), co_occurrence=count_co_occurrence(truth), refitted=False
        )

    def combine(
        self, rankings: Sequence[Ranked], lengths: np.ndarray, evidence: TextEvidence | None = None
    ) -> Ranked:
        """Rank each document's candidates by their probability."""
        candidates = make_candidates(rankings, self.label_counts, self.relations, self.n_candidates)
        candidates = _with_evidence(candidates, evidence)
        logits = candidates.blend_logits(self.blend)
        context = context_features(
            candidates.labels,
            logits,
            n_top=self.n_context_labels,
            label_counts=self.label_counts,
            co_occurrence=self.co_occurrence,
            relations=self.relations,
        )
        features = tree_features(candidates, logits, context, lengths)
        logits = logits + self.trees.predict(features).reshape(logits.shape)
        if self.perceptrons:
            by_document = features.reshape(*logits.shape, -1)
            second_opinion = sum(own.logits(by_document) for own in self.perceptrons) / len(self.perceptrons)
            logits += self.perceptron_share * (second_opinion - logits)
        if self.calibration:
            logits = self.calibration.apply(logits, refitted=self.refitted)
        return _rank(candidates, logits)


def fit_boosted_stack(
    rankings: Sequence[Ranked],
    lengths: np.ndarray,
    splits: Splits,
    seed: int,
    relations: LabelRelations | None = None,
    evidence: TextEvidence | None = None,
    max_trees: int = 300,
    bias_shares: np.ndarray = WHOLE_RECORD_BIAS,
) -> tuple[BoostedStack, Ranked]:
    """Fit the stack on out-of-fold predictions. Also return its ranking of those documents.

    A booster is trained on each half of the documents, and is stopped early on the other half, which it also
    ranks. The model is the mean of the two. `lengths` has a number, or a row of features, for each document.
    """
    candidates, correct = _heldout_candidates(rankings, splits, relations)
    candidates = _with_evidence(candidates, evidence)
    coefficients = _fit_blend(candidates, correct, len(rankings)).coefficients
    blend = candidates.blend_logits(coefficients)
    context_by_fold = [
        context_features(
            candidates.labels[positions],
            blend[positions],
            n_top=_CONTEXT_LABELS,
            label_counts=column_counts(truth),
            co_occurrence=count_co_occurrence(truth),
            relations=relations,
        )
        for truth, positions in splits.fold_truths()
    ]
    context = np.concatenate(context_by_fold)[splits.heldout_order]
    features = tree_features(candidates, blend, context, lengths)
    samples = _draw_samples(features, correct, candidates.filled, blend, splits, seed)
    options = _TREE_OPTIONS | (_TREE_OPTIONS_OF_MANY if splits.many_labels else {}) | {"seed": seed}
    boosters, logits = _fit_boosters(samples, blend, options, max_trees)
    perceptrons: list[Perceptron] = []
    share = 0.0
    if splits.many_labels:
        perceptrons, second_opinion = _fit_perceptrons(samples, blend.shape, seed)
        share = _best_share(logits, second_opinion, correct, candidates.filled)
        logits += share * (second_opinion - logits)
    refit_ratio = splits.truth.shape[0] / np.mean([max(len(train), 1) for train, _ in splits.folds])
    calibration = fit_calibration(
        logits[candidates.filled], correct[candidates.filled], float(refit_ratio), bias_shares
    )
    stack = BoostedStack(
        n_candidates=blend.shape[1],
        label_counts=column_counts(splits.truth),
        co_occurrence=count_co_occurrence(splits.truth),
        blend=coefficients,
        trees=Forest.from_lightgbm(boosters),
        n_context_labels=_CONTEXT_LABELS,
        relations=relations,
        calibration=calibration,
        perceptrons=perceptrons if share else (),
        perceptron_share=share,
    )
    return stack, _rank(candidates, calibration.apply(logits, refitted=False))


def blend_subset_scorer(
    rankings: Sequence[Ranked],
    lengths: np.ndarray,
    splits: Splits,
    seed: int,
    relations: LabelRelations | None = None,
) -> SubsetScorer:
    """Make a function that scores a subset by minus the share by which the blend's log loss would grow.

    The blend is fitted once. The loss without the other members is a second-order (Wald) estimate.
    """
    candidates, correct = _heldout_candidates(rankings, splits, relations)
    blend = _fit_blend(candidates, correct, len(rankings))
    covariance = np.linalg.inv(blend.curvature)
    member_of_feature = np.repeat(np.arange(len(rankings)), FEATURES_PER_MEMBER)

    def score(members: Sequence[int]) -> float:
        dropped = np.flatnonzero(~np.isin(member_of_feature, members))
        coefficients = blend.coefficients[dropped]
        wald = coefficients @ np.linalg.solve(covariance[np.ix_(dropped, dropped)], coefficients)
        return float(-wald / 2 / blend.loss)

    return score


def _with_evidence(candidates: CandidateLabels, evidence: TextEvidence | None) -> CandidateLabels:
    return candidates._replace(evidence=evidence.features(candidates.labels)) if evidence else candidates


def _rank(candidates: CandidateLabels, logits: np.ndarray) -> Ranked:
    probabilities = sigmoid(logits.clip(-12, 12)) * candidates.filled
    return Ranked.among(candidates.labels, probabilities, logits.shape[1])


def _heldout_candidates(
    rankings: Sequence[Ranked], splits: Splits, relations: LabelRelations | None
) -> tuple[CandidateLabels, np.ndarray]:
    """Return the held-out documents' candidates, and a mask of the correct ones.

    Labels are counted only on a fold's training documents. Counts over all the documents would give away
    which rare labels the held-out ones have.
    """
    usual = _CANDIDATES_OF_MANY if splits.many_labels else _CANDIDATES
    n_candidates = max(usual, round(4 * splits.label_cardinality))
    by_fold = [
        make_candidates([ranked[rows] for ranked in rankings], column_counts(truth), relations, n_candidates)
        for truth, rows in splits.fold_truths()
    ]
    fields = (np.concatenate(parts)[splits.heldout_order] for parts in zip(*by_fold, strict=True))
    candidates = CandidateLabels(*fields)
    return candidates, (lookup(splits.truth[splits.heldout], candidates.labels) > 0) & candidates.filled


def _fit_blend(candidates: CandidateLabels, correct: np.ndarray, n_members: int) -> LogisticFit:
    # The prior keeps the blend near the mean of the members, where there are few documents.
    prior = np.array(
        [1 / n_members] * FEATURES_PER_MEMBER * n_members + [0] * (2 + candidates.evidence.shape[2])
    )
    sample = slice(None, None, -(-correct.size // _MAX_BLEND_SAMPLES))
    filled = candidates.filled[sample]
    features = CandidateLabels(*(array[sample] for array in candidates)).blend_features
    return fit_logistic(features[filled], correct[sample][filled], prior, _PRIOR_STRENGTH)


class _Samples(NamedTuple):
    """The stack's training set. Each array has an entry for each pair of a document and a candidate."""

    features: np.ndarray
    correct: np.ndarray
    is_drawn: np.ndarray
    weights: np.ndarray
    halves: np.ndarray  # 0 or 1, and the same for a document and its copies


def _draw_samples(
    features: np.ndarray,
    correct: np.ndarray,
    filled: np.ndarray,
    blend: np.ndarray,
    splits: Splits,
    seed: int,
) -> _Samples:
    """Split the documents in halves, and subsample the easy negatives."""
    rng, n_candidates = np.random.default_rng(seed), blend.shape[1]
    _, groups = np.unique(splits.groups[splits.heldout], return_inverse=True)
    halves = np.repeat(rng.permutation(groups.max() + 1)[groups] % 2, n_candidates)

    easy_probability, min_rate = _EASY_NEGATIVES_OF_MANY if splits.many_labels else _EASY_NEGATIVES
    # Each document's first candidate is always drawn, so that no half is empty.
    rates = (sigmoid(blend) / easy_probability).clip(min_rate, 1)
    rates = np.where(correct | (np.arange(n_candidates) == 0), 1, rates).ravel()
    is_drawn = rng.random(len(rates)) < rates * filled.ravel()
    weights = np.repeat(splits.weights[splits.heldout], n_candidates) / rates
    return _Samples(features, correct.ravel(), is_drawn, weights, halves)


def _fit_boosters(
    samples: _Samples, blend: np.ndarray, options: dict[str, Any], max_trees: int
) -> tuple[list[Any], np.ndarray]:
    """Train a booster on each half of the documents. Also return the logits, each from the other half's."""
    import lightgbm

    features, correct, is_drawn, weights, halves = samples
    logits = blend.ravel().astype(np.float64)
    dataset = lightgbm.Dataset(
        features[is_drawn],
        correct[is_drawn],
        weight=weights[is_drawn],
        init_score=logits[is_drawn],
        params=options,
    )
    boosters = []
    for half in (0, 1):
        train = dataset.subset(np.flatnonzero(halves[is_drawn] == half).tolist())
        validation = dataset.subset(np.flatnonzero(halves[is_drawn] != half).tolist())
        stop = lightgbm.early_stopping(15, verbose=False, min_delta=2e-5)
        booster = lightgbm.train(options, train, max_trees, valid_sets=[validation], callbacks=[stop])
        log.info("%d trees on %d candidates", booster.best_iteration, train.num_data())
        logits[halves != half] += Forest.from_lightgbm([booster]).predict(features[halves != half])
        boosters.append(booster)
    return boosters, logits.reshape(blend.shape)


def _fit_perceptrons(
    samples: _Samples, shape: tuple[int, ...], seed: int
) -> tuple[list[Perceptron], np.ndarray]:
    """Like `_fit_boosters`, for perceptrons. `shape` is that of documents by candidates."""
    features, correct, is_drawn, weights, halves = samples
    by_document, half_of_document = features.reshape(*shape, -1), halves.reshape(shape)[:, 0]
    perceptrons, logits = [], np.zeros(shape)
    for half in (0, 1):
        own, others = is_drawn & (halves == half), np.flatnonzero(half_of_document != half)
        perceptrons.append(fit_perceptron(features[own], correct[own], weights[own], 2 * seed + half))
        for chunk in row_chunks(len(others), by_document[0].size):
            logits[others[chunk]] = perceptrons[-1].logits(by_document[others[chunk]])
    return perceptrons, logits


def _best_share(first: np.ndarray, second: np.ndarray, correct: np.ndarray, filled: np.ndarray) -> float:
    """Choose the share of the `second` logits that gives the lowest log loss. Few documents may want none."""

    def log_loss(share: float) -> float:
        logits = first + share * (second - first)
        return float(softplus(np.where(correct, -logits, logits))[filled].sum())

    return min(_PERCEPTRON_SHARES, key=log_loss)
