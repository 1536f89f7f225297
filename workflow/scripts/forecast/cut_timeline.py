from pathlib import Path

from wikicast.forecast.timeline.cutoff import checked_timeline
from wikicast.history.settings import parse_moment
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    folder = Path(snakemake.input.history).parent
    cutoff = snakemake.params.settings["cutoff"]
    timeline = checked_timeline(snakemake.wildcards.community, folder, cutoff and parse_moment(cutoff))
    timeline.save(snakemake.output.timeline)
