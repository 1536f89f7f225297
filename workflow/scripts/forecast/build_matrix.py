from functools import partial
from pathlib import Path

from wikicast.forecast.features.samples import Samples
from wikicast.forecast.features.stacking import build_matrix, refuse_too_short
from wikicast.forecast.timeline.guards import refuse_gaps
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    timeline, params = Timeline.load(snakemake.input.timeline), snakemake.params
    refuse_gaps(snakemake.wildcards.community, timeline, max(params.lags) - params.shift_days)
    drawn = {path.name: path for folder in snakemake.input.offsets for path in Path(folder).iterdir()}
    offsets = [partial(Samples.load, drawn[f"{lag}.npz"]) for lag in params.lags]
    matrix = build_matrix(timeline, offsets, params.shift_days, seed=params.seed, **params.settings)
    refuse_too_short(snakemake.wildcards.community, matrix, timeline)
    matrix.save(snakemake.output.matrix)
