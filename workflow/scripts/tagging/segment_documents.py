from wikicast.corpus.documents import Documents
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.holdout import make_splits

with logged(snakemake.log[0]):
    documents, word_counts = Documents.load(snakemake.input.train), load(snakemake.input.word_counts)
    save(snakemake.output.splits, make_splits(documents, word_counts, snakemake.params.plan))
