from wikicast.corpus.stored import StoredDocuments
from wikicast.io.storage import save
from wikicast.io.stored_matrix import StoredMatrix
from wikicast.runtime.jobs import logged
from wikicast.tagging.vectorizers.build import fit_vectorizer

with logged(snakemake.log[0]):
    inputs = snakemake.input
    word_counts = StoredMatrix(inputs.word_counts) if inputs.word_counts else None
    vectorizer = fit_vectorizer(snakemake.params.plan, StoredDocuments.open(inputs.train), word_counts)
    save(snakemake.output.vectorizer, vectorizer)
