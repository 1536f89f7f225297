from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.combine.ensemble import combine_members

with logged(snakemake.log[0]):
    given = snakemake.input
    heldout = list(map(load, given.auditions)), load(given.words), load(given.segments)
    save(snakemake.output.combination, combine_members(*heldout, snakemake.params.plan, snakemake.threads))
