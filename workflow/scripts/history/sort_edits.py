from wikicast.history.edit_table import sort_shard
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    sort_shard(snakemake.input.split, int(snakemake.wildcards.number), snakemake.output.edits)
