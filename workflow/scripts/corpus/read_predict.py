from pathlib import Path

from wikicast.corpus.documents import Documents, save_batches
from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.corpus.ingest import PredictCounter, read_predict
from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.readers.read import source_to_tag
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.corpus.stored import StoredDocuments
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    given, made, params = snakemake.input, snakemake.output, snakemake.params
    train, trained = StoredDocuments.open(given.train), CorpusSummary.load(given.summary)
    batches, source = Documents.batches(given.set_aside), None
    if given.source:
        source = source_to_tag(given.source, ReadSettings(**params.reading))
        source.labels, source.first_id, source.excluded = "optional", params.first_id, params.excluded
        source.scratch = Path(made.table).parent
        feedback = params.feedback and FeedbackStore(params.feedback["path"], snakemake.wildcards.corpus)
        vocabulary = Vocabulary(Concepts.load(given.vocabulary), closed=True) if given.vocabulary else None
        batches = read_predict(
            source, PrepareSettings(**params.preparing), train, trained, feedback, vocabulary
        )
    counter = PredictCounter(train)
    save_batches(made.table, map(counter.add, batches))
    (source.headings.most_common() if source else Headings()).save(made.headings)
    counts = counter.finish(source)
    trained.model_copy(update={"predict": counts, "simulated": params.simulated}).save(made.summary)
