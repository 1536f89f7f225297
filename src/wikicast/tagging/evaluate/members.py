"""members.json: how each member did on held-out documents, and what the ensemble adds."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from wikicast.tagging.combine.decision import Decision
from wikicast.tagging.combine.ensemble import Combination
from wikicast.tagging.combine.voting import tally
from wikicast.tagging.evaluate.metrics import mean_f1
from wikicast.tagging.members.member import Audition
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.plan import Plan
from wikicast.tagging.ranked import Ranked


class MemberSummary(BaseModel):
    name: str
    description: str
    score: float
    contribution: float
    kept: bool


class Validation(BaseModel):
    documents: int
    ensemble: float
    plain_vote: float
    best_member: float


class PoolSummary(BaseModel):
    """Scores are mean F1. A member, and the plain vote, give the labels above half their top score."""

    method: str
    aim: str
    validation: Validation
    members: list[MemberSummary]


def summarise_pool(
    plan: Plan,
    auditions: Sequence[Audition],
    combination: Combination,
    decision: Decision,
    segments: Segments,
) -> PoolSummary:
    truth, ensemble = segments.truth[segments.heldout], combination.heldout
    rankings = [audition.heldout for audition in auditions]

    def score(ranked: Ranked, chosen: np.ndarray | None = None) -> float:
        tags = ranked.matrix(truth.shape[1], ranked.near_top() if chosen is None else chosen)
        return round(mean_f1(truth, tags), 4)

    members = [
        MemberSummary(
            name=recipe.name,
            description=recipe.description,
            score=score(rankings[at]),
            contribution=round(combination.contributions[at], 6),
            kept=at in combination.kept,
        )
        for at, recipe in enumerate(plan.recipes.values())
    ]
    validation = Validation(
        documents=len(ensemble),
        ensemble=score(ensemble, decision.choose(ensemble)),
        plain_vote=score(tally(rankings, np.ones((len(rankings), len(ensemble))), truth.shape[1])),
        best_member=max(member.score for member in members),
    )
    return PoolSummary(method=plan.method, aim=plan.deciding.aim, validation=validation, members=members)
