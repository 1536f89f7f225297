from wikicast.forecast.timeline.cutoff import cut_shard
from wikicast.history.settings import parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    files, cutoff = snakemake.input, snakemake.params.settings["cutoff"]
    timeline = cut_shard(
        snakemake.wildcards.community, files.split, cutoff and parse_moment(cutoff), files.edits
    )
    timeline.save(snakemake.output.timeline)
