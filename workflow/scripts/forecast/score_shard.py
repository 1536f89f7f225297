from functools import partial

from wikicast.forecast.evaluation.backtest import save_predictions, score_shard
from wikicast.forecast.evaluation.baseline import LightGBMBaseline
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.shards import load_shard
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    shard = load_shard(files.timeline, files.shard, int(snakemake.wildcards.number))
    models = [ForecastModel.load(path) for path in files.models]
    baselines = [partial(LightGBMBaseline.load, path) for path in files.baselines]
    later = edits_after(files.split, shard, models[0].horizon_days, files.edits)
    save_predictions(snakemake.output.scored, score_shard(zip(models, baselines, strict=True), shard, later))
