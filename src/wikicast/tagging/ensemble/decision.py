"""Decision rules, which turn each document's label probabilities into its set of tags."""

from collections.abc import Sequence
from dataclasses import field
from typing import Protocol

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import log_odds, sigmoid
from wikicast.tagging.cross_validation.splits import NO_LABEL
from wikicast.tagging.evaluation.metrics import MEASURES, document_f1
from wikicast.tagging.matrices import Matrix, column_counts, row_chunks
from wikicast.tagging.plan import DecisionPlan
from wikicast.tagging.puurula_read.decision import fit_relative_threshold
from wikicast.tagging.ranked import Ranked

_MAX_TUNING_DOCUMENTS = 30_000
_EXPECTED_F1_CANDIDATES = 14
# A top label of this probability is always given, and a less probable one if mean F1 would lose this much.
_PLAUSIBLE_SCORE, _MAX_ABSTENTION_COST = 0.05, 0.001


class DecisionRule(Protocol):
    """Decides which of a document's ranked labels become its tags."""

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Mask the labels that become tags. The top label does, unless the rule is an `Abstaining` one."""

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        """Return the probability of each ranked label."""


@storable("BestExpectedF1")
class BestExpectedF1:
    """Gives the set with the best expected F1, assuming that labels are independent (Ye et al., 2012)."""

    logit_offset: float = field(metadata={"stored_as": "tilt"})  # added to each label's log odds first
    # Only this many labels count, since the time grows with the cube of their number.
    max_candidates: int | None = field(default=None, metadata={"stored_as": "places"})

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Mask the labels that become tags."""
        logits = log_odds(ranked.scores[:, : self.max_candidates].astype(np.float64), 1e-9)
        probabilities = sigmoid(logits + self.logit_offset)
        chunks = row_chunks(len(ranked), 16 * logits.shape[1] ** 2)
        set_sizes = np.concatenate([_expected_f1(probabilities[rows]).argmax(axis=1) + 1 for rows in chunks])
        return np.arange(ranked.scores.shape[1]) < set_sizes[:, None]

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        """Return the scores, which are already probabilities."""
        return ranked.scores


@storable("Thresholds")
class LabelThresholds:
    """Gives the top label, and every label whose probability is above its own threshold."""

    by_label: np.ndarray

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Mask the labels that become tags."""
        return (ranked.scores > self.by_label[ranked.labels]) | (np.arange(ranked.scores.shape[1]) == 0)

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        """Return the scores, which are already probabilities."""
        return ranked.scores


@storable("Abstaining")
class Abstaining:
    """Gives a document no tag if even its top label is implausible, and otherwise follows another rule."""

    rule: DecisionRule
    min_top_score: float

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Mask the labels that become tags."""
        return self.rule.choose(ranked) & (ranked.scores[:, :1] >= self.min_top_score)

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        """Return the other rule's probabilities."""
        return self.rule.probabilities(ranked)


def fit_decision(ranked: Ranked, truth: Matrix, plan: DecisionPlan) -> DecisionRule:
    """Take the rule that is optimal in theory for the aim, and tune one number on held-out documents."""
    if plan.top_share:
        return fit_relative_threshold(ranked, truth, plan.top_share)
    n_documents, n_labels = truth.shape
    rules: list[DecisionRule]
    if plan.aim == "mean":
        max_candidates = max(_EXPECTED_F1_CANDIDATES, round(4 * truth.nnz / n_documents))
        rules = [BestExpectedF1(offset, max_candidates) for offset in (0, -0.25, 0.25, -0.5, 0.5, -1)]
    elif plan.aim == "micro":
        rules = [LabelThresholds(np.full(n_labels, threshold)) for threshold in np.arange(0.5, 0.1, -0.025)]
    else:
        # The threshold that maximises a label's F1 is half of that F1 (Lipton et al., 2014).
        thresholds = _best_expected_label_f1(ranked, truth) / 2
        rules = [LabelThresholds(thresholds * scale) for scale in (1, 0.85, 1.2, 0.7, 1.5)]

    sample = slice(None, None, -(-n_documents // _MAX_TUNING_DOCUMENTS))
    ranked, truth, f1 = ranked[sample], truth[sample], MEASURES[f"{plan.aim}_f1"]
    best = max(rules, key=lambda rule: f1(truth, ranked.matrix(n_labels, rule.choose(ranked))))
    return Abstaining(best, _min_top_score(best, ranked, truth)) if plan.may_abstain else best


def _min_top_score(rule: DecisionRule, ranked: Ranked, truth: Matrix) -> float:
    """Find the highest score under which documents can go without tags at next to no cost in mean F1."""
    order = np.argsort(ranked.scores[:, 0], kind="stable")
    top_scores = ranked.scores[order, 0]
    f1 = document_f1(truth, ranked.matrix(truth.shape[1], rule.choose(ranked)))[order]
    # Few documents may lose nothing by luck, so what their scores lead one to expect counts too.
    cost = np.maximum(np.cumsum(f1), np.cumsum(top_scores)) / len(order)
    return float(top_scores[cost > _MAX_ABSTENTION_COST].min(initial=_PLAUSIBLE_SCORE))


def without_no_label(
    rule: DecisionRule, ranked: Ranked, labels: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities and the mask of tags. If `NO_LABEL` ranks first, a document gets no tag."""
    is_real = ranked.labels != (labels.index(NO_LABEL) if NO_LABEL in labels else -1)
    return rule.probabilities(ranked) * is_real, rule.choose(ranked) & is_real & is_real[:, :1]


def _best_expected_label_f1(ranked: Ranked, truth: Matrix) -> np.ndarray:
    """Estimate, from the probabilities, the F1 that each label reaches at its best threshold."""
    n_true, best = column_counts(truth), np.zeros(truth.shape[1])
    for threshold in np.geomspace(0.01, 0.6, 15):
        given = ranked.scores > threshold
        n_given = np.bincount(ranked.labels[given], minlength=len(n_true))
        expected_correct = np.bincount(ranked.labels[given], ranked.scores[given], minlength=len(n_true))
        best = np.maximum(best, 2 * expected_correct / np.maximum(n_given + n_true, 1))
    return best.clip(0.1, 1)


def _count_distributions(probabilities: np.ndarray) -> np.ndarray:
    """Return, at [document, n, c], the probability that c of the document's first n labels are correct."""
    n_documents, k = probabilities.shape
    counts = np.zeros((k + 1, k + 1, n_documents))
    counts[0, 0] = 1
    for before, after, probability in zip(counts[:-1], counts[1:], probabilities.T.copy(), strict=True):
        np.multiply(before, 1 - probability, out=after)
        after[1:] += before[:-1] * probability
    return np.ascontiguousarray(counts.transpose(2, 0, 1))


def _expected_f1(probabilities: np.ndarray) -> np.ndarray:
    """Return each document's expected F1 if its first 1, 2, ... labels are given."""
    k = probabilities.shape[1]
    # For each size of the set: the number of correct labels in it, and the number that it leaves out.
    hits = _count_distributions(probabilities)[:, 1:]
    misses = _count_distributions(probabilities[:, ::-1])[:, k - 1 :: -1]
    expected = np.empty(probabilities.shape)
    counts = np.arange(k + 1)
    for size in range(1, k + 1):
        f1 = 2 * counts[:, None] / (size + counts[:, None] + counts)  # by hits and misses
        expected[:, size - 1] = np.vecdot(hits[:, size - 1], np.matvec(f1, misses[:, size - 1]))
    return expected
