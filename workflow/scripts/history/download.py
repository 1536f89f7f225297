from wikicast.history.remote.urls import fetch_url
from wikicast.io.remote.links import link
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    params = snakemake.params
    stored = fetch_url(params.url, params.store, contact=params.access["contact"], refresh=params.refresh)
    link(stored, snakemake.output.link)
