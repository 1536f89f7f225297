"""Ranking metrics: nDCG, precision, recall and F1 among each document's best k suggestions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

K_VALUES = (1, 3, 5, 10, 20)
MAX_K = max(K_VALUES)
# The most training documents that a label of each group has.
FREQUENCIES = {"never": 0, "rarely": 9, "often": float("inf")}


@dataclass(frozen=True)
class ScoresAtK:
    """Ranking metrics by k, each a mean over the `documents` that have a true label."""

    documents: int
    assignments: int
    ndcg: dict[int, float]
    precision: dict[int, float]
    recall: dict[int, float]
    f1: dict[int, float]


@dataclass(frozen=True)
class RankingScores(ScoresAtK):
    """Ranking metrics for all labels, and for labels grouped by how often training saw them."""

    by_frequency: dict[str, ScoresAtK]


def scores_at_k(
    rankings: Sequence[Sequence[str]], truths: Sequence[Collection[str]], cuts: Sequence[int] = K_VALUES
) -> ScoresAtK:
    """Compute the ranking metrics at each k in `cuts`.

    `rankings` has each document's labels, best first. Precision is out of k, even if fewer are given.
    """
    pairs = [(ranked, set(true)) for ranked, true in zip(rankings, truths, strict=True) if true]
    if not pairs:
        return ScoresAtK(0, 0, {}, {}, {}, {})
    depth, sizes = max(cuts), np.array([len(true) for _, true in pairs])
    right = np.zeros((len(pairs), depth), bool)
    for row, (ranked, true) in enumerate(pairs):
        right[row, : len(ranked)] = [label in true for label in ranked[:depth]]
    discounts = 1 / np.log2(np.arange(depth) + 2)
    ideal = np.cumsum(discounts)
    hits = {k: right[:, :k].sum(axis=1) for k in cuts}
    return ScoresAtK(
        documents=len(pairs),
        assignments=int(sizes.sum()),
        ndcg={k: float(np.mean(right[:, :k] @ discounts[:k] / ideal[sizes.clip(max=k) - 1])) for k in cuts},
        precision={k: float(np.mean(hits[k] / k)) for k in cuts},
        recall={k: float(np.mean(hits[k] / sizes)) for k in cuts},
        f1={k: float(np.mean(2 * hits[k] / (k + sizes))) for k in cuts},
    )


def _frequency(uses: int) -> str:
    return next(name for name, most in FREQUENCIES.items() if uses <= most)


def score_ranking(
    rankings: Sequence[Sequence[str]],
    truths: Sequence[Collection[str]],
    uses: Sequence[Mapping[str, int]] | None,
) -> RankingScores:
    """Compute the ranking metrics, overall and by the labels' frequency in training.

    `uses` has, for each document, the label counts of the training set of the model that ranked it. Each
    frequency group is scored on the same rankings, against only the true labels that are in the group.
    """
    by_frequency = {}
    for name in FREQUENCIES if uses else ():
        pairs = zip(truths, uses or (), strict=True)
        in_group = [
            [label for label in true if _frequency(seen.get(label, 0)) == name] for true, seen in pairs
        ]
        by_frequency[name] = scores_at_k(rankings, in_group)
    return RankingScores(**vars(scores_at_k(rankings, truths)), by_frequency=by_frequency)
