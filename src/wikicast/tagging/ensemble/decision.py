"""From the ensemble's scores to each document's tags."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.stats.links import log_odds, sigmoid
from wikicast.stats.logistic import fit_logistic
from wikicast.tagging.cross_validation.splits import NO_LABEL
from wikicast.tagging.evaluation.metrics import MEASURES
from wikicast.tagging.matrices import Matrix, column_counts, looked_up
from wikicast.tagging.plan import DecisionPlan
from wikicast.tagging.ranked import Ranked

_TUNING_DOCUMENTS = 30_000
_DECIDING_PLACES = 14


class Decision(Protocol):
    def choose(self, ranked: Ranked) -> np.ndarray:
        """Which places are tags. The first always is."""

    def probabilities(self, ranked: Ranked) -> np.ndarray: ...


@storable("NearTop")
class NearTop:
    """The published rule. Scores are shares of a vote, which a logistic curve turns into probabilities."""

    share: float
    curve: np.ndarray

    def choose(self, ranked: Ranked) -> np.ndarray:
        return ranked.near_top(self.share)

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        return sigmoid(self.curve[0] * log_odds(ranked.scores, 0.05) + self.curve[1]) * (ranked.scores > 0)


@storable("BestExpectedF1")
class BestExpectedF1:
    """The labels with the best expected F1, were they independent. `tilt` is added to their log odds."""

    tilt: float
    places: int | None = None  # only this many candidates count, since the time grows with their cube

    def choose(self, ranked: Ranked) -> np.ndarray:
        sizes = np.zeros(len(ranked), np.int64)
        _fill_best_sizes(
            sigmoid(log_odds(ranked.scores[:, : self.places].astype(np.float64), 1e-9) + self.tilt), sizes
        )
        return np.arange(ranked.scores.shape[1]) < sizes[:, None]

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        return ranked.scores


@storable("Thresholds")
class Thresholds:
    by_label: np.ndarray

    def choose(self, ranked: Ranked) -> np.ndarray:
        return (ranked.scores > self.by_label[ranked.labels]) | (np.arange(ranked.scores.shape[1]) == 0)

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        return ranked.scores


@subroutine
def _add_coin(before: np.ndarray, after: np.ndarray, chance: float) -> None:
    """The distribution of a count, after one more label that is right with this chance."""
    for count in range(len(before) - 1, 0, -1):
        after[count] = before[count] * (1 - chance) + before[count - 1] * chance
    after[0] = before[0] * (1 - chance)


@kernel
def _fill_best_sizes(chances: np.ndarray, sizes: np.ndarray) -> None:
    places = chances.shape[1]
    hits, misses = np.zeros(places + 1), np.zeros((places + 1, places + 1))
    misses[places, 0] = 1
    for row in range(len(chances)):
        for size in range(places - 1, 0, -1):
            _add_coin(misses[size + 1], misses[size], chances[row, size])
        hits[:] = 0
        hits[0], best = 1, -1.0
        for size in range(1, places + 1):
            _add_coin(hits, hits, chances[row, size - 1])
            expected = 0.0
            for hit in range(1, size + 1):
                for miss in range(places - size + 1):
                    expected += hits[hit] * misses[size, miss] * 2 * hit / (size + hit + miss)
            if expected > best:
                best, sizes[row] = expected, size


def _expected_label_f1(ranked: Ranked, truth: Matrix) -> np.ndarray:
    """The best F1 that each label can expect. Its best threshold is half of that."""
    sizes, best = column_counts(truth), np.zeros(truth.shape[1])
    for threshold in np.geomspace(0.01, 0.6, 15):
        above = ranked.scores > threshold
        hits, given = (
            np.bincount(ranked.labels[above], own, len(sizes)) for own in (ranked.scores[above], None)
        )
        best = np.maximum(best, 2 * hits / np.maximum(given + sizes, 1))
    return best.clip(0.1, 1)


def _fit_near_top(ranked: Ranked, truth: Matrix, share: float) -> NearTop:
    voted = ranked.scores > 0
    rows = np.column_stack([log_odds(ranked.scores[voted], 0.05), np.ones(voted.sum())])
    curve = fit_logistic(rows, looked_up(truth, ranked.labels)[voted] > 0, np.array([1.0, 0.0]), 1)
    slope, intercept = curve.coefficients
    return NearTop(share, np.array([max(slope, 0), intercept]))


def fit_decision(ranked: Ranked, truth: Matrix, plan: DecisionPlan) -> Decision:
    """The rule that theory gives for the aim, with one number tuned on held-out documents."""
    if plan.top_share:
        return _fit_near_top(ranked, truth, plan.top_share)
    options: list[Decision]
    score = MEASURES[f"{plan.aim}_f1"]
    if plan.aim == "mean":
        places = max(_DECIDING_PLACES, round(4 * truth.nnz / truth.shape[0]))
        options = [BestExpectedF1(tilt, places) for tilt in (0, -0.25, 0.25, -0.5, 0.5, -1)]
    elif plan.aim == "micro":
        options = [Thresholds(np.full(truth.shape[1], cut)) for cut in np.arange(0.5, 0.1, -0.025)]
    else:
        halves = _expected_label_f1(ranked, truth) / 2
        options = [Thresholds(halves * scale) for scale in (1, 0.85, 1.2, 0.7, 1.5)]
    sample = slice(None, None, -(-len(ranked) // _TUNING_DOCUMENTS))
    ranked, truth = ranked[sample], truth[sample]
    return max(options, key=lambda option: score(truth, ranked.matrix(truth.shape[1], option.choose(ranked))))


def without_no_label(
    decision: Decision, ranked: Ranked, labels: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and the tags. Where "none applies" ranks first, a document gets no tag."""
    real = ranked.labels != (labels.index(NO_LABEL) if NO_LABEL in labels else -1)
    return decision.probabilities(ranked) * real, decision.choose(ranked) & real & real[:, :1]
