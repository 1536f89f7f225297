from pathlib import Path

from wikicast.io.remote.links import drop_other_dates
from wikicast.io.remote.settings import MirrorAccess
from wikicast.io.remote.snapshot_store import SnapshotStore
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    named, params = snakemake.wildcards, snakemake.params
    store = SnapshotStore(named.dataset, named.wiki, MirrorAccess(**params.access), params.store)
    snapshot = store.choose(params.refreshes)
    drop_other_dates(Path(snakemake.output.snapshot).with_name(snapshot.date))
    snapshot.save(snakemake.output.snapshot)
