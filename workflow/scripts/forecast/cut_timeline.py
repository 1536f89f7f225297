from wikicast.forecast.timeline.cutoff import cut_timeline
from wikicast.forecast.timeline.guards import choose_cutoff
from wikicast.io.files import read_json
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    history = read_json(snakemake.input.history)
    cutoff = choose_cutoff(snakemake.wildcards.community, history, snakemake.params.settings["cutoff"])
    cut_timeline(snakemake.input.edits, snakemake.input.blocks, cutoff).save(snakemake.output.timeline)
