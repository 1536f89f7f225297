from wikicast.io.remote.links import link
from wikicast.io.remote.settings import MirrorAccess
from wikicast.io.remote.snapshot_store import SnapshotStore
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    named, params = snakemake.wildcards, snakemake.params
    store = SnapshotStore(named.dataset, named.wiki, MirrorAccess(**params.access), params.store)
    link(store.fetch(named.date, named.file), snakemake.output.link)
