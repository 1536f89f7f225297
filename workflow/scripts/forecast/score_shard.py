from wikicast.forecast.evaluation.backtest import save_scored
from wikicast.forecast.evaluation.baseline import Baseline
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.shards import load_shard
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    shard = load_shard(files.timeline, files.shard, int(snakemake.wildcards.number))
    models = [*map(ForecastModel.load, files.models)]
    later = edits_after(files.split, shard, models[0].horizon_days, files.edits)
    save_scored(
        snakemake.output.scored, zip(models, map(Baseline.load, files.baselines), strict=True), shard, later
    )
