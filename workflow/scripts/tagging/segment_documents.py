from wikicast.corpus.stored import StoredDocuments
from wikicast.io.storage import save
from wikicast.io.stored_matrix import StoredMatrix
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.holdout import make_splits

with logged(snakemake.log[0]):
    documents, word_counts = (
        StoredDocuments.open(snakemake.input.train),
        StoredMatrix(snakemake.input.word_counts),
    )
    save(snakemake.output.splits, make_splits(documents, word_counts, snakemake.params.plan))
