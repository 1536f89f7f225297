"""The published way to combine members: feature-weighted linear stacking.

Each member votes for one set of labels. A random forest for each member learns, from meta-features, the
weight that an oracle would give its vote on each document.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.stats.forest import Forest
from wikicast.tagging.evaluate.metrics import document_f1
from wikicast.tagging.matrices import Matrix, chunks, lengths_of, looked_up, row_numbers
from wikicast.tagging.members.segments import Segments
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

    def of(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Iterator[np.ndarray]:
        """For each member, documents by features."""
        sets = np.stack([np.where(ranked.near_top(), ranked.labels, np.int32(-1)) for ranked in rankings])
        keys = np.stack([_label_keys(own).sum(axis=1) for own in sets])
        votes = np.stack([(keys == own).sum(axis=0) for own in keys])
        modal = sets[votes.argmax(axis=0), np.arange(sets.shape[1])]
        for member, own in enumerate(sets):
            at = np.searchsorted(self.set_keys, keys[member]).clip(max=len(self.set_keys) - 1)
            frequency = self.set_counts[at] * (self.set_keys[at] == keys[member])
            pairwise = [agreement(own, other) for other in sets]
            counts = [lengths, frequency, (own >= 0).sum(axis=1), votes[member], votes.max(axis=0)]
            shares = [agreement(own, modal), sum(pairwise) / len(sets), rankings[member].scores[:, 0]]
            for offset in _NEIGHBOURS if self.neighbours else ():
                shares += [agreement(own, _shifted(other, offset)) for other in (own, modal)]
            rectified = [np.maximum(share - 0.5, 0) for share in shares]
            columns = [*counts, *map(np.log1p, counts), *shares, *rectified, *pairwise]
            yield np.stack(columns, axis=1, dtype=np.float32)


def tally(rankings: Sequence[Ranked], weights: np.ndarray, label_count: int) -> Ranked:
    """Each label's share of the weighted vote. `weights` is members by documents."""
    parts, places = [], 2 * rankings[0].labels.shape[1] // 3
    for rows in chunks(len(rankings[0]), label_count):
        totals = np.zeros((rows.stop - rows.start, label_count))
        for ranked, weight in zip(rankings, weights[:, rows], strict=True):
            own = ranked[rows]
            totals[np.arange(len(own))[:, None], own.labels] += own.near_top() * weight[:, None]
        # Where every member abstains, the commonest label wins.
        totals[:, 0] += _LEAST_WEIGHT * ~totals.any(axis=1)
        parts.append(
            Ranked.of(
                totals / np.cumsum(weights[:, rows], axis=0)[-1, :, None], max(places, min(label_count, 16))
            )
        )
    return Ranked.joined(parts)


@storable("WeightedVote")
class WeightedVote:
    meta_features: MetaFeatures
    forests: Sequence[Forest]
    label_count: int

    @property
    def margin(self) -> int:
        return max(_NEIGHBOURS) if self.meta_features.neighbours else 0

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        features = self.meta_features.of(rankings, lengths)
        weights = [forest.predict(rows) for forest, rows in zip(self.forests, features, strict=True)]
        return tally(rankings, np.maximum(weights, _LEAST_WEIGHT), self.label_count)


def _fit(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int
) -> tuple[WeightedVote, np.ndarray]:
    """The model, and its out-of-bag weights."""
    from sklearn.ensemble import RandomForestRegressor

    truth, base = segments.truth[segments.heldout], segments.truth[segments.rounds[0][0]]
    keys = np.zeros(base.shape[0], np.uint64)
    np.add.at(keys, row_numbers(base), _label_keys(base.indices))
    meta_features = MetaFeatures(*np.unique(keys, return_counts=True), segments.time_ordered)
    scores = [document_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top())) for ranked in rankings]
    forests, weights = [], []
    for rows, wanted in zip(
        meta_features.of(rankings, lengths), oracle_weights(np.array(scores)), strict=True
    ):
        options = _FOREST | {"max_samples": max(1, len(rows) // 2)}
        forest = RandomForestRegressor(**options, oob_score=len(rows) > 1, random_state=seed).fit(
            rows, wanted
        )
        forests.append(Forest.from_scikit_learn(forest.estimators_))
        weights.append(forest.oob_prediction_ if len(rows) > 1 else wanted)
    return WeightedVote(meta_features, forests, truth.shape[1]), np.maximum(weights, _LEAST_WEIGHT)


def fit_weighted_vote(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int
) -> tuple[WeightedVote, Ranked]:
    model, weights = _fit(rankings, lengths, segments, seed)
    return model, tally(rankings, weights, model.label_count)


@storable("VoteEvidence")
class VoteEvidence:
    """Every vote on the held-out documents. A candidate is a (document, label) that some member voted for."""

    votes: Matrix  # members by candidates: the votes' weights
    starts: np.ndarray  # each document's first candidate
    right: np.ndarray
    true_counts: np.ndarray

    def worth(self, members: Sequence[int]) -> float:
        """The mean F1 of these members' vote."""
        votes = self.votes.indptr, self.votes.indices, self.votes.data
        return _mean_f1(votes, np.array(members, np.int64), self.starts, self.right, self.true_counts)


@kernel
def _mean_f1(
    votes: tuple[np.ndarray, np.ndarray, np.ndarray],
    members: np.ndarray,
    starts: np.ndarray,
    right: np.ndarray,
    true_counts: np.ndarray,
) -> float:
    totals, summed = np.zeros(len(right), np.float32), 0.0
    for member in members:
        for at in range(votes[0][member], votes[0][member + 1]):
            totals[votes[1][at]] += votes[2][at]
    for document in range(len(true_counts)):
        top, given, hits = 0.0, 0, 0
        for at in range(starts[document], starts[document + 1]):
            top = max(top, totals[at])
        for at in range(starts[document], starts[document + 1]):
            given += totals[at] > top / 2
            hits += (totals[at] > top / 2) & right[at]
        summed += 2 * hits / (given + true_counts[document])
    return summed / len(true_counts)


def weigh_by_vote(
    rankings: Sequence[Ranked], lengths: np.ndarray, segments: Segments, seed: int
) -> VoteEvidence:
    truth = segments.truth[segments.heldout]
    count, width = truth.shape
    weights = _fit(rankings, lengths, segments, seed)[1]
    member, document, place = np.nonzero([ranked.near_top() for ranked in rankings])
    labels = np.stack([ranked.labels for ranked in rankings])[member, document, place]
    cells, candidate = np.unique(document * width + labels, return_inverse=True)
    votes = Matrix(
        (weights[member, document].astype(np.float32), (member, candidate)), (len(rankings), len(cells))
    )
    right = looked_up(truth, cells % width, cells // width) > 0
    return VoteEvidence(votes, np.searchsorted(cells, np.arange(count + 1) * width), right, lengths_of(truth))
