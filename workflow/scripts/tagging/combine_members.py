from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.stored import StoredDocuments
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import load, save
from wikicast.io.stored_matrix import StoredMatrix
from wikicast.runtime.jobs import logged
from wikicast.tagging.ensemble.combine import combine_members
from wikicast.tagging.headings.index import HeadingIndex
from wikicast.tagging.headings.training import with_headings

with logged(snakemake.log[0]):
    inputs = snakemake.input
    documents, word_counts, splits = (
        StoredDocuments.open(inputs.train),
        StoredMatrix(inputs.word_counts),
        load(inputs.splits),
    )
    combination = combine_members(
        [load(path) for path in inputs.predictions],
        documents=documents,
        word_counts=word_counts,
        splits=splits,
        plan=snakemake.params.plan,
        concepts=Concepts.load(inputs.concepts) if inputs.concepts else None,
        threads=snakemake.threads,
    )
    if inputs.headings:
        combination = with_headings(
            combination,
            documents=documents,
            word_counts=word_counts,
            splits=splits,
            plan=snakemake.params.plan,
            index=HeadingIndex(Headings.load(inputs.headings)),
        )
    save(snakemake.output.combination, combination)
