from wikicast.forecast.features.planning import plan_matrix
from wikicast.forecast.features.samples import sample_source
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    name, params = snakemake.wildcards.community, snakemake.params
    timeline, source = load_timeline(snakemake.input.timeline), sample_source(params.settings["horizon_days"])
    plan = plan_matrix(name, timeline, params.lags, source, seed=params.seed, **params.settings)
    plan.save(snakemake.output.plan)
