"""Score a forecast and its backtests: `score_shard` for each shard, and `summarise_scores` over them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from wikicast.forecast.contact_lists.lists import RECORD_COLUMNS, with_lists
from wikicast.forecast.contact_lists.records import records, with_shares
from wikicast.forecast.evaluation.baseline import LightGBMBaseline
from wikicast.forecast.evaluation.groups import GROUPS, group_of
from wikicast.forecast.evaluation.metrics import ScoredCutoff, score_cutoff, score_cutoffs
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.features.samples import Samples, draw_blocks
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.editors import EditorList, choose_editors
from wikicast.forecast.timeline.record import Timeline, iso
from wikicast.forecast.timeline.shards import AnyTimeline, each_name
from wikicast.io.files import StrPath, atomic
from wikicast.io.frames import read_frames, write_frame


class CutoffPredictions(NamedTuple):
    """A row for each active editor at one cutoff, with the forecast, the baselines' and the true edits."""

    cutoff: int  # Unix seconds
    table: pd.DataFrame


def score_shard(
    fits: Iterable[tuple[ForecastModel, Callable[[], LightGBMBaseline]]],
    shard: Timeline,
    later: np.ndarray | None,
) -> Iterator[CutoffPredictions]:
    """Predict one shard's editors with each model whose true edits are known.

    Each model comes with a function that trains or loads its baseline. A backtest's true edits are in the
    shard. The forecast's own are `later`, from `edits_after`, which is None until its horizon has passed.
    """
    for model, get_baseline in fits:
        is_backtest = model.cutoff != iso(shard.cutoff)
        if model.ensemble.members and (is_backtest or later is not None):
            baseline = get_baseline()
            tables = (
                _predict_block(model, baseline, shard, samples, None if is_backtest else later)
                for samples in draw_blocks(shard, baseline.cutoff, model.horizon_days)
            )
            yield CutoffPredictions(baseline.cutoff, pd.concat(tables, ignore_index=True))


def _predict_block(
    model: ForecastModel,
    baseline: LightGBMBaseline,
    shard: Timeline,
    samples: Samples,
    later: np.ndarray | None,
) -> pd.DataFrame:
    inputs = model.ensemble.encoder.encode(samples)
    return records(shard, samples)[RECORD_COLUMNS].assign(
        **model.ensemble.forecast(samples, inputs),
        group=pd.Categorical(group_of(samples.features), list(GROUPS)),
        actual=samples.future if later is None else later[samples.editors],
        lightgbm=baseline.edits(inputs),
    )


def save_predictions(folder: StrPath, predictions: Iterable[CutoffPredictions]) -> None:
    """Write one shard's predictions, a file for each cutoff."""
    with atomic(folder) as draft:
        draft.mkdir()
        for cutoff, table in predictions:
            write_frame(draft / f"{cutoff}.parquet", table)


def load_predictions(folders: Sequence[StrPath]) -> Iterator[CutoffPredictions]:
    """Read and concatenate the saved predictions of all shards, one cutoff at a time, latest first."""
    for cutoff in sorted((int(path.stem) for path in Path(folders[0]).glob("*.parquet")), reverse=True):
        yield CutoffPredictions(
            cutoff, read_frames([Path(folder, f"{cutoff}.parquet") for folder in folders])
        )


def summarise_scores(
    model: ForecastModel,
    predictions: Iterable[CutoffPredictions],
    timeline: AnyTimeline,
    *,
    editors: EditorList,
    backtest_editors: EditorList,
    seed: int,
) -> ForecastMetrics:
    """Compute metrics.json from the whole community's predictions, latest cutoff first.

    `model` is the forecast's own, and is scored on `editors`. Backtests are scored on `backtest_editors`.
    """
    forecast: dict[str, ScoredCutoff] = {}
    backtests: dict[str, ScoredCutoff] = {}
    for cutoff, table in predictions:
        tables, listed = (forecast, editors) if iso(cutoff) == model.cutoff else (backtests, backtest_editors)
        rows = choose_editors(each_name(timeline), table["editor"].to_numpy(), listed).rows
        if len(rows):
            table = with_lists(with_shares(table), model.horizon_days)
            table["persistence"] = table["edits_last_horizon"]
            table = table if len(rows) == len(table) else table.take(rows).reset_index(drop=True)
            tables[iso(cutoff)] = score_cutoff(table, model.horizon_days)
        del table  # before the next is read
    return ForecastMetrics(
        simulated=model.simulated,
        method=model.method,
        horizon_days=model.horizon_days,
        forecast=score_cutoffs(forecast, seed),
        backtest=score_cutoffs(backtests, seed),
    )
