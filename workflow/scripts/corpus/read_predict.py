import shutil

from wikicast.corpus.ingest import read_predict
from wikicast.corpus.settings import ReadSettings
from wikicast.io.files import atomic
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    if snakemake.input.source:
        read_predict(
            snakemake.input.source,
            ReadSettings(**snakemake.params.reading),
            train_table=snakemake.input.train,
            train_summary=snakemake.input.summary,
            table=snakemake.output.table,
            **snakemake.params.options,
        )
    else:
        with atomic(snakemake.output.table) as draft:
            shutil.copyfile(snakemake.input.set_aside, draft)
