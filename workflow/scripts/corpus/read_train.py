from pathlib import Path

from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.corpus.ingest import read_decisions, read_train, summarise
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    given, made, params = snakemake.input, snakemake.output, snakemake.params
    first, *others = map(Path, given.sources or [""])
    source = DocumentSource(
        first, ReadSettings(**params.reading), labels="required", excluded=params.excluded
    )
    source.scratch = Path(made.table).parent
    source.parsed_parts = {Path(given.sources[int(part.stem)]): part for part in map(Path, given.dump_parts)}
    feedback = params.feedback and FeedbackStore(params.feedback["path"], snakemake.wildcards.corpus)
    concepts = Concepts.load(given.vocabulary) if given.vocabulary else None
    settings = PrepareSettings(**params.preparing)
    if given.sources:
        prepared = read_train(source, settings, params.seed, feedback, others, concepts)
    else:
        prepared = read_decisions(feedback, settings, concepts, may_be_few=params.starts_from_names)
    prepared.train.save(made.table)
    prepared.set_aside.save(made.set_aside)
    prepared.coverage.save(made.unmatched)
    source.headings.most_common().save(made.headings)
    summarise(prepared, source if given.sources else None).save(made.summary)
