from pathlib import Path

from wikicast.forecast.timeline.cutoff import checked_shards, checked_timeline
from wikicast.history.settings import parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    files, cutoff = snakemake.input, snakemake.params.settings["cutoff"]
    history = snakemake.wildcards.community, Path(files.history).parent, cutoff and parse_moment(cutoff)
    timeline = checked_shards(*history, files.shards) if files.shards else checked_timeline(*history)
    timeline.save(snakemake.output.timeline)
