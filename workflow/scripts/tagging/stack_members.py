from wikicast.io.files import read_json
from wikicast.io.storage import save
from wikicast.runtime.jobs import logged
from wikicast.tagging.combine.ensemble import STACKINGS, load_heldout

with logged(snakemake.log[0]):
    kept = [snakemake.input.heldout[at] for at in read_json(snakemake.input.selection)["kept"]]
    heldout = load_heldout(kept, snakemake.input.words, snakemake.input.segments)
    combiner, combined = STACKINGS[snakemake.params.settings["method"]].fit(*heldout, snakemake.params.seed)
    save(snakemake.output.combiner, combiner)
    save(snakemake.output.heldout, combined)
