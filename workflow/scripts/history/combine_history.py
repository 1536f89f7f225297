from pathlib import Path

from wikicast.history.combine import combine
from wikicast.history.database import JobResources
from wikicast.history.edit_table import join_shards
from wikicast.history.settings import EditFilterSettings, parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    folder, files, params = Path(snakemake.output.summary).parent, snakemake.input, snakemake.params
    if files.shards:
        join_shards(files.split, files.shards, folder)
    else:
        cutoff = params.cutoff and parse_moment(params.cutoff)
        allowance = JobResources(snakemake.threads, snakemake.resources.mem_mb)
        combine(files.parts, folder, EditFilterSettings(**params.selection), cutoff, allowance=allowance)
