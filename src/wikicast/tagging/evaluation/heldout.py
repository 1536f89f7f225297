"""Out-of-fold tags of the training documents, as stored in heldout.parquet."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.combine import OuterFold
from wikicast.tagging.ensemble.decision import DecisionRule, fit_decision
from wikicast.tagging.evaluation.thresholds import LabelledPrediction
from wikicast.tagging.label_filter import LabelFilter
from wikicast.tagging.matrices import to_indptr
from wikicast.tagging.plan import DecisionPlan
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.kinds import lower_unfamiliar


class HeldOutDocument(NamedTuple):
    """A training document's out-of-fold tags, and all its candidates' scores, best first.

    `row` is its position in train.parquet, and its copies have the same `group`.
    """

    row: int
    tags: list[str]
    scores: dict[str, float]
    group: int
    scored: bool  # whether no part of the model that tagged it was fitted or chosen on it
    unfamiliar: bool = False  # whether it is unlike the other training documents

    def tag_scores(self) -> list[float]:
        """Return the score of each tag, lowered if the document is unfamiliar, as that of a new one is."""
        scores = [self.scores[tag] for tag in self.tags]
        if not self.unfamiliar:
            return scores
        ranked = Ranked(np.zeros((1, len(scores)), np.int32), np.array([scores], np.float32))
        return lower_unfamiliar(ranked, np.array([True])).scores[0].tolist()


def heldout_table(
    ids: Sequence[str],
    outer_folds: Sequence[OuterFold],
    splits: Splits,
    plan: DecisionPlan,
    label_filter: LabelFilter,
    is_unfamiliar: np.ndarray | None = None,
    rule: DecisionRule | None = None,
) -> pa.Table:
    """Decide each held-out document's tags by a decision rule that was fitted without its outer fold.

    Documents that `is_unfamiliar` marks keep their scores here, so that their labels can still be checked.
    A given `rule`, which must not have been tuned on their labels, decides for every fold.
    """
    shape = len(splits.heldout), outer_folds[0].test.labels.shape[1]
    labels, scores, chosen = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape, bool)
    scored = np.isin(splits.heldout, splits.scored)
    for rows, fold in zip(splits.outer_folds, outer_folds, strict=True):
        is_test = np.isin(splits.heldout, rows)
        decision = rule or fit_decision(fold.train, splits.truth[splits.heldout[~is_test]], plan)
        # In a file that drifts, the earlier rows are in no test fold, and keep their in-sample scores.
        for part, ranked in ((is_test, fold.test), (~scored, fold.train[~scored[~is_test]])):
            filtered, chosen[part] = label_filter.decide(decision, ranked)
            labels[part], scores[part] = filtered.labels, filtered.scores
    names = pa.array(label_filter.labels, pa.string())

    def as_lists(values: pa.Array, held: np.ndarray) -> pa.Array:
        return pa.ListArray.from_arrays(to_indptr(held.sum(axis=1)).astype(np.int32), values)

    columns = {
        "row": splits.heldout.astype(np.int32),
        "id": [ids[row] for row in splits.heldout],
        "labels": as_lists(names.take(labels[scores > 0]), scores > 0),
        "scores": as_lists(pa.array(scores[scores > 0], pa.float32()), scores > 0),
        "tags": as_lists(names.take(labels[chosen]), chosen),
        "group": splits.groups[splits.heldout].astype(np.int32),
        "scored": scored,
        "unfamiliar": np.zeros(len(scored), bool) if is_unfamiliar is None else is_unfamiliar,
    }
    return pa.table(columns)


def heldout_rows(table: pa.Table) -> Iterator[HeldOutDocument]:
    """Stream the rows of the held-out table."""
    for batch in table.to_batches(4096):
        for row in batch.to_pylist():
            scores = dict(zip(row["labels"], row["scores"], strict=True))
            unfamiliar = row.get("unfamiliar", False)  # the server may read an earlier release's results
            yield HeldOutDocument(row["row"], row["tags"], scores, row["group"], row["scored"], unfamiliar)


def pair_with_labels(
    held_out: Iterable[HeldOutDocument], train_labels: Sequence[Sequence[str] | None]
) -> tuple[list[LabelledPrediction], list[LabelledPrediction]]:
    """Pair held-out tags with the true labels.

    Returns the documents that may be scored, and apart from them the earlier ones of a file that drifts,
    which the ensemble was fitted on.
    """
    scored_documents: list[LabelledPrediction] = []
    earlier: list[LabelledPrediction] = []
    for held in held_out:
        judged = LabelledPrediction(held.tags, held.tag_scores(), train_labels[held.row] or [], held.group)
        (scored_documents if held.scored else earlier).append(judged)
    return scored_documents, earlier
