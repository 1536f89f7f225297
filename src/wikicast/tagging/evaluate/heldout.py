"""heldout.parquet: the tags of training documents, each from models that did not see it."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow.parquet as pq

from wikicast.io.files import StrPath


class HeldOut(NamedTuple):
    """`row` is the document's place in train.parquet. `tags` are the candidates that were chosen."""

    row: int
    tags: list[str]
    scores: dict[str, float]

    def tag_scores(self) -> list[float]:
        return [self.scores[tag] for tag in self.tags]


def read_heldout(path: StrPath) -> Iterator[HeldOut]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(4096, use_threads=False):
            for row in batch.to_pylist():
                yield HeldOut(row["row"], row["tags"], dict(zip(row["labels"], row["scores"], strict=True)))
