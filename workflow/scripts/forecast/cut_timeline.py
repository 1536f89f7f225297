from pathlib import Path

from wikicast.forecast.timeline.cutoff import checked_timeline
from wikicast.history.settings import parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    files, cutoff = snakemake.input, snakemake.params.settings["cutoff"]
    timeline = checked_timeline(
        snakemake.wildcards.community,
        Path(files.history).parent,
        cutoff and parse_moment(cutoff),
        shard_files=files.shards,
    )
    timeline.save(snakemake.output.timeline)
