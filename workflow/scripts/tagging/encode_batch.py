from pathlib import Path

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.vectorizers.embeddings.batches import encode_batch
from wikicast.tagging.vectorizers.embeddings.encoder import texts_to_encode

with logged(snakemake.log[0]):
    inputs, output = snakemake.input, snakemake.output.encoded
    splits: Splits = load(inputs.splits)
    labels = make_label_table(splits.labels, Concepts.load(inputs.concepts) if inputs.concepts else None)
    embeddings = encode_batch(
        load(inputs.encoder, mapped=True),
        texts_to_encode(Documents.load(inputs.train)),
        queries=labels.texts,
        batch=int(snakemake.wildcards.batch),
        n_batches=snakemake.params.batches,
        # The cache is not a declared output, because Snakemake deletes those before a rerun.
        cache=Path(output).with_suffix(".cache.npz"),
    )
    save(output, embeddings)
