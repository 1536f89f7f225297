from wikicast.corpus.documents import Documents
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.holdout import segment

with logged(snakemake.log[0]):
    documents, words = Documents.load(snakemake.input.train), load(snakemake.input.words)
    save(snakemake.output.segments, segment(documents, words, snakemake.params.plan))
