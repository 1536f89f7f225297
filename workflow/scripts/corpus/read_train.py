from wikicast.corpus.ingest import read_train
from wikicast.corpus.settings import ReadSettings
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    read_train(
        snakemake.input.source,
        ReadSettings(**snakemake.params.reading),
        table=snakemake.output.table,
        set_aside=snakemake.output.set_aside,
        summary=snakemake.output.summary,
        seed=snakemake.params.seed,
        **snakemake.params.options,
    )
