"""members.json: how each member did on held-out documents, and what the ensemble adds."""

from collections.abc import Sequence

import pyarrow as pa

from wikicast.io.json_model import JsonModel
from wikicast.tagging.ensemble.ensemble import Combination
from wikicast.tagging.evaluation.metrics import label_matrix, mean_f1
from wikicast.tagging.members.member import OutOfFoldPredictions
from wikicast.tagging.members.splits import NO_LABEL, Order, Splits
from wikicast.tagging.plan import Plan
from wikicast.tagging.ranked import Ranked


class MemberSummary(JsonModel):
    name: str
    description: str
    score: float
    contribution: float
    kept: bool


class Validation(JsonModel):
    order: Order
    documents: int
    ensemble: float
    plain_vote: float
    best_member: float


class PoolSummary(JsonModel):
    """Scores are mean F1. A member, and the plain vote, give the labels above half their top score."""

    method: str
    aim: str
    validation: Validation
    members: list[MemberSummary]


def summarise_pool(
    plan: Plan,
    auditions: Sequence[OutOfFoldPredictions],
    combination: Combination,
    heldout: pa.Table,
    segments: Splits,
) -> PoolSummary:
    truth, scored = segments.truth[segments.scored], heldout["scored"].to_numpy()
    rankings = [audition.heldout[scored] for audition in auditions]
    tags = (own or [NO_LABEL] for own in heldout["tags"].filter(scored).to_pylist())

    def score(ranked: Ranked) -> float:
        return round(mean_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top())), 4)

    members = [
        MemberSummary(
            name=audition.name,
            description=audition.description,
            score=score(rankings[at]),
            contribution=round(combination.contributions[at], 6),
            kept=at in combination.kept,
        )
        for at, audition in enumerate(auditions)
    ]
    votes = [ranked.matrix(truth.shape[1], ranked.near_top()) for ranked in rankings]
    validation = Validation(
        order=segments.order,
        documents=truth.shape[0],
        ensemble=round(mean_f1(truth, label_matrix(tags, segments.labels)), 4),
        plain_vote=score(Ranked.of_sparse(sum(votes[1:], votes[0]), segments.places)),
        best_member=max(member.score for member in members),
    )
    return PoolSummary(method=plan.method, aim=plan.deciding.aim, validation=validation, members=members)
