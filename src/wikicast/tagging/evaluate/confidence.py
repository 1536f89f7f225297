"""How far a tag's score can be believed, and from which score tags can be accepted unread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_AIMS = (0.95, 0.9, 0.8)
_FEWEST_TAGS = 20
_CURVE_POINTS = 50


@dataclass(frozen=True)
class Share:
    """Some of the tags: those from a score up, or around it."""

    score: float
    tags: int
    coverage: float
    precision: float | None


@dataclass(frozen=True)
class Line(Share):
    aim: float


class Suggestions(NamedTuple):
    """Every tag given, by falling score, and whether it was right."""

    scores: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, documents: Iterable[tuple[Sequence[str], Sequence[float], Sequence[str]]]) -> "Suggestions":
        """From each document's tags, their scores and its true labels."""
        pairs = [
            (score, tag in truth)
            for tags, scores, truth in documents
            for tag, score in zip(tags, scores, strict=True)
        ]
        scores, right = np.array(pairs, np.float64).reshape(-1, 2).T
        order = np.argsort(-scores, kind="stable")
        # As tags.jsonl rounds them, so that a threshold picks the same tags there.
        return cls(scores[order].round(4), right[order])

    def share(self, score: float, taken: np.ndarray) -> Share:
        right = self.right[taken]
        precision = float(right.mean()) if len(right) else None
        return Share(float(score), len(right), len(right) / max(len(taken), 1), precision)

    def above(self, score: float) -> Share:
        return self.share(score, self.scores >= score)


def precision_curve(suggestions: Suggestions) -> list[Share]:
    total = len(suggestions.scores)
    taken = np.ceil(np.linspace(0, total, _CURVE_POINTS + 1)).astype(int)
    taken = taken[taken >= max(min(_FEWEST_TAGS, total), 1)]
    return [suggestions.above(score) for score in np.unique(suggestions.scores[taken - 1])[::-1]]


def acceptance(held_out: Suggestions, scored: Suggestions) -> list[Line]:
    """For each precision that `held_out` reaches: the least score that gives it, tried on `scored`."""
    taken = np.arange(1, len(held_out.scores) + 1)
    # Tags with equal scores are accepted together.
    usable = (taken >= _FEWEST_TAGS) & (np.diff(held_out.scores, append=-np.inf) < 0)
    # A tag that is more likely wrong than right is not excused by the sure ones above it.
    usable &= held_out.scores >= 0.5
    precision = np.cumsum(held_out.right) / taken
    reaching = {aim: held_out.scores[usable & (precision >= aim)] for aim in _AIMS}
    return [Line(**vars(scored.above(own[-1])), aim=aim) for aim, own in reaching.items() if len(own)]


def calibration(suggestions: Suggestions) -> list[Share]:
    """The mean score and the precision of the tags in each tenth of the range of scores."""
    tenths = np.clip((suggestions.scores * 10).astype(int), 0, 9)
    groups = [tenths == tenth for tenth in np.unique(tenths)]
    return [suggestions.share(suggestions.scores[group].mean(), group) for group in groups]
