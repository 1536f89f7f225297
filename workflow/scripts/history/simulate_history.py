from wikicast.history.simulate import write_simulated
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    write_simulated(snakemake.output.edits, snakemake.output.blocks, seed=snakemake.params.seed)
