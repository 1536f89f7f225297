from pathlib import Path

from wikicast.forecast.evaluate.backtest import score_fits
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.cutoff import edits_after
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    timeline = Timeline.load(files.timeline)
    fits = zip(map(Model.load, files.models), map(TrainingMatrix.load, files.matrices), strict=True)
    later = edits_after(Path(files.edits).parent, timeline, params.horizon_days)
    score_fits(fits, timeline, later, params.editors, params.trained_for, params.seed).save(
        snakemake.output.metrics
    )
