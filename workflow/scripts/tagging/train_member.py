from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.members.member import train_member

with logged(snakemake.log[0]):
    counts, segments = load(snakemake.input.counts), load(snakemake.input.segments)
    member, audition = train_member(snakemake.params.recipe, counts, segments)
    save(snakemake.output.member, member)
    save(snakemake.output.audition, audition)
