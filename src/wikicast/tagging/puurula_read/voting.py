"""The published way to combine members: feature-weighted linear stacking.

Each member votes for one set of labels. A random forest for each member learns, from meta-features, the
weight that an oracle would give its vote on each document.
"""

import threading
from collections.abc import Iterator, Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.stats.forest import Forest
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.selection import Worth
from wikicast.tagging.evaluation.metrics import document_f1
from wikicast.tagging.matrices import Matrix, Rows, chunks, lengths_of, looked_up, row_numbers, rows_of
from wikicast.tagging.ranked import Ranked

_NEIGHBOURS = (-2, -1, 1, 2)
_LEAST_WEIGHT = 1e-4
_FOREST = {"n_estimators": 40, "min_samples_leaf": 15, "max_features": "sqrt", "max_depth": 10}


def _label_keys(labels: np.ndarray) -> np.ndarray:
    """Well-mixed numbers, whose sum over a set of labels stands for the set."""
    keys = (labels + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return keys ^ keys >> np.uint64(27)


@kernel
def _fill_agreement(first: np.ndarray, second: np.ndarray, agreement: np.ndarray) -> None:
    for row in range(len(first)):
        size = other_size = shared = 0
        while other_size < second.shape[1] and second[row, other_size] >= 0:
            other_size += 1
        while size < first.shape[1] and first[row, size] >= 0:
            for place in range(other_size):
                shared += first[row, size] == second[row, place]
            size += 1
        agreement[row] = shared / max(size, other_size, 1)


def agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """|A & B| / max(|A|, |B|) for each row's two sets, which are padded with -1."""
    found = np.empty(len(first), np.float32)
    _fill_agreement(np.ascontiguousarray(first), np.ascontiguousarray(second), found)
    return found


def oracle_weights(scores: np.ndarray) -> np.ndarray:
    """Members by documents: those tied for a document's best F1 share a weight of 1."""
    best = scores == scores.max(axis=0)
    return best / best.sum(axis=0)


def _shifted(sets: np.ndarray, offset: int) -> np.ndarray:
    rows = np.arange(len(sets)) + offset
    inside = (rows >= 0) & (rows < len(sets))
    return np.where(inside[:, None], sets[rows * inside], np.int32(-1))


@storable("MetaFeatures")
class MetaFeatures:
    set_keys: np.ndarray  # the training documents' label sets, ascending
    set_counts: np.ndarray
    neighbours: bool

    def _frequency(self, keys: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.set_keys, keys).clip(max=len(self.set_keys) - 1)
        return self.set_counts[at] * (self.set_keys[at] == keys)

    def of(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Iterator[np.ndarray]:
        """For each member, documents by features."""
        # Members by documents: the set voted for, its key, and how many members voted for the same.
        sets = np.stack([np.where(ranked.near_top(), ranked.labels, np.int32(-1)) for ranked in rankings])
        keys = np.stack([_label_keys(own).sum(axis=1) for own in sets])
        backers = np.stack([(keys == own).sum(axis=0) for own in keys])
        modal = sets[backers.argmax(axis=0), np.arange(len(lengths))]

        for ranked, own, own_keys, own_backers in zip(rankings, sets, keys, backers, strict=True):
            size = (own >= 0).sum(axis=1)
            counts = [lengths, self._frequency(own_keys), size, own_backers, backers.max(axis=0)]
            with_members = [agreement(own, other) for other in sets]
            shares = [agreement(own, modal), sum(with_members) / len(sets), ranked.scores[:, 0]]
            for offset in _NEIGHBOURS if self.neighbours else ():
                shares += [agreement(own, _shifted(other, offset)) for other in (own, modal)]
            rectified = [np.maximum(share - 0.5, 0) for share in shares]
            columns = [*counts, *map(np.log1p, counts), *shares, *rectified, *with_members]
            yield np.stack(columns, axis=1, dtype=np.float32)


def tally(rankings: Sequence[Ranked], weights: np.ndarray, label_count: int) -> Ranked:
    """Each label's share of the weighted vote. `weights` is members by documents."""
    parts, places = [], max(2 * rankings[0].labels.shape[1] // 3, min(label_count, 16))
    for rows in chunks(len(rankings[0]), label_count):
        totals = np.zeros((rows.stop - rows.start, label_count))
        for ranked, weight in zip(rankings, weights[:, rows], strict=True):
            own = ranked[rows]
            totals[np.arange(len(own))[:, None], own.labels] += own.near_top() * weight[:, None]
        # Where every member abstains, the commonest label wins.
        totals[:, 0] += _LEAST_WEIGHT * ~totals.any(axis=1)
        parts.append(Ranked.of(totals / np.cumsum(weights[:, rows], axis=0)[-1, :, None], places))
    return Ranked.joined(parts)


@storable("WeightedVote")
class WeightedVote:
    meta_features: MetaFeatures
    forests: Sequence[Forest]
    label_count: int

    @property
    def margin(self) -> int:
        return max(_NEIGHBOURS) if self.meta_features.neighbours else 0

    def counting(self, truth: Matrix) -> "WeightedVote":
        return self

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        features = self.meta_features.of(rankings, lengths)
        weights = [forest.predict(rows) for forest, rows in zip(self.forests, features, strict=True)]
        return tally(rankings, np.maximum(weights, _LEAST_WEIGHT), self.label_count)


def _fit(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Splits, seed: int
) -> tuple[WeightedVote, np.ndarray]:
    """The model, and its out-of-bag weights."""
    from sklearn.ensemble import RandomForestRegressor

    truth, base = segments.truth[segments.heldout], segments.truth[segments.rounds[0][0]]
    keys = np.zeros(base.shape[0], np.uint64)
    np.add.at(keys, row_numbers(base), _label_keys(base.indices))
    meta_features = MetaFeatures(*np.unique(keys, return_counts=True), segments.order == "time_ordered")
    scores = [document_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top())) for ranked in rankings]
    oracle = oracle_weights(np.array(scores))
    options = _FOREST | {"max_samples": max(1, len(lengths) // 2), "oob_score": len(lengths) > 1}
    forests, weights = [], []
    for rows, wanted in zip(meta_features.of(rankings, lengths), oracle, strict=True):
        forest = RandomForestRegressor(**options, random_state=seed).fit(rows, wanted)
        forests.append(Forest.from_scikit_learn(forest.estimators_))
        weights.append(forest.oob_prediction_ if len(rows) > 1 else wanted)
    return WeightedVote(meta_features, forests, truth.shape[1]), np.maximum(weights, _LEAST_WEIGHT)


def fit_weighted_vote(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Splits, seed: int
) -> tuple[WeightedVote, Ranked]:
    model, weights = _fit(rankings, lengths, segments, seed)
    return model, tally(rankings, weights, model.label_count)


@kernel
def _recount(votes: Rows, changes: np.ndarray, totals: np.ndarray) -> None:
    """`votes` is members by candidates. A member's change is 1 if it joins, and -1 if it leaves."""
    starts, candidates, weights = votes
    for member in np.flatnonzero(changes):
        change = np.float64(changes[member])
        for at in range(np.uint64(starts[member]), np.uint64(starts[member + 1])):
            totals[np.uint32(candidates[at])] += change * weights[at]


@kernel
def _mean_f1(totals: np.ndarray, starts: np.ndarray, right: np.ndarray, true_counts: np.ndarray) -> float:
    """`starts` has each document's first candidate."""
    # No total is negative, so their bits are in the same order, and integers compare in vectors.
    bits, halved, summed = totals.view(np.int64), 1 << 52, 0.0
    for document in range(len(true_counts)):
        first, end = np.uint64(starts[document]), np.uint64(starts[document + 1])
        top, given, hits = halved, 0, 0
        for at in range(first, end):
            top = max(top, bits[at])
        for at in range(first, end):
            given += bits[at] > top - halved
            hits += (bits[at] > top - halved) & right[at]
        summed += 2 * hits / (given + true_counts[document])
    return summed / len(true_counts)


class _Count(threading.local):
    """A thread's latest vote, from which the next differs by a few members.

    Weights of 32 bits between `_LEAST_WEIGHT` and 1 add up exactly in 64, so the way there leaves no trace.
    """

    def __init__(self, votes: Matrix) -> None:
        self.votes = rows_of(votes)
        self.voting, self.totals = np.zeros(votes.shape[0], np.int8), np.zeros(votes.shape[1])

    def of(self, members: Sequence[int]) -> np.ndarray:
        voting = np.zeros_like(self.voting)
        voting[list(members)] = 1
        _recount(self.votes, voting - self.voting, self.totals)
        self.voting = voting
        return self.totals


def weigh_by_vote(rankings: Sequence[Ranked], lengths: np.ndarray, segments: Splits, seed: int) -> Worth:
    """The mean F1 of the members' vote. A candidate is a (document, label) that some member voted for."""
    truth = segments.truth[segments.heldout]
    count, width = truth.shape
    weights = _fit(rankings, lengths, segments, seed)[1]
    member, document, place = np.nonzero([ranked.near_top() for ranked in rankings])
    labels = np.stack([ranked.labels for ranked in rankings])[member, document, place]
    cells, candidate = np.unique(document * width + labels, return_inverse=True)
    votes = _Count(Matrix((weights[member, document], (member, candidate)), (len(rankings), len(cells))))
    starts = np.searchsorted(cells, np.arange(count + 1) * width)
    right = looked_up(truth, cells % width, cells // width) > 0
    true_counts = lengths_of(truth)
    return lambda members: _mean_f1(votes.of(members), starts, right, true_counts)
