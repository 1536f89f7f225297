from pathlib import Path

from wikicast.history.readers.read import read_source
from wikicast.history.settings import ReadOptions
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    read_source(
        snakemake.input.file or snakemake.params.location,
        Path(snakemake.output.notes).parent,
        snakemake.params.role,
        ReadOptions(**snakemake.params.options),
    )
