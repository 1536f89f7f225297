import wikicast.tagging.vectorizers.build
import wikicast.tagging.vectorizers.embeddings.encoder  # noqa: F401  (`load` needs the vectorizers' classes)
from wikicast.corpus.stored import StoredDocuments
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.reliability.titles import heldout_titles, title_features

with logged(snakemake.log[0]):
    inputs = snakemake.input
    titles = heldout_titles(StoredDocuments.open(inputs.train), load(inputs.splits))
    vectorizer, word_vectorizer = (
        load(path, mapped=True) for path in (inputs.vectorizer, inputs.word_vectorizer)
    )
    save(snakemake.output.counts, title_features(titles, vectorizer, word_vectorizer))
