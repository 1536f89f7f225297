from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import atomic
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]), atomic(snakemake.output.samples) as folder:
    timeline = Timeline.load(snakemake.input.timeline)
    for lag in snakemake.params.lags:
        draw_samples(timeline, lag, snakemake.params.horizon_days).save(folder / f"{lag}.npz")
