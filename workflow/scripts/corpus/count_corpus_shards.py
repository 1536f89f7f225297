from wikicast.corpus.shards import SHARD_BYTES, count_shards
from wikicast.io.files import write_text
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    count = count_shards(snakemake.input.table, SHARD_BYTES[snakemake.wildcards.table])
    write_text(snakemake.output.shards, f"{count}\n")
