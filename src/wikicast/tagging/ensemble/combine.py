"""From the members' held-out scores to the few that are kept and their combiner, for either stacking."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble import boosting
from wikicast.tagging.ensemble.selection import Worth, contributions, select
from wikicast.tagging.matrices import Matrix, lengths_of
from wikicast.tagging.models.lexical.model import LexicalModel
from wikicast.tagging.models.member import OutOfFoldPredictions
from wikicast.tagging.plan import CombinePlan
from wikicast.tagging.puurula_read import voting
from wikicast.tagging.ranked import Ranked

_PENALTY_OF_MANY = 4
# How to learn what any part of the pool is worth, and how to fit the combiner.
_WEIGH: dict[str, Callable[..., Worth]] = {
    "boosting": boosting.weigh_by_blend,
    "voting": voting.weigh_by_vote,
}
_FIT: dict[str, Callable[..., tuple["Combiner", Ranked]]] = {
    "boosting": boosting.fit_boosted_stack,
    "voting": voting.fit_weighted_vote,
}


class Combiner(Protocol):
    @property
    def margin(self) -> int:
        """How many documents on either side of one can affect its scores."""

    def counting(self, truth: Matrix) -> "Combiner":
        """The same, for members that learnt from just the documents with these labels."""

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        """`lengths` counts each document's distinct words."""


@storable("Trial")
class OuterFold:
    """Selection and stacking done again without some held-out rows, to see how they do on new documents."""

    learnt: Ranked  # for the other held-out rows
    tested: Ranked
    train = property(lambda self: self.learnt)
    test = property(lambda self: self.tested)


@storable("Combination")
class Combination:
    kept: Sequence[int]  # places in the pool
    contributions: Sequence[float]  # of every member
    combiner: Combiner
    heldout: Ranked
    trials: Sequence[OuterFold] = ()
    naming: LexicalModel | None = None  # its member is the last of the pool


def combine_members(
    auditions: Sequence[OutOfFoldPredictions],
    words: Matrix,
    segments: Splits,
    plan: CombinePlan,
    threads: int = 1,
    naming: LexicalModel | None = None,
) -> Combination:
    # Where there are many labels every member is slow to apply, and has more to earn.
    penalty = plan.size_penalty * (_PENALTY_OF_MANY if segments.many_labels else 1)
    sizes = np.array([audition.member_bytes for audition in auditions])
    penalties = penalty * (1 - plan.by_size + plan.by_size * sizes / sizes.mean())
    weigh, stack = _WEIGH[plan.stacking], _FIT[plan.stacking]
    if naming:
        # It is always kept, since it alone may find a concept that has no documents.
        auditions, penalties = [*auditions, naming.audition], np.append(penalties, -1)
        segments = segments.widened(naming.labels)
        weigh, stack = partial(weigh, kinship=naming.kinship), partial(stack, kinship=naming.kinship)

    def inputs(rows: np.ndarray, members: Iterable[int]) -> tuple[list[Ranked], np.ndarray]:
        places = np.searchsorted(segments.heldout, rows)
        return [auditions[at].heldout[places] for at in members], lengths_of(words)[rows]

    def fit(own: Splits) -> Combination:
        worth = weigh(*inputs(own.heldout, range(len(auditions))), own, plan.seed)
        kept = select(
            worth, penalties, restarts=plan.restarts, steps=plan.steps, seed=plan.seed, threads=threads
        )
        combiner, heldout = stack(*inputs(own.heldout, kept), own, plan.seed)
        return Combination(kept, contributions(worth, kept, len(auditions)), combiner, heldout)

    def trial(rows: np.ndarray) -> OuterFold:
        blind, parts, done = fit(segments.without(rows)), [], []
        for learnt, held in segments.rounds:
            if len(own := np.intersect1d(held, rows)):
                parts.append(
                    blind.combiner.counting(segments.truth[learnt]).combine(*inputs(own, blind.kept))
                )
                done.append(own)
        return OuterFold(blind.heldout, Ranked.joined(parts)[np.argsort(np.concatenate(done))])

    return replace(fit(segments), trials=list(map(trial, segments.trials)), naming=naming)
