from wikicast.corpus.ingest import summarise
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    summary = summarise(snakemake.input.train, snakemake.input.summary, snakemake.input.predict)
    write_json(snakemake.output.summary, summary | {"simulated": snakemake.params.simulated})
