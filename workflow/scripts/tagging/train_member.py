from wikicast.io.storage import load, save
from wikicast.io.stored_matrix import StoredMatrix
from wikicast.runtime.jobs import logged
from wikicast.tagging.models.member import train_member

with logged(snakemake.log[0]):
    inputs, concepts = snakemake.input, None
    if inputs.concepts:
        from wikicast.corpus.vocabulary.concepts import Concepts  # imports pyarrow, which most members do not

        concepts = Concepts.load(inputs.concepts)
    member, predictions = train_member(
        snakemake.params.spec,
        counts=StoredMatrix(inputs.counts),
        splits=load(inputs.splits),
        concepts=concepts,
        label_embeddings=load(inputs.label_embeddings) if inputs.label_embeddings else None,
        title_counts=load(inputs.title_counts) if inputs.title_counts else None,
    )
    save(snakemake.output.member, member)
    save(snakemake.output.predictions, predictions)
