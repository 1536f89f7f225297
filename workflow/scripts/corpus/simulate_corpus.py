from wikicast.corpus.simulate import write_simulated_corpus
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    write_simulated_corpus(snakemake.output.train, snakemake.output.predict, snakemake.params.seed)
