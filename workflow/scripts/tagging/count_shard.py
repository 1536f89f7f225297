import numpy as np

import wikicast.tagging.vectorizers.build  # noqa: F401  (`load` needs the vectorizers' classes)
from wikicast.corpus.shards import shard_rows
from wikicast.corpus.stored import StoredDocuments
from wikicast.io.storage import load, save
from wikicast.io.stored_matrix import StoredMatrix
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    inputs = snakemake.input
    rows = shard_rows(inputs.train, snakemake.wildcards.corpus_shard)
    word_counts = StoredMatrix(inputs.word_counts)[np.array(rows, int)] if inputs.word_counts else None
    counts = load(inputs.vectorizer).transform(StoredDocuments.open(inputs.train, rows), word_counts)
    save(snakemake.output.counts, counts)
