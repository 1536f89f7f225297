import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.corpus.settings import LabelFilterSettings
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import atomic
from wikicast.runtime.jobs import logged
from wikicast.tagging.cold_start.model import NO_HELDOUT, train_from_names
from wikicast.tagging.model import ModelMetadata

with logged(snakemake.log[0]):
    inputs, params, corpus = snakemake.input, snakemake.params, snakemake.wildcards.corpus
    label_filter = LabelFilterSettings(**params.label_filter)
    model = train_from_names(
        Documents.load(inputs.train),
        params.plan,
        ModelMetadata(params.settings, params.reading, simulated=params.simulated, name=corpus),
        Vocabulary.checked(Concepts.load(inputs.vocabulary), True, label_filter, corpus),
    )
    model.save(snakemake.output.model)
    with atomic(snakemake.output.heldout) as draft:
        pq.write_table(NO_HELDOUT, draft)
