from pathlib import Path

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.models.lexical.label_table import catalogue_of
from wikicast.tagging.vectorizers.embeddings.batches import encode_batch
from wikicast.tagging.vectorizers.embeddings.encoder import texts_of

with logged(snakemake.log[0]):
    given, made = snakemake.input, snakemake.output.encoded
    segments: Splits = load(given.segments)
    catalogue = catalogue_of(segments.labels, Concepts.load(given.concepts) if given.concepts else None)
    texts = [*texts_of(Documents.load(given.train)), *catalogue.captions]
    # The cache is no output, which Snakemake would delete before a rerun.
    batch = int(snakemake.wildcards.batch), snakemake.params.batches, Path(made).with_suffix(".cache.npz")
    save(made, encode_batch(load(given.encoder, mapped=True), texts, *batch))
