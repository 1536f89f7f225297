from wikicast.forecast.features.samples import save_samples
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    timeline, params = Timeline.load(snakemake.input.timeline), snakemake.params
    save_samples(snakemake.output.samples, timeline, params.lags, params.horizon_days)
