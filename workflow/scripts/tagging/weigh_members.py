from wikicast.io.storage import save
from wikicast.runtime.jobs import logged
from wikicast.tagging.combine.ensemble import STACKINGS, load_heldout

with logged(snakemake.log[0]):
    heldout = load_heldout(snakemake.input.heldout, snakemake.input.words, snakemake.input.segments)
    stacking = STACKINGS[snakemake.params.settings["method"]]
    save(snakemake.output.evidence, stacking.weigh(*heldout, snakemake.params.seed))
