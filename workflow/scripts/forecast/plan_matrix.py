from functools import partial

from wikicast.forecast.features.planning import plan_matrix
from wikicast.forecast.features.samples import draw_population
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    name, params = snakemake.wildcards.community, snakemake.params
    timeline = load_timeline(snakemake.input.timeline)
    draw = partial(draw_population, horizon_days=params.settings["horizon_days"])
    plan_matrix(name, timeline, params.lags, draw, seed=params.seed, **params.settings).save(
        snakemake.output.plan
    )
