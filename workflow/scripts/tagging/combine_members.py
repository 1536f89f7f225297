from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.ensemble.combine import combine_members

with logged(snakemake.log[0]):
    inputs = snakemake.input
    combination = combine_members(
        [load(path) for path in inputs.predictions],
        documents=Documents.load(inputs.train),
        word_counts=load(inputs.word_counts),
        splits=load(inputs.splits),
        plan=snakemake.params.plan,
        concepts=Concepts.load(inputs.concepts) if inputs.concepts else None,
        threads=snakemake.threads,
    )
    save(snakemake.output.combination, combination)
