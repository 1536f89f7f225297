"""Encode the planned samples of each shard, and assemble them into one training matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from wikicast.forecast.features.log_features import LOG_FEATURES
from wikicast.forecast.features.matrix import TrainingMatrix, TreeRows
from wikicast.forecast.features.planning import MatrixPlan
from wikicast.forecast.features.samples import SampleSource
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.packed import Packed, stacked
from wikicast.io.storage import storable

# Rows are sorted by these features, the last first, so that the rows of a tree's node lie close together.
SORT_KEYS = [LOG_FEATURES.index("days_since_edit_1"), LOG_FEATURES.index("log_edits_3650d")]


@storable("forecast.Piece")
class EncodedBlock:
    """The encoded training samples of one offset in one shard."""

    bins: np.ndarray | Packed
    sort_keys: np.ndarray
    prior_logit: np.ndarray
    prior_forecast: np.ndarray
    future: np.ndarray
    offset: np.ndarray
    editor: np.ndarray  # numbered across all shards
    is_in_matrix: np.ndarray  # the other rows are only for trees
    log_features: np.ndarray  # of the rows in the matrix alone

    def packed(self) -> Self:
        """Compress the bins, for writing to disk."""
        return replace(self, bins=Packed.of(self.bins[row] for row in range(len(self.bins))))


def encode_shard(
    plan: MatrixPlan, shard: Timeline, number: int, source: SampleSource
) -> Iterator[EncodedBlock]:
    """Yield the encoded training samples of the shard with this `number`, one block for each offset."""
    for offset, lag in enumerate(plan.index.lags):
        lazy = source(shard, lag)
        rows = plan.index.rows(plan.training_ids, number, offset, lazy.future)
        is_in_matrix = np.isin(rows, plan.index.rows(plan.matrix_ids, number, offset, lazy.future))
        samples = lazy.take(rows)
        inputs = plan.encoder.encode(samples)
        yield EncodedBlock(
            bins=inputs.bins,
            sort_keys=inputs.log_features[SORT_KEYS],
            prior_logit=inputs.prior_logit,
            prior_forecast=inputs.prior_forecast,
            future=samples.future,
            offset=np.full(len(rows), offset, np.uint16),
            editor=(shard.first_editor + samples.editors).astype(np.uint32),
            is_in_matrix=is_in_matrix,
            log_features=inputs.log_features.compress(is_in_matrix, 1),
        )


def assemble_matrix(plan: MatrixPlan, blocks: Sequence[EncodedBlock]) -> TrainingMatrix:
    """Gather the blocks of all shards, given in the shards' order, into the training matrix.

    Features are copied one at a time, so that no second copy of them all is held.
    """

    def joined(field: str) -> np.ndarray:
        return np.hstack([getattr(block, field) for block in blocks])

    def each_feature(field: str, rows: np.ndarray) -> Iterator[np.ndarray]:
        for at in range(len(getattr(blocks[0], field))):
            yield np.concatenate([getattr(block, field)[at] for block in blocks]).take(rows)

    offset, future = joined("offset"), joined("future")
    prior_forecast, is_in_matrix = joined("prior_forecast"), joined("is_in_matrix")
    # The sort is stable, so rows that tie stay in the order of their editors however they were sharded.
    order = np.lexsort((offset, *joined("sort_keys")))
    rows = order[is_in_matrix[order]]
    log_feature_rows = np.cumsum(is_in_matrix)[rows] - 1
    distinct, inverse = np.unique(joined("editor"), return_inverse=True)
    editor = np.random.default_rng(plan.seed).permutation(len(distinct)).astype(np.uint32)[inverse]
    target = np.log1p(future).astype(np.float32)
    all_rows = None
    if len(rows) < len(order):
        all_bins = Packed.of(each_feature("bins", order))
        all_rows = TreeRows(all_bins, target[order], prior_forecast[order], editor[order])
    return TrainingMatrix(
        bins=stacked(each_feature("bins", rows), (len(plan.encoder.columns), len(rows)), "uint8"),
        log_features=stacked(
            each_feature("log_features", log_feature_rows), (len(LOG_FEATURES), len(rows)), "float32"
        ),
        prior_logit=joined("prior_logit")[rows],
        prior_forecast=prior_forecast[rows],
        method_name=plan.method_name,
        cutoff=plan.cutoff,
        horizon_days=plan.horizon_days,
        encoder=plan.encoder,
        future=future[rows],
        target=target[rows],
        offset=offset[rows],
        editor=editor[rows],
        editors=len(distinct),
        correction=plan.correction,
        all_rows=all_rows,
    )
