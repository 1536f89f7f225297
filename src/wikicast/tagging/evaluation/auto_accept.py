"""Documents whose tags are all accepted: how many there are, and how often nobody needed to read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wikicast.tagging.evaluation.confidence import Judged, Suggestions, lines_apart


@dataclass(frozen=True)
class AutoAcceptStatistics:
    aim: float  # of the model's line
    score: float
    documents: int  # of those to tag
    scored_on: str  # as in Metrics
    scored: int  # documents that had no part in the model or its line
    tried: int  # those of them whose tags all reach it
    no_wrong_tag: int
    wholly_right: int  # nor was a label missed
    interval: list[float]  # of the share that is wholly right; 95%, and 0 to 1 for too few


def count_unread(
    line: tuple[float, float],
    documents: int,
    tested: Sequence[Judged],
    unseen: Sequence[Judged],
    earlier: Sequence[Judged],
) -> AutoAcceptStatistics:
    """The line is tried on `tested`. If there are none, each of the `unseen` meets one drawn without it."""
    aim, score = line
    faced = {} if tested else lines_apart(Suggestions.of(unseen), Suggestions.of(earlier), aim)
    scored = tested or unseen
    tried = [one for one in scored if one.tags and round(min(one.scores), 4) >= faced.get(one.group, score)]
    right = np.array([set(one.tags) == set(one.true) for one in tried], float)
    whole = Suggestions(np.ones(len(tried)), right, np.array([one.group for one in tried], int))
    no_wrong_tag = sum(set(one.tags) <= set(one.true) for one in tried)
    interval = [float(bound[-1]) for bound in whole.bounds()]
    return AutoAcceptStatistics(
        aim,
        score,
        documents,
        "predict" if tested else "held_out",
        len(scored),
        len(tried),
        no_wrong_tag,
        int(right.sum()),
        interval,
    )
