from wikicast.corpus.documents import Documents
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.vectorizers.build import fit_transform

with logged(snakemake.log[0]):
    inputs = snakemake.input
    word_counts = load(inputs.word_counts) if inputs.word_counts else None
    vectorizer, counts = fit_transform(snakemake.params.plan, Documents.load(inputs.train), word_counts)
    save(snakemake.output.vectorizer, vectorizer)
    save(snakemake.output.counts, counts)
