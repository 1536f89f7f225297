"""Held-out scores of the ensemble and of each member, as stored in members.json."""

from collections.abc import Sequence

import pyarrow as pa

from wikicast.io.json_model import JsonModel
from wikicast.tagging.cross_validation.splits import NO_LABEL, Order, Splits
from wikicast.tagging.ensemble.combine import Combination
from wikicast.tagging.evaluation.metrics import label_matrix, mean_f1
from wikicast.tagging.models.member import OutOfFoldPredictions
from wikicast.tagging.plan import TaggingPlan
from wikicast.tagging.ranked import Ranked


class MemberSummary(JsonModel):
    """One member's held-out mean F1, its share of the ensemble, and whether the model keeps it."""

    name: str
    description: str
    score: float
    contribution: float
    kept: bool


class ValidationScores(JsonModel):
    """The held-out mean F1 of the ensemble, of an unweighted vote, and of the best single member."""

    order: Order
    documents: int
    ensemble: float
    plain_vote: float
    best_member: float


class EnsembleSummary(JsonModel):
    """The content of members.json.

    Scores are mean F1. A member alone, and the plain vote, predict the labels above half their top score.
    """

    method: str
    aim: str
    validation: ValidationScores
    members: list[MemberSummary]


def summarise_ensemble(
    plan: TaggingPlan,
    predictions: Sequence[OutOfFoldPredictions],
    combination: Combination,
    heldout: pa.Table,
    splits: Splits,
) -> EnsembleSummary:
    """Score the ensemble and each member on the same held-out documents."""
    truth, scored = splits.truth[splits.scored], heldout["scored"].to_numpy()
    rankings = [member.heldout[scored] for member in predictions]
    tags = (own or [NO_LABEL] for own in heldout["tags"].filter(scored).to_pylist())

    def score(ranked: Ranked) -> float:
        return round(mean_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top())), 4)

    members = [
        MemberSummary(
            name=member.name,
            description=member.description,
            score=score(rankings[index]),
            contribution=round(combination.contributions[index], 6),
            kept=index in combination.kept,
        )
        for index, member in enumerate(predictions)
    ]
    votes = [ranked.matrix(truth.shape[1], ranked.near_top()) for ranked in rankings]
    validation = ValidationScores(
        order=splits.order,
        documents=truth.shape[0],
        ensemble=round(mean_f1(truth, label_matrix(tags, splits.labels)), 4),
        plain_vote=score(Ranked.of_sparse(sum(votes[1:], votes[0]), splits.top_k)),
        best_member=max(member.score for member in members),
    )
    return EnsembleSummary(method=plan.method, aim=plan.deciding.aim, validation=validation, members=members)
