"""How far a tag's score can be believed, and from which score tags can be accepted unread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_AIMS = (0.95, 0.9, 0.8)
_FEWEST_TAGS = 20
_CURVE_POINTS = 50
_FOLDS = 10
_STANDARD_ERRORS = 1.96
# The end of a file that drifts is only a fifth of it, and has to confirm a line rather than prove it.
_STANDARD_ERRORS_AT_END = 1.0


@dataclass(frozen=True)
class Share:
    """Some of the tags: those from a score up, or around it."""

    score: float
    tags: int
    coverage: float
    precision: float | None


@dataclass(frozen=True)
class AcceptanceThreshold(Share):
    aim: float
    interval: list[float]  # of the precision; 95%


class Judged(NamedTuple):
    """A tagged document whose labels are known. Copies share a group."""

    tags: Sequence[str]
    scores: Sequence[float]
    true: Sequence[str]
    group: int


class Suggestions(NamedTuple):
    """Every tag given, by falling score, and whether it was right."""

    scores: np.ndarray
    right: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, documents: Iterable[Judged]) -> "Suggestions":
        rows = [
            (score, tag in true, group)
            for tags, scores, true, group in documents
            for tag, score in zip(tags, scores, strict=True)
        ]
        scores, right, groups = np.array(rows, np.float64).reshape(-1, 3).T
        # As tags.jsonl rounds them, so that a threshold picks the same tags there.
        return cls(scores.round(4), right, groups).take(np.argsort(-scores, kind="stable"))

    def take(self, places: np.ndarray) -> "Suggestions":
        return Suggestions(*(column[places] for column in self))

    def bounds(self, standard_errors: float = _STANDARD_ERRORS) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's interval for the precision of the first 0, 1, 2... tags; 0 to 1 while they are too few.

        Tags of one document, or of its copies, are taken to stand or fall together (Kish's effective size).
        """
        taken, by_group = np.arange(1, len(self.right) + 1), np.argsort(self.groups, kind="stable")
        nth_of_group = np.empty(len(taken))
        nth_of_group[by_group] = taken - np.searchsorted(self.groups[by_group], self.groups[by_group])
        size, precision = taken**2 / np.cumsum(2 * nth_of_group - 1), np.cumsum(self.right) / taken
        pull = standard_errors**2 / size
        centre = (precision + pull / 2) / (1 + pull)
        margin = np.sqrt(pull * precision * (1 - precision) + pull**2 / 4) / (1 + pull)
        enough = size >= _FEWEST_TAGS
        return np.r_[0, np.where(enough, centre - margin, 0)], np.r_[1, np.where(enough, centre + margin, 1)]

    def least_precision(self, lines: np.ndarray, standard_errors: float = _STANDARD_ERRORS) -> np.ndarray:
        return self.bounds(standard_errors)[0][np.searchsorted(-self.scores, -lines, side="right")]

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


def _draw(unseen: Suggestions, earlier: Suggestions) -> np.ndarray:
    """For each aim, the least score from which the precision is shown to reach it; else infinity."""
    both = Suggestions(*map(np.concatenate, zip(unseen, earlier, strict=True)))
    both = both.take(np.argsort(-both.scores, kind="stable"))
    # A tag that is more likely wrong than right is not excused by the sure ones above it.
    lines = np.unique(unseen.scores[unseen.scores >= 0.5])
    shown = np.minimum(both.least_precision(lines), unseen.least_precision(lines, _STANDARD_ERRORS_AT_END))
    return np.array([lines[shown >= aim].min(initial=np.inf) for aim in _AIMS])


def _drawn_apart(unseen: Suggestions, earlier: Suggestions) -> np.ndarray:
    """For each unseen tag and each aim, the line that is drawn without the tag's tenth of the documents."""
    folds = np.unique(unseen.groups, return_inverse=True)[1] % _FOLDS
    return np.array([_draw(unseen.take(folds != fold), earlier) for fold in range(_FOLDS)])[folds]


def lines_apart(unseen: Suggestions, earlier: Suggestions, aim: float) -> dict[int, float]:
    """For each group of the unseen, a line that it had no part in."""
    lines = _drawn_apart(unseen, earlier)[:, _AIMS.index(aim)]
    return dict(zip(unseen.groups.astype(int).tolist(), lines.tolist(), strict=True))


def accepting(lines: Iterable[Sequence[float]]) -> tuple[float, float] | None:
    """The aim and score from which tags may go in unread: the line for 90%, or else that for 95%."""
    return min(((aim, score) for aim, score in lines if aim >= 0.9), default=None)


def acceptance(
    unseen: Suggestions, earlier: Suggestions, tested: Suggestions | None
) -> list[AcceptanceThreshold]:
    """Lines drawn on held-out documents: the `unseen`, and any `earlier` ones of a file that drifts.

    They are tried on `tested`. Without it, each tenth of the unseen tries lines drawn without that tenth.
    A line is not offered if too few tags reached it there, or if those that did refute it.
    """
    lines = _draw(unseen, earlier)
    tried = tested or unseen
    faced = np.tile(lines, (len(tried.scores), 1)) if tested else _drawn_apart(unseen, earlier)
    offered = []
    for aim, line, accepted in zip(_AIMS, lines, tried.scores >= faced.T, strict=True):
        low, high = (float(bound[-1]) for bound in tried.take(accepted).bounds())
        if np.isfinite(line) and low > 0 and high >= aim:
            offered.append(
                AcceptanceThreshold(**vars(tried.share(line, accepted)), aim=aim, interval=[low, high])
            )
    return offered


def calibration(suggestions: Suggestions) -> list[Share]:
    """The mean score and the precision of the tags in each tenth of the range of scores."""
    tenths = np.clip((suggestions.scores * 10).astype(int), 0, 9)
    groups = [tenths == tenth for tenth in np.unique(tenths)]
    return [suggestions.share(suggestions.scores[group].mean(), group) for group in groups]
