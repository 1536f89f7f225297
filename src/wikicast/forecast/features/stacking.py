"""Encoding the planned samples shard by shard, and stacking them into one training matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from wikicast.forecast.features.census import PopulationAt
from wikicast.forecast.features.matrix import TrainingMatrix, TreeRows
from wikicast.forecast.features.planning import MatrixPlan
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.packed import Packed, stacked
from wikicast.io.storage import storable

# Rows are sorted by these, the last first. A tree's node then finds its rows close together.
SORT_KEYS = [NAMES.index("days_since_edit_1"), NAMES.index("log_edits_3650d")]


@storable("forecast.Piece")
class Piece:
    """The samples of one offset in one shard."""

    bins: np.ndarray | Packed
    sort_keys: np.ndarray
    logit: np.ndarray
    level: np.ndarray
    future: np.ndarray
    offset: np.ndarray
    editor: np.ndarray  # numbered through the shards
    is_judged: np.ndarray
    smooth: np.ndarray  # of the judged rows alone

    def packed(self) -> Self:
        return replace(self, bins=Packed.of(self.bins[row] for row in range(len(self.bins))))


def encode_shard(
    plan: MatrixPlan, shard: Timeline, number: int, population_at: PopulationAt
) -> Iterator[Piece]:
    for offset, lag in enumerate(plan.census.lags):
        population = population_at(shard, lag)
        rows, judged = (
            plan.census.rows(numbers, number, offset, population.future)
            for numbers in (plan.trained, plan.judged)
        )
        samples, is_judged = population.describe(rows), np.isin(rows, judged)
        inputs = plan.encoder.encode(samples)
        yield Piece(
            bins=inputs.bins,
            sort_keys=inputs.smooth[SORT_KEYS],
            logit=inputs.logit,
            level=inputs.level,
            future=samples.future,
            offset=np.full(len(rows), offset, np.uint16),
            editor=(shard.first_editor + samples.editors).astype(np.uint32),
            is_judged=is_judged,
            smooth=inputs.smooth.compress(is_judged, 1),
        )


def stack_matrix(plan: MatrixPlan, pieces: Sequence[Piece]) -> TrainingMatrix:
    """Features are moved one at a time, so that no second copy of them all is held."""

    def joined(field: str) -> np.ndarray:
        return np.hstack([getattr(piece, field) for piece in pieces])

    def each_row(field: str, rows: np.ndarray) -> Iterator[np.ndarray]:
        for at in range(len(getattr(pieces[0], field))):
            yield np.concatenate([getattr(piece, field)[at] for piece in pieces]).take(rows)

    offset, future, level, is_judged = map(joined, ("offset", "future", "level", "is_judged"))
    # Pieces come shard by shard, so rows that tie stay in the order of their editors.
    order = np.lexsort((offset, *joined("sort_keys")))
    judged = order[is_judged[order]]
    distinct, places = np.unique(joined("editor"), return_inverse=True)
    editor = np.random.default_rng(plan.seed).permutation(len(distinct)).astype(np.uint32)[places]
    target = np.log1p(future).astype(np.float32)
    all_rows = None
    if len(judged) < len(order):
        all_rows = TreeRows(Packed.of(each_row("bins", order)), target[order], level[order], editor[order])
    return TrainingMatrix(
        bins=stacked(each_row("bins", judged), (len(plan.encoder.columns), len(judged)), "uint8"),
        smooth=stacked(
            each_row("smooth", np.cumsum(is_judged)[judged] - 1), (len(NAMES), len(judged)), "float32"
        ),
        logit=joined("logit")[judged],
        level=level[judged],
        method_name=plan.method_name,
        cutoff=plan.cutoff,
        horizon_days=plan.horizon_days,
        encoder=plan.encoder,
        future=future[judged],
        target=target[judged],
        offset=offset[judged],
        editor=editor[judged],
        editors=len(distinct),
        correction=plan.correction,
        all_rows=all_rows,
    )


def build_matrix(plan: MatrixPlan, timeline: Timeline, population_at: PopulationAt) -> TrainingMatrix:
    return stack_matrix(plan, list(encode_shard(plan, timeline, 0, population_at)))
