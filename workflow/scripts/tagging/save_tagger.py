from pathlib import Path

import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.corpus.summary import CorpusSummary
from wikicast.io.files import atomic, read_json
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.combine.assemble import assemble
from wikicast.tagging.model import About

with logged(snakemake.log[0]):
    given, made, params = snakemake.input, snakemake.output, snakemake.params
    names = read_json(given.label_names) if given.label_names else {}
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
        About(params.settings, reading, names, simulated=params.simulated, name=snakemake.wildcards.corpus),
    )
    model.save(made.model)
    pool.save(made.members)
    with atomic(made.heldout) as draft:
        pq.write_table(heldout, draft, compression="zstd")
