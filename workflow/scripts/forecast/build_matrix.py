from wikicast.forecast.features.assembly import assemble_matrix, encode_shard
from wikicast.forecast.features.planning import MatrixPlan, plan_matrix
from wikicast.forecast.features.samples import sample_source
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    name, files, params = snakemake.wildcards.community, snakemake.input, snakemake.params
    if files.shards:
        plan = MatrixPlan.load(files.plan)
        blocks = [block for path in files.shards for block in load(path, mapped=True)]
    else:
        shard = Timeline.load(files.timeline)
        source = sample_source(params.settings["horizon_days"], cache_folders=files.offsets)
        plan = plan_matrix(name, shard, params.lags, source, seed=params.seed, **params.settings)
        blocks = list(encode_shard(plan, shard, 0, source))
    assemble_matrix(plan, blocks).save(snakemake.output.matrix)
