from wikicast.history.remote.download import download, link
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    params = snakemake.params
    stored = download(params.url, params.store, contact=params.access["contact"], refresh=params.refresh)
    link(stored, snakemake.output.link)
