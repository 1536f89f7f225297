from pathlib import Path

from wikicast.corpus.feedback.store import Feedback
from wikicast.corpus.ingest import read_train, summarise
from wikicast.corpus.readers.source import Source
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    made, params = snakemake.output, snakemake.params
    source = Source(Path(snakemake.input.source), ReadSettings(**params.reading), labels="required")
    feedback = params.feedback and Feedback(params.feedback["path"], snakemake.wildcards.corpus)
    prepared = read_train(source, PrepareSettings(**params.preparing), params.seed, feedback)
    prepared.train.save(made.table)
    prepared.set_aside.save(made.set_aside)
    summarise(prepared, source).save(made.summary)
