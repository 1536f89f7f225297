from wikicast.runtime.jobs import logged
from wikicast.tagging.outputs import read_tags, write_tags

with logged(snakemake.log[0]):
    write_tags(snakemake.output.table, read_tags(snakemake.input.tags))
    write_tags(snakemake.output.submission, read_tags(snakemake.input.tags))
