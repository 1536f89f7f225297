from pathlib import Path

from wikicast.report.index.build import read_row, write_index
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    folder = Path(snakemake.output.page).parent
    write_index(folder, (read_row(folder / name) for name in snakemake.params.names), snakemake.params.store)
