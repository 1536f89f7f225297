from wikicast.errors import WikicastError
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    raise WikicastError(snakemake.params.cause)
