from pathlib import Path

from wikicast.corpus.readers.read import parse_dump_part
from wikicast.corpus.settings import ReadSettings
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    paths, number = list(map(Path, snakemake.input.sources)), int(snakemake.wildcards.dump_part)
    parse_dump_part(paths, number, ReadSettings(**snakemake.params.reading), snakemake.output.pages)
