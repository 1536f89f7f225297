from functools import partial
from pathlib import Path

from wikicast.forecast.evaluation.backtest import load_predictions, score_shard, summarise_scores
from wikicast.forecast.evaluation.baseline import train_baseline
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.runtime.jobs import logged, never_import

never_import("sklearn")
with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    timeline, model = load_timeline(files.timeline), ForecastModel.load(files.models[0])
    if files.shards:
        predictions = load_predictions(files.shards)
    else:
        baselines = (
            partial(train_baseline, TrainingMatrix.load(path), params.seed) for path in files.matrices
        )
        fits = zip(map(ForecastModel.load, files.models), baselines, strict=True)
        later = edits_after(Path(files.edits).parent, timeline, model.horizon_days)
        predictions = score_shard(fits, timeline, later)
    metrics = summarise_scores(
        model,
        predictions,
        timeline,
        editors=params.editors,
        backtest_editors=params.backtest_editors,
        seed=params.seed,
    )
    metrics.save(snakemake.output.metrics)
