from wikicast.forecast.features.assembly import encode_shard
from wikicast.forecast.features.planning import MatrixPlan
from wikicast.forecast.features.samples import sample_source
from wikicast.forecast.timeline.shards import load_shard
from wikicast.io.storage import save
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, number = snakemake.input, int(snakemake.wildcards.number)
    plan, shard = MatrixPlan.load(files.plan), load_shard(files.timeline, files.shard, number)
    blocks = encode_shard(plan, shard, number, sample_source(plan.horizon_days))
    save(snakemake.output.blocks, [block.packed() for block in blocks])
