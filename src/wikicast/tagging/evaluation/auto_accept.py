"""Count the documents whose tags are all accepted, and how often those tags are exactly right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wikicast.tagging.evaluation.thresholds import LabelledPrediction, ScoredTags, cross_validated_thresholds
from wikicast.tagging.outputs import SCORE_PLACES


@dataclass(frozen=True)
class AutoAcceptStatistics:
    """How many documents need no review, and how reliable that is: `unread` in metrics.json."""

    aim: float  # the target precision of the model's threshold
    score: float  # the threshold
    documents: int  # the documents to tag whose tags are all accepted
    scored_on: str  # as in TaggingMetrics
    scored: int  # labelled documents that had no part in fitting the model or its threshold
    tried: int  # those of them whose tags are all accepted
    no_wrong_tag: int  # those of the tried that have no wrong tag
    wholly_right: int  # those of the tried that have no wrong tag and lack no label
    interval: list[float]  # 95%, of the share that is wholly right; 0 to 1 if too few were tried

    @property
    def has_rate(self) -> bool:
        """Whether enough documents were tried to give the share that is wholly right."""
        return self.interval != [0, 1]


def auto_accept_statistics(
    threshold: tuple[float, float],
    documents: int,
    tested: Sequence[LabelledPrediction],
    held_out: Sequence[LabelledPrediction],
    earlier: Sequence[LabelledPrediction],
) -> AutoAcceptStatistics:
    """Try the model's (target precision, score) `threshold` on whole documents.

    It is tried on the `tested` documents. If there are none, each `held_out` document is tried against a
    threshold that was chosen without it.
    """
    aim, score = threshold
    by_group = {}
    if not tested:
        by_group = cross_validated_thresholds(ScoredTags.of(held_out), ScoredTags.of(earlier), aim)
    scored = tested or held_out
    tried = [
        document
        for document in scored
        if document.tags and round(min(document.scores), SCORE_PLACES) >= by_group.get(document.group, score)
    ]
    is_exact = np.array([set(document.tags) == set(document.true) for document in tried], float)
    groups = np.array([document.group for document in tried], int)
    bounds = ScoredTags(scores=np.ones(len(tried)), right=is_exact, groups=groups).bounds()
    return AutoAcceptStatistics(
        aim=aim,
        score=score,
        documents=documents,
        scored_on="predict" if tested else "held_out",
        scored=len(scored),
        tried=len(tried),
        no_wrong_tag=sum(set(document.tags) <= set(document.true) for document in tried),
        wholly_right=int(is_exact.sum()),
        interval=[float(bound[-1]) for bound in bounds],
    )
