"""heldout.parquet: the tags of training documents, each from models that did not see it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wikicast.tagging.combine.decision import Decision, without_no_label
from wikicast.tagging.matrices import starts_of
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.ranked import Ranked


class HeldOut(NamedTuple):
    """`row` is the document's place in train.parquet. `tags` are the candidates that were chosen."""

    row: int
    tags: list[str]
    scores: dict[str, float]

    def tag_scores(self) -> list[float]:
        return [self.scores[tag] for tag in self.tags]


def heldout_table(ids: Sequence[str], ranked: Ranked, decision: Decision, segments: Segments) -> pa.Table:
    """Each held-out document's candidates, their probabilities, and its tags."""
    scores, chosen = without_no_label(decision, ranked, segments.labels)
    names = pa.array(segments.labels, pa.string())

    def lists(values: pa.Array, held: np.ndarray) -> pa.Array:
        return pa.ListArray.from_arrays(starts_of(held.sum(axis=1)).astype(np.int32), values)

    columns = {
        "row": segments.heldout.astype(np.int32),
        "id": [ids[row] for row in segments.heldout],
        "labels": lists(names.take(ranked.labels[scores > 0]), scores > 0),
        "scores": lists(pa.array(scores[scores > 0], pa.float32()), scores > 0),
        "tags": lists(names.take(ranked.labels[chosen]), chosen),
    }
    return pa.table(columns)


def heldout_rows(table: pa.Table) -> Iterator[HeldOut]:
    for batch in table.to_batches(4096):
        for row in batch.to_pylist():
            yield HeldOut(row["row"], row["tags"], dict(zip(row["labels"], row["scores"], strict=True)))
