from wikicast.history.shard_count import count_shards
from wikicast.io.files import write_text
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    write_text(snakemake.output.shards, f"{count_shards(snakemake.input.parts)}\n")
