from pathlib import Path

import pyarrow.parquet as pq

from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.settings import LabelFilterSettings
from wikicast.corpus.stored import StoredDocuments
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import atomic
from wikicast.io.storage import load
from wikicast.io.stored_matrix import StoredMatrix
from wikicast.runtime.jobs import logged
from wikicast.tagging.ensemble.assemble import assemble
from wikicast.tagging.model import ModelMetadata
from wikicast.tagging.models.registry import import_learners

with logged(snakemake.log[0]):
    inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
    corpus = snakemake.wildcards.corpus
    headings = Headings.load(inputs.headings)
    concepts = Concepts.load(inputs.vocabulary) if inputs.vocabulary else Concepts.named(headings.names)
    vocabulary = Vocabulary.checked(
        concepts, params.closed, LabelFilterSettings(**params.label_filter), corpus
    )
    file_format = params.reading["format"] or CorpusSummary.load(inputs.summary).format
    metadata = ModelMetadata(
        settings=params.settings,
        reading=params.reading | {"format": file_format},
        simulated=params.simulated,
        name=corpus,
        headings=headings.model_dump(exclude={"names"}, exclude_defaults=True),
    )

    import_learners()
    trained = assemble(
        documents=StoredDocuments.open(inputs.train),
        word_counts=StoredMatrix(inputs.word_counts),
        splits=load(inputs.splits),
        vectorizers={Path(path).stem: load(path, mapped=True) for path in inputs.vectorizers},
        members=[load(path, mapped=True) for path in inputs.members],
        predictions=[load(path) for path in inputs.predictions],
        combination=load(inputs.combination),
        plan=params.plan,
        metadata=metadata,
        vocabulary=vocabulary,
    )
    vocabulary.log_removed_concepts(trained.model.metadata.labels, corpus)
    trained.model.save(outputs.model)
    trained.pool.save(outputs.members)
    with atomic(outputs.heldout) as draft:
        pq.write_table(trained.heldout, draft, compression="zstd")
