"""heldout.parquet: the tags of training documents, each from models that did not see it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wikicast.tagging.ensemble.decision import fit_decision
from wikicast.tagging.ensemble.ensemble import Trial
from wikicast.tagging.evaluation.confidence import Judged
from wikicast.tagging.label_filter import LabelFilter
from wikicast.tagging.matrices import starts_of
from wikicast.tagging.members.splits import Splits
from wikicast.tagging.plan import DecisionPlan


class HeldOut(NamedTuple):
    """`row` is the document's place in train.parquet. `tags` are the candidates that were chosen."""

    row: int
    tags: list[str]
    scores: dict[str, float]
    group: int
    scored: bool  # whether no part of the model that tagged it was fitted or chosen on it

    def tag_scores(self) -> list[float]:
        return [self.scores[tag] for tag in self.tags]


def heldout_table(
    ids: Sequence[str], trials: Sequence[Trial], segments: Splits, plan: DecisionPlan, offer: LabelFilter
) -> pa.Table:
    """Each held-out document's candidates, their probabilities, and its tags."""
    shape = len(segments.heldout), trials[0].tested.labels.shape[1]
    labels, scores, chosen = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape, bool)
    scored = np.isin(segments.heldout, segments.scored)
    for rows, trial in zip(segments.trials, trials, strict=True):
        tested = np.isin(segments.heldout, rows)
        decision = fit_decision(trial.learnt, segments.truth[segments.heldout[~tested]], plan)
        # The rows before a file's end are in no trial, and keep what they got while it was fitted.
        for own, ranked in ((tested, trial.tested), (~scored, trial.learnt[~scored[~tested]])):
            offered, chosen[own] = offer.decide(decision, ranked)
            labels[own], scores[own] = offered.labels, offered.scores
    names = pa.array(offer.labels, pa.string())

    def lists(values: pa.Array, held: np.ndarray) -> pa.Array:
        return pa.ListArray.from_arrays(starts_of(held.sum(axis=1)).astype(np.int32), values)

    columns = {
        "row": segments.heldout.astype(np.int32),
        "id": [ids[row] for row in segments.heldout],
        "labels": lists(names.take(labels[scores > 0]), scores > 0),
        "scores": lists(pa.array(scores[scores > 0], pa.float32()), scores > 0),
        "tags": lists(names.take(labels[chosen]), chosen),
        "group": segments.groups[segments.heldout].astype(np.int32),
        "scored": scored,
    }
    return pa.table(columns)


def heldout_rows(table: pa.Table) -> Iterator[HeldOut]:
    for batch in table.to_batches(4096):
        for row in batch.to_pylist():
            scores = dict(zip(row["labels"], row["scores"], strict=True))
            yield HeldOut(row["row"], row["tags"], scores, row["group"], row["scored"])


def judge(
    held_out: Iterable[HeldOut], train_labels: Sequence[Sequence[str] | None]
) -> tuple[list[Judged], list[Judged]]:
    """The documents that may be scored, and the earlier ones of a file that drifts."""
    unseen: list[Judged] = []
    earlier: list[Judged] = []
    for held in held_out:
        judged = Judged(held.tags, held.tag_scores(), train_labels[held.row] or [], held.group)
        (unseen if held.scored else earlier).append(judged)
    return unseen, earlier
