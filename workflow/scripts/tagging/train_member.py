from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.members.member import train_member
from wikicast.tagging.members.pool import Recipe

with logged(snakemake.log[0]):
    counts, segments = load(snakemake.input.counts), load(snakemake.input.segments)
    member, heldout = train_member(Recipe(**snakemake.params.recipe), counts, segments, snakemake.params.seed)
    save(snakemake.output.member, member)
    save(snakemake.output.heldout, heldout)
