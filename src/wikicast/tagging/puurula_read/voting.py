"""The published way to combine members: a variant of feature-weighted linear stacking (Sill et al., 2009).

Each member votes for one set of labels. An oracle gives a document's whole weight to the members with the
best F1 on it. A random forest for each member learns to predict that member's weight from meta-features.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import field

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.selection import SubsetScorer
from wikicast.tagging.evaluation.metrics import document_f1
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    csr_arrays,
    lookup,
    row_chunks,
    row_indices,
    row_lengths,
)
from wikicast.tagging.models.forest import Forest
from wikicast.tagging.ranked import Ranked

_NEIGHBOUR_OFFSETS = (-2, -1, 1, 2)
_MIN_WEIGHT = 1e-4
_FOREST_OPTIONS = {"n_estimators": 40, "min_samples_leaf": 15, "max_features": "sqrt", "max_depth": 10}


def label_hashes(labels: np.ndarray) -> np.ndarray:
    """Hash label indices, so that a set of labels can be identified by its sum. Padding (-1) hashes to 0."""
    hashes = (labels + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashes = (hashes ^ hashes >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return hashes ^ hashes >> np.uint64(27)


def agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compute |A & B| / max(|A|, |B|) for the two sets in each row, which are padded with -1."""
    result = np.empty(len(first), np.float32)
    _fill_agreement(np.ascontiguousarray(first), np.ascontiguousarray(second), result)
    return result


@kernel
def _fill_agreement(first: np.ndarray, second: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(first)):
        first_size = second_size = shared = 0
        while second_size < second.shape[1] and second[row, second_size] >= 0:
            second_size += 1
        while first_size < first.shape[1] and first[row, first_size] >= 0:
            for i in range(second_size):
                shared += first[row, first_size] == second[row, i]
            first_size += 1
        result[row] = shared / max(first_size, second_size, 1)


def _shifted(sets: np.ndarray, offset: int) -> np.ndarray:
    """Return the set of the document `offset` rows on, or an empty set past either end."""
    rows = np.arange(len(sets)) + offset
    inside = (rows >= 0) & (rows < len(sets))
    return np.where(inside[:, None], sets[rows * inside], np.int32(-1))


@storable("MetaFeatures")
class MetaFeatures:
    """Computes the features from which the weight of a member's vote is predicted."""

    set_keys: np.ndarray  # the hashes of the training documents' label sets, ascending
    set_counts: np.ndarray
    neighbours: bool  # whether the documents are in time order, so that adjacent ones are informative

    def transform(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each member's meta-features, of shape (n_documents, n_features)."""
        # By member and document: the set voted for, its hash, and how many members voted for the same set.
        sets = np.stack([np.where(ranked.near_top(), ranked.labels, np.int32(-1)) for ranked in rankings])
        hashes = np.stack([label_hashes(member_sets).sum(axis=1) for member_sets in sets])
        votes = np.stack([(hashes == member_hashes).sum(axis=0) for member_hashes in hashes])
        modal_sets = sets[votes.argmax(axis=0), np.arange(len(lengths))]

        for member, (ranked, voted) in enumerate(zip(rankings, sets, strict=True)):
            frequency, set_size = self._training_frequency(hashes[member]), (voted >= 0).sum(axis=1)
            counts = [lengths, frequency, set_size, votes[member], votes.max(axis=0)]
            with_members = [agreement(voted, other) for other in sets]
            shares = [agreement(voted, modal_sets), sum(with_members) / len(sets), ranked.scores[:, 0]]
            for offset in _NEIGHBOUR_OFFSETS if self.neighbours else ():
                shares += [agreement(voted, _shifted(other, offset)) for other in (voted, modal_sets)]
            rectified = [np.maximum(share - 0.5, 0) for share in shares]
            columns = [*counts, *map(np.log1p, counts), *shares, *rectified, *with_members]
            yield np.stack(columns, axis=1, dtype=np.float32)

    def _training_frequency(self, hashes: np.ndarray) -> np.ndarray:
        positions = np.searchsorted(self.set_keys, hashes).clip(max=len(self.set_keys) - 1)
        return self.set_counts[positions] * (self.set_keys[positions] == hashes)


def oracle_weights(f1_scores: np.ndarray) -> np.ndarray:
    """Share a weight of 1 among the members tied for a document's best F1. Shape (n_members, n_documents)."""
    is_best = f1_scores == f1_scores.max(axis=0)
    return is_best / is_best.sum(axis=0)


def tally(rankings: Sequence[Ranked], weights: np.ndarray, n_labels: int) -> Ranked:
    """Rank the labels by their share of the vote. `weights` has shape (n_members, n_documents)."""
    top_k = max(2 * rankings[0].labels.shape[1] // 3, min(n_labels, 16))
    parts = []
    for rows in row_chunks(len(rankings[0]), n_labels):
        totals = np.zeros((rows.stop - rows.start, n_labels))
        for ranked, weight in zip(rankings, weights[:, rows], strict=True):
            chunk = ranked[rows]
            totals[np.arange(len(chunk))[:, None], chunk.labels] += chunk.near_top() * weight[:, None]
        # Where every member abstains, the commonest label wins.
        totals[:, 0] += _MIN_WEIGHT * ~totals.any(axis=1)
        # Unlike sum, cumsum adds in the same order for any number of documents.
        total_weight = np.cumsum(weights[:, rows], axis=0)[-1]
        parts.append(Ranked.of(totals / total_weight[:, None], top_k))
    return Ranked.joined(parts)


@storable("WeightedVote")
class WeightedVote:
    """Combines the members by a vote, in which each member's weight depends on the document."""

    meta_features: MetaFeatures
    forests: Sequence[Forest]  # one for each member
    n_labels: int = field(metadata={"stored_as": "label_count"})

    @property
    def context_size(self) -> int:
        """The number of documents on either side of one that can affect its scores."""
        return max(_NEIGHBOUR_OFFSETS) if self.meta_features.neighbours else 0

    def with_label_counts(self, truth: Matrix) -> "WeightedVote":
        """Return the vote as it is: its label sets were counted on the members' own training documents."""
        return self

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray, evidence: object = None) -> Ranked:
        """Predict each member's weight, and tally the vote."""
        features = self.meta_features.transform(rankings, lengths)
        weights = [forest.predict(rows) for forest, rows in zip(self.forests, features, strict=True)]
        return tally(rankings, np.maximum(weights, _MIN_WEIGHT), self.n_labels)


def fit_vote_weights(
    rankings: Sequence[Ranked], lengths: np.ndarray, splits: Splits, seed: int
) -> tuple[WeightedVote, np.ndarray]:
    """Fit the forests. Also return their out-of-bag weights, of shape (n_members, n_documents)."""
    from sklearn.ensemble import RandomForestRegressor

    base_rows, _ = splits.folds[0]
    truth, base_truth = splits.truth[splits.heldout], splits.truth[base_rows]
    set_hashes = np.zeros(len(base_rows), np.uint64)
    np.add.at(set_hashes, row_indices(base_truth), label_hashes(base_truth.indices))
    set_keys, set_counts = np.unique(set_hashes, return_counts=True)
    meta_features = MetaFeatures(set_keys, set_counts, neighbours=splits.order == "time_ordered")

    n_documents, n_labels = truth.shape
    f1_scores = [document_f1(truth, ranked.matrix(n_labels, ranked.near_top())) for ranked in rankings]
    targets = oracle_weights(np.array(f1_scores))
    options = _FOREST_OPTIONS | {"max_samples": max(1, n_documents // 2), "oob_score": n_documents > 1}
    forests, weights = [], []
    for features, target in zip(meta_features.transform(rankings, lengths), targets, strict=True):
        forest = RandomForestRegressor(**options, random_state=seed).fit(features, target)
        forests.append(Forest.from_scikit_learn(forest.estimators_))
        weights.append(forest.oob_prediction_ if n_documents > 1 else target)
    return WeightedVote(meta_features, forests, n_labels), np.maximum(weights, _MIN_WEIGHT)


def fit_weighted_vote(
    rankings: Sequence[Ranked], lengths: np.ndarray, splits: Splits, seed: int
) -> tuple[WeightedVote, Ranked]:
    """Fit the vote on out-of-fold predictions. Also return its out-of-bag ranking of those documents."""
    model, weights = fit_vote_weights(rankings, lengths, splits, seed)
    return model, tally(rankings, weights, model.n_labels)


def vote_subset_scorer(
    rankings: Sequence[Ranked], lengths: np.ndarray, splits: Splits, seed: int
) -> SubsetScorer:
    """Make a function that gives the mean F1 of the weighted vote of any subset of the members."""
    truth = splits.truth[splits.heldout]
    n_documents, n_labels = truth.shape
    _, weights = fit_vote_weights(rankings, lengths, splits, seed)

    # A candidate is a pair of a document and a label that some member voted for.
    members, documents, ranks = np.nonzero([ranked.near_top() for ranked in rankings])
    labels = np.stack([ranked.labels for ranked in rankings])[members, documents, ranks]
    pairs, candidates = np.unique(documents * n_labels + labels, return_inverse=True)
    votes = Matrix((weights[members, documents], (members, candidates)), shape=(len(rankings), len(pairs)))
    indptr = np.searchsorted(pairs, np.arange(n_documents + 1) * n_labels)
    correct = lookup(truth, pairs % n_labels, pairs // n_labels) > 0
    running_tally, true_counts = _IncrementalTally(votes), row_lengths(truth)
    return lambda subset: _mean_f1(running_tally.totals_of(subset), indptr, correct, true_counts)


class _IncrementalTally(threading.local):
    """A thread's latest tally, which is updated by the few members that join or leave.

    Float32 weights between `_MIN_WEIGHT` and 1 add up exactly in float64, so the order of the updates cannot
    change a total.
    """

    def __init__(self, votes: Matrix) -> None:
        self.votes = csr_arrays(votes)  # members by candidates
        self.is_voting, self.totals = np.zeros(votes.shape[0], np.int8), np.zeros(votes.shape[1])

    def totals_of(self, members: Sequence[int]) -> np.ndarray:
        """Return each candidate's total vote from these members."""
        is_voting = np.zeros_like(self.is_voting)
        is_voting[list(members)] = 1
        _update_totals(self.votes, is_voting - self.is_voting, self.totals)
        self.is_voting = is_voting
        return self.totals


@kernel
def _update_totals(votes: CsrArrays, changes: np.ndarray, totals: np.ndarray) -> None:
    """Add the votes of the members whose change is 1, and subtract those whose change is -1."""
    indptr, candidates, weights = votes
    for member in np.flatnonzero(changes):
        change = np.float64(changes[member])
        for i in range(np.uint64(indptr[member]), np.uint64(indptr[member + 1])):
            totals[np.uint32(candidates[i])] += change * weights[i]


@kernel
def _mean_f1(totals: np.ndarray, indptr: np.ndarray, correct: np.ndarray, true_counts: np.ndarray) -> float:
    """Compute the mean F1 of giving each document the candidates above half its top total."""
    # Non-negative floats are ordered as their bits are, and comparing integers vectorises. Subtracting 1 from
    # the exponent halves a float.
    bits, exponent_unit, f1_sum = totals.view(np.int64), 1 << 52, 0.0
    for document in range(len(true_counts)):
        start, end = np.uint64(indptr[document]), np.uint64(indptr[document + 1])
        top, n_given, n_correct = exponent_unit, 0, 0
        for i in range(start, end):
            top = max(top, bits[i])
        half_top = top - exponent_unit
        for i in range(start, end):
            n_given += bits[i] > half_top
            n_correct += (bits[i] > half_top) & correct[i]
        f1_sum += 2 * n_correct / (n_given + true_counts[document])
    return f1_sum / len(true_counts)
