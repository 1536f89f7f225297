from pathlib import Path

from wikicast.history.combine import combine
from wikicast.history.database import JobResources
from wikicast.history.settings import EditFilterSettings, parse_moment
from wikicast.io.files import atomic
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]), atomic(snakemake.output.split) as folder:
    parts, params = snakemake.input.parts, snakemake.params
    selection, cutoff = EditFilterSettings(**params.selection), params.cutoff and parse_moment(params.cutoff)
    allowance = JobResources(snakemake.threads, snakemake.resources.mem_mb)
    shards = params.shards or int(Path(snakemake.input.counted).read_text())
    combine(parts, folder, selection, cutoff, shards=shards, allowance=allowance)
