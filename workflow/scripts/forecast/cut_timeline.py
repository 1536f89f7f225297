from pathlib import Path

from wikicast.forecast.timeline.cutoff import cut_timeline
from wikicast.forecast.timeline.guards import choose_cutoff
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    folder = Path(snakemake.input.history).parent
    cutoff = choose_cutoff(snakemake.wildcards.community, folder, snakemake.params.settings["cutoff"])
    cut_timeline(folder, cutoff).save(snakemake.output.timeline)
