"""Make one acceptance threshold hold for every kind of document.

Even calibrated scores do not: a title seldom earns a very high score, so the titles' tags above a threshold
are less often right than the whole records'. Each kind therefore has a threshold of its own (as in Mondrian
conformal prediction), and scores that fall short of it are lowered to just under the model's. A program that
sees only scores then accepts the same tags as the model does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.evaluation.thresholds import ScoredTags
from wikicast.tagging.outputs import SCORE_PLACES
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.familiarity import TextProfiles

_LAST_PLACE = 10.0**-SCORE_PLACES
# Lowered scores are spread over this much below the threshold, so that they keep their order.
_SPREAD = 0.02
_MIN_ACCEPTED_SCORE = 0.5
# A text has many new words if it is in this share of the training texts with the most.
_NEW_WORDS_SHARE = 0.25
# The model's threshold was proved on whole records, so titles must reach its target by this margin. Texts
# with many new words are a part of either, and keep its threshold unless they miss the target by this margin.
_STANDARD_ERRORS = 1.0


@storable("KindThresholds")
class KindThresholds:
    """The thresholds of four kinds: whole records and short texts, each with few or many new words."""

    min_known_share: np.ndarray  # for whole and for short texts; below it, a text has many new words
    model_thresholds: np.ndarray  # one for each target precision
    thresholds: np.ndarray  # shape (2, 2, n_targets), by being short and by having many new words

    def lower(
        self,
        ranked: Ranked,
        profiles: TextProfiles,
        is_short: np.ndarray,
        is_withheld: np.ndarray | None = None,
    ) -> Ranked:
        """Lower each score that reaches a threshold of the model, but not that of its document's kind.

        A document that `is_withheld` reaches none.
        """
        length_kind = is_short.astype(int)
        has_new_words = profiles.known_share < self.min_known_share[length_kind]
        own = self.thresholds[length_kind, has_new_words.astype(int)]
        if is_withheld is not None:
            own[is_withheld] = np.inf
        scores = ranked.scores
        for threshold, needed in zip(self.model_thresholds, own.T, strict=True):
            scores = np.minimum(scores, _held_below(ranked.scores, threshold, needed))
        return Ranked(ranked.labels, scores)


def lower_unfamiliar(ranked: Ranked, is_unfamiliar: np.ndarray) -> Ranked:
    """Keep the scores of unfamiliar texts under 0.5, which is the lowest that any threshold can be."""
    needed = np.where(is_unfamiliar, np.inf, _MIN_ACCEPTED_SCORE)
    return Ranked(ranked.labels, _held_below(ranked.scores, _MIN_ACCEPTED_SCORE, needed, spread=0.2))


def _held_below(
    scores: np.ndarray, threshold: float, needed: np.ndarray, spread: float = _SPREAD
) -> np.ndarray:
    """Map the scores that are under their row's `needed` to under `threshold`, keeping their order."""
    start, needed = threshold - spread, needed[:, None]
    squeezed = start + (scores - start) * (spread - _LAST_PLACE) / (needed.clip(max=1) - start)
    falls_short = (needed > threshold) & (scores.astype(float).round(SCORE_PLACES) < needed)
    return np.where(falls_short, np.minimum(scores, squeezed), scores).astype(scores.dtype)


class KindEvidence(NamedTuple):
    """The held-out tags of whole records, or of their titles."""

    tags: ScoredTags  # a tag's group is its document's position in `known_share`
    known_share: np.ndarray  # as in `TextProfiles`


def fit_kind_thresholds(
    acceptance: Sequence[tuple[float, float]], whole: KindEvidence, titles: KindEvidence | None
) -> KindThresholds:
    """Raise the threshold of each target precision, for each kind, until that kind's tags bear it out."""
    min_known_share, thresholds = np.zeros(2), np.zeros((2, 2, len(acceptance)))
    for is_short, (tags, known_share) in enumerate([whole, titles] if titles else [whole]):
        min_known_share[is_short] = np.quantile(known_share, _NEW_WORDS_SHARE)
        has_new_words = known_share[tags.groups.astype(int)] < min_known_share[is_short]
        for target, (aim, threshold) in enumerate(acceptance):
            if is_short:
                threshold = _lowest_proved(tags, aim, threshold)
            for_new_words = _lowest_not_refuted(tags.take(has_new_words), aim, threshold)
            thresholds[is_short, :, target] = threshold, for_new_words
    return KindThresholds(min_known_share, np.array([score for _, score in acceptance]), thresholds)


def _candidates(tags: ScoredTags, lowest: float) -> np.ndarray:
    return np.unique([lowest, *tags.scores[tags.scores > lowest]])


def _lowest_proved(tags: ScoredTags, precision: float, lowest: float) -> float:
    """Find the lowest threshold from `lowest` up whose precision's lower bound reaches the target."""
    candidates = _candidates(tags, lowest)
    is_proved = tags.precision_lower_bound(candidates, _STANDARD_ERRORS) >= precision
    return candidates[is_proved].min(initial=np.inf)


def _lowest_not_refuted(tags: ScoredTags, precision: float, lowest: float) -> float:
    """Find the lowest threshold from `lowest` up whose precision's upper bound reaches the target."""
    candidates = _candidates(tags, lowest)
    upper_bounds = tags.bounds(_STANDARD_ERRORS)[1][np.searchsorted(-tags.scores, -candidates, "right")]
    return candidates[upper_bounds >= precision].min(initial=np.inf)
