from wikicast.corpus.vocabulary.read import read_vocabulary
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    read_vocabulary(snakemake.input.source, snakemake.params.encoding).save(snakemake.output.concepts)
