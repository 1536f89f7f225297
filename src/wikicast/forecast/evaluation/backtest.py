"""The forecast and its backtests, beside their baselines and what really happened."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wikicast.community.contacts.lists import LIST_COLUMNS, with_lists
from wikicast.community.contacts.records import records, with_shares
from wikicast.forecast.evaluation.baseline import Baseline, train_baseline
from wikicast.forecast.evaluation.groups import GROUPS, group_of
from wikicast.forecast.evaluation.metrics import SCORED_COLUMNS, metrics
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.samples import Samples, draw_blocks
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.editors import Listed, choose_editors
from wikicast.forecast.timeline.record import Timeline, iso
from wikicast.forecast.timeline.shards import AnyTimeline, each_name
from wikicast.io.files import StrPath, atomic
from wikicast.io.frames import read_frames, write_frame

# Of `records`, what decides the lists.
_RECORD = ["editor", "quiet_days", "is_newcomer", "edits_last_year", "edits_last_horizon"]
_RECORD += ["active_days_365d", "blocked"]

Scored = tuple[str, pd.DataFrame]  # a fit's cutoff, and its `scored_rows`


def _is_scorable(model: ForecastModel, timeline: Timeline, later: np.ndarray | None) -> bool:
    """A backtest's truth is in the timeline, and the forecast's own in the later edits."""
    return bool(model.ensemble.members) and (later is not None or model.cutoff != iso(timeline.cutoff))


def scored_rows(
    model: ForecastModel, baseline: Baseline, timeline: Timeline, later: np.ndarray | None
) -> pd.DataFrame:
    """A row for each active editor of a timeline or a shard. `later` is from `edits_after`."""

    def scored(samples: Samples) -> pd.DataFrame:
        inputs = model.ensemble.encoder.encode(samples)
        return records(timeline, samples)[_RECORD].assign(
            **model.ensemble.forecast(samples, inputs),
            group=pd.Categorical(group_of(samples.features), list(GROUPS)),
            actual=later[samples.editors]
            if later is not None and samples.end == timeline.cutoff
            else samples.future,
            lightgbm=baseline.edits(inputs),
        )

    return pd.concat(
        map(scored, draw_blocks(timeline, baseline.cutoff, model.horizon_days)), ignore_index=True
    )


def scored_fits(
    fits: Iterable[tuple[ForecastModel, TrainingMatrix]],
    timeline: Timeline,
    later: np.ndarray | None,
    seed: int,
) -> Iterator[Scored]:
    for model, matrix in fits:
        if _is_scorable(model, timeline, later):
            yield model.cutoff, scored_rows(model, train_baseline(matrix, seed), timeline, later)


def save_scored(
    folder: StrPath, fits: Iterable[tuple[ForecastModel, Baseline]], shard: Timeline, later: np.ndarray | None
) -> None:
    with atomic(folder) as draft:
        draft.mkdir()
        for model, baseline in fits:
            if _is_scorable(model, shard, later):
                write_frame(draft / f"{baseline.cutoff}.parquet", scored_rows(model, baseline, shard, later))


def load_scored(folders: Sequence[StrPath]) -> Iterator[Scored]:
    """What `scored_fits` would give, from each shard's `save_scored`."""
    for cutoff in sorted((int(path.stem) for path in Path(folders[0]).glob("*.parquet")), reverse=True):
        yield iso(cutoff), read_frames([Path(folder, f"{cutoff}.parquet") for folder in folders])


def score_fits(
    model: ForecastModel,
    fits: Iterable[Scored],
    timeline: AnyTimeline,
    editors: Listed,
    backtest_editors: Listed,
    seed: int,
) -> ForecastMetrics:
    """`model` is the forecast's own. Backtests come latest first."""
    own: dict[str, pd.DataFrame] = {}
    backtests: dict[str, pd.DataFrame] = {}
    for cutoff, everyone in fits:
        trial, listed = (own, editors) if cutoff == model.cutoff else (backtests, backtest_editors)
        rows = choose_editors(each_name(timeline), everyone["editor"].to_numpy(), listed).rows
        if len(rows):
            people = with_lists(with_shares(everyone), model.horizon_days)
            people["persistence"] = people["edits_last_horizon"]
            trial[cutoff] = people[[*SCORED_COLUMNS, *LIST_COLUMNS]].take(rows).reset_index(drop=True)
    return metrics(
        own, backtests, seed, simulated=model.simulated, method=model.method, horizon_days=model.horizon_days
    )
