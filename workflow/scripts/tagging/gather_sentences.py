from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.vectorizers.embeddings.batches import EmbeddingTable

with logged(snakemake.log[0]):
    inputs = snakemake.input
    embeddings = EmbeddingTable.joined([load(path) for path in inputs.encoded])
    splits: Splits = load(inputs.splits)
    labels = make_label_table(splits.labels, Concepts.load(inputs.concepts) if inputs.concepts else None)
    save(snakemake.output.counts, embeddings.lookup(Documents.load(inputs.train).texts).matrix())
    save(snakemake.output.label_embeddings, embeddings.lookup(labels.texts, as_queries=True))
