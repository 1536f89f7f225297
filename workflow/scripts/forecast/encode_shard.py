from functools import partial

from wikicast.forecast.features.planning import MatrixPlan
from wikicast.forecast.features.samples import draw_population
from wikicast.forecast.features.stacking import encode_shard
from wikicast.forecast.timeline.shards import load_shard
from wikicast.io.storage import save
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, number = snakemake.input, int(snakemake.wildcards.number)
    plan, shard = MatrixPlan.load(files.plan), load_shard(files.timeline, files.shard, number)
    pieces = encode_shard(plan, shard, number, partial(draw_population, horizon_days=plan.horizon_days))
    save(snakemake.output.pieces, [piece.packed() for piece in pieces])
