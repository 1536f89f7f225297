from wikicast.corpus.stored import StoredDocuments
from wikicast.io.storage import load, save
from wikicast.io.stored_matrix import StoredMatrix, save_stacked
from wikicast.runtime.jobs import logged
from wikicast.tagging.vectorizers.build import fit_transform

with logged(snakemake.log[0]):
    inputs, outputs = snakemake.input, snakemake.output
    if inputs.shards:
        vectorizer = load(inputs.vectorizer)
        save_stacked(outputs.counts, list(map(StoredMatrix, inputs.shards)))
    else:
        word_counts = StoredMatrix(inputs.word_counts) if inputs.word_counts else None
        vectorizer, counts = fit_transform(
            snakemake.params.plan, StoredDocuments.open(inputs.train), word_counts
        )
        save(outputs.counts, counts)
    save(outputs.vectorizer, vectorizer)
