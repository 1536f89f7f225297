"""From the members' held-out scores to the few that are kept and their combiner, for either stacking."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.combine import boosting, voting
from wikicast.tagging.combine.selection import contributions, select
from wikicast.tagging.matrices import Matrix, lengths_of
from wikicast.tagging.members.member import Audition
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.plan import CombinePlan
from wikicast.tagging.ranked import Ranked

# How to learn what any part of the pool is worth, and how to fit the combiner.
_WEIGH = {"boosting": boosting.weigh_by_blend, "voting": voting.weigh_by_vote}
_FIT: dict[str, Callable[..., tuple["Combiner", Ranked]]] = {
    "boosting": boosting.fit_boosted_stack,
    "voting": voting.fit_weighted_vote,
}


class Combiner(Protocol):
    @property
    def margin(self) -> int:
        """How many documents on either side of one can affect its scores."""

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        """`lengths` counts each document's distinct words."""


@storable("Combination")
class Combination:
    kept: Sequence[int]  # places in the pool
    contributions: Sequence[float]  # of every member
    combiner: Combiner
    heldout: Ranked


def combine_members(
    auditions: Sequence[Audition], words: Matrix, segments: Segments, plan: CombinePlan, threads: int = 1
) -> Combination:
    rankings, lengths = [audition.heldout for audition in auditions], lengths_of(words)[segments.heldout]
    worth = _WEIGH[plan.stacking](rankings, lengths, segments, plan.seed)
    sizes = np.array([audition.member_bytes for audition in auditions])
    penalties = plan.size_penalty * (1 - plan.by_size + plan.by_size * sizes / sizes.mean())
    kept = select(worth, penalties, restarts=plan.restarts, steps=plan.steps, seed=plan.seed, threads=threads)
    combiner, heldout = _FIT[plan.stacking]([rankings[at] for at in kept], lengths, segments, plan.seed)
    return Combination(kept, contributions(worth, kept, len(rankings)), combiner, heldout)
