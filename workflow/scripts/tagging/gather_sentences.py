from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.models.lexical.label_table import catalogue_of
from wikicast.tagging.vectorizers.embeddings.batches import Encoded

with logged(snakemake.log[0]):
    given, encoded = snakemake.input, Encoded.joined(list(map(load, snakemake.input.encoded)))
    segments: Splits = load(given.segments)
    catalogue = catalogue_of(segments.labels, Concepts.load(given.concepts) if given.concepts else None)
    save(snakemake.output.counts, encoded.of(Documents.load(given.train).texts).matrix())
    save(snakemake.output.captions, encoded.of(catalogue.captions))
