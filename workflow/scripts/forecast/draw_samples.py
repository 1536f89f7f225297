from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    timeline = Timeline.load(snakemake.input.timeline)
    samples = draw_samples(timeline, int(snakemake.wildcards.lag), snakemake.params.horizon_days)
    samples.save(snakemake.output.samples)
