from pathlib import Path

import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.settings import LabelFilterSettings
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import atomic
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.ensemble.assemble import assemble
from wikicast.tagging.model import ModelMetadata

with logged(snakemake.log[0]):
    given, made, params = snakemake.input, snakemake.output, snakemake.params
    headings = Headings.load(given.headings)
    concepts = Concepts.load(given.vocabulary) if given.vocabulary else Concepts.named(headings.names)
    offering = LabelFilterSettings(**params.offering)
    vocabulary = Vocabulary.checked(concepts, params.closed, offering, snakemake.wildcards.corpus)
    reading = params.reading | {
        "format": params.reading["format"] or CorpusSummary.load(given.summary).format
    }
    model, heldout, pool = assemble(
        Documents.load(given.train),
        load(given.words),
        load(given.segments),
        {Path(path).stem: load(path, mapped=True) for path in given.views},
        [load(path, mapped=True) for path in given.members],
        list(map(load, given.auditions)),
        load(given.combination),
        params.plan,
        ModelMetadata(
            params.settings,
            reading,
            simulated=params.simulated,
            name=snakemake.wildcards.corpus,
            headings=headings.model_dump(exclude={"names"}, exclude_defaults=True),
        ),
        vocabulary,
    )
    vocabulary.tell_of_losses(model.about.labels, snakemake.wildcards.corpus)
    model.save(made.model)
    pool.save(made.members)
    with atomic(made.heldout) as draft:
        pq.write_table(heldout, draft, compression="zstd")
