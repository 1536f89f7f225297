from pathlib import Path

from wikicast.forecast.evaluation.backtest import load_scored, score_fits, scored_fits
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    timeline = load_timeline(files.timeline)
    if files.shards:
        scored = load_scored(files.shards)
    else:
        fits = zip(
            map(ForecastModel.load, files.models), map(TrainingMatrix.load, files.matrices), strict=True
        )
        later = edits_after(Path(files.edits).parent, timeline, params.horizon_days)
        scored = scored_fits(fits, timeline, later, params.seed)
    model = ForecastModel.load(files.models[0])
    score_fits(model, scored, timeline, params.editors, params.trained_for, params.seed).save(
        snakemake.output.metrics
    )
