from pathlib import Path

from wikicast.history.readers.read import read_source
from wikicast.history.settings import ReadOptions
from wikicast.history.sources import remote_kind
from wikicast.io.remote.links import drop_other_dates, linked
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    params = snakemake.params
    path = snakemake.input.file or params.location
    if kind := remote_kind(params.location):
        path = linked(path)
    if kind == "wikimedia":
        drop_other_dates(Path(snakemake.output.part).parent)
    read_source(path, snakemake.output.part, params.role, ReadOptions(**params.options), params.location)
