"""Calibration of tags' scores, and the thresholds from which tags can be accepted without review."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wikicast.tagging.outputs import SCORE_PLACES

_TARGET_PRECISIONS = (0.95, 0.9, 0.8)
_MIN_TAGS = 20
_CURVE_POINTS = 50
_FOLDS = 10
_STANDARD_ERRORS = 1.96
# The end of a file that drifts is only a fifth of it, and has to confirm a threshold, not prove it.
_STANDARD_ERRORS_AT_END = 1.0


@dataclass(frozen=True)
class PrecisionPoint:
    """The number and precision of the tags from a score up, or in a bin of scores."""

    score: float
    tags: int
    coverage: float  # their share of all tags
    precision: float | None


@dataclass(frozen=True)
class AcceptanceThreshold(PrecisionPoint):
    """The lowest score at which tags reach a target precision, and how it held on other documents."""

    aim: float  # the target precision
    interval: list[float]  # of the precision; 95%


class LabelledPrediction(NamedTuple):
    """A document's tags and their scores, with its true labels. Copies of a document share a group."""

    tags: Sequence[str]
    scores: Sequence[float]
    true: Sequence[str]
    group: int


class ScoredTags(NamedTuple):
    """All tags as parallel arrays, by falling score: the score, whether it is right, and its group."""

    scores: np.ndarray
    right: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, documents: Iterable[LabelledPrediction]) -> "ScoredTags":
        """Collect the tags of these documents."""
        rows = [
            (score, tag in true, group)
            for tags, scores, true, group in documents
            for tag, score in zip(tags, scores, strict=True)
        ]
        scores, right, groups = np.array(rows, np.float64).reshape(-1, 3).T
        # As tags.jsonl rounds them, so that a threshold picks the same tags there.
        return cls(scores.round(SCORE_PLACES), right, groups).take(np.argsort(-scores, kind="stable"))

    def take(self, places: np.ndarray) -> "ScoredTags":
        """Select tags by an index array or a mask."""
        return ScoredTags(*(column[places] for column in self))

    def bounds(self, standard_errors: float = _STANDARD_ERRORS) -> tuple[np.ndarray, np.ndarray]:
        """Return Wilson's score interval for the precision of the best 0, 1, 2... tags.

        Tags of one document, or of its copies, are taken to be right or wrong together, so the sample size is
        Kish's effective size. While that is under 20, the interval is 0 to 1.
        """
        taken, by_group = np.arange(1, len(self.right) + 1), np.argsort(self.groups, kind="stable")
        nth_of_group = np.empty(len(taken))
        nth_of_group[by_group] = taken - np.searchsorted(self.groups[by_group], self.groups[by_group])
        size, precision = taken**2 / np.cumsum(2 * nth_of_group - 1), np.cumsum(self.right) / taken
        shrinkage = standard_errors**2 / size
        centre = (precision + shrinkage / 2) / (1 + shrinkage)
        margin = np.sqrt(shrinkage * precision * (1 - precision) + shrinkage**2 / 4) / (1 + shrinkage)
        enough = size >= _MIN_TAGS
        return np.r_[0, np.where(enough, centre - margin, 0)], np.r_[1, np.where(enough, centre + margin, 1)]

    def precision_lower_bound(
        self, thresholds: np.ndarray, standard_errors: float = _STANDARD_ERRORS
    ) -> np.ndarray:
        """Return the lower confidence bound on the precision of the tags at or above each threshold."""
        return self.bounds(standard_errors)[0][np.searchsorted(-self.scores, -thresholds, side="right")]

    def share(self, score: float, taken: np.ndarray) -> PrecisionPoint:
        """Measure the tags that the mask `taken` selects, and record them under `score`."""
        right = self.right[taken]
        precision = float(right.mean()) if len(right) else None
        return PrecisionPoint(float(score), len(right), len(right) / max(len(taken), 1), precision)

    def above(self, score: float) -> PrecisionPoint:
        """Measure the tags that score at least `score`."""
        return self.share(score, self.scores >= score)


def precision_curve(suggestions: ScoredTags) -> list[PrecisionPoint]:
    """Return the precision against the coverage, at up to 50 thresholds from the highest down."""
    total = len(suggestions.scores)
    taken = np.ceil(np.linspace(0, total, _CURVE_POINTS + 1)).astype(int)
    taken = taken[taken >= max(min(_MIN_TAGS, total), 1)]
    return [suggestions.above(score) for score in np.unique(suggestions.scores[taken - 1])[::-1]]


def _choose_thresholds(held_out: ScoredTags, earlier: ScoredTags) -> np.ndarray:
    """For each target precision, find the lowest score whose lower bound reaches it, or infinity."""
    both = ScoredTags(*map(np.concatenate, zip(held_out, earlier, strict=True)))
    both = both.take(np.argsort(-both.scores, kind="stable"))
    # A tag that is more likely wrong than right is not excused by the sure ones above it.
    thresholds = np.unique(held_out.scores[held_out.scores >= 0.5])
    lower_bounds = np.minimum(
        both.precision_lower_bound(thresholds),
        held_out.precision_lower_bound(thresholds, _STANDARD_ERRORS_AT_END),
    )
    return np.array([thresholds[lower_bounds >= aim].min(initial=np.inf) for aim in _TARGET_PRECISIONS])


def _choose_without_own_fold(held_out: ScoredTags, earlier: ScoredTags) -> np.ndarray:
    """Choose thresholds by 10-fold cross-validation over groups. The shape is (tags, targets)."""
    folds = np.unique(held_out.groups, return_inverse=True)[1] % _FOLDS
    return np.array([_choose_thresholds(held_out.take(folds != fold), earlier) for fold in range(_FOLDS)])[
        folds
    ]


def cross_validated_thresholds(held_out: ScoredTags, earlier: ScoredTags, aim: float) -> dict[int, float]:
    """Map each group of held-out documents to a threshold that was chosen without it."""
    thresholds = _choose_without_own_fold(held_out, earlier)[:, _TARGET_PRECISIONS.index(aim)]
    return dict(zip(held_out.groups.astype(int).tolist(), thresholds.tolist(), strict=True))


def auto_accept_threshold(thresholds: Iterable[Sequence[float]]) -> tuple[float, float] | None:
    """Pick the (target precision, score) pair that marks tags as accepted: that for 90%, or else 95%."""
    return min(((aim, score) for aim, score in thresholds if aim >= 0.9), default=None)


def acceptance_thresholds(
    held_out: ScoredTags, earlier: ScoredTags, tested: ScoredTags | None
) -> list[AcceptanceThreshold]:
    """Choose a threshold for each target precision, and measure it on documents that did not choose it.

    Thresholds are chosen on the `held_out` tags, with the `earlier` ones of a file that drifts. They are
    measured on `tested` or, without it, by cross-validation. A threshold is dropped if too few tags reach it
    there, or if their precision's interval lies wholly below the target.
    """
    thresholds = _choose_thresholds(held_out, earlier)
    tried = tested or held_out
    applied = (
        np.tile(thresholds, (len(tried.scores), 1)) if tested else _choose_without_own_fold(held_out, earlier)
    )
    offered = []
    for aim, threshold, accepted in zip(
        _TARGET_PRECISIONS, thresholds, tried.scores >= applied.T, strict=True
    ):
        low, high = (float(bound[-1]) for bound in tried.take(accepted).bounds())
        if np.isfinite(threshold) and low > 0 and high >= aim:
            offered.append(
                AcceptanceThreshold(**vars(tried.share(threshold, accepted)), aim=aim, interval=[low, high])
            )
    return offered


def calibration(suggestions: ScoredTags) -> list[PrecisionPoint]:
    """Return the reliability curve: the mean score and the precision in each of ten equal bins."""
    bins = np.clip((suggestions.scores * 10).astype(int), 0, 9)
    groups = [bins == number for number in np.unique(bins)]
    return [suggestions.share(suggestions.scores[group].mean(), group) for group in groups]
