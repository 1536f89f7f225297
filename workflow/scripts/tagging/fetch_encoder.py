from wikicast.io.storage import save
from wikicast.runtime.jobs import logged
from wikicast.tagging.vectorizers.embeddings.encoder import fetch_encoder

with logged(snakemake.log[0]):
    save(snakemake.output.encoder, fetch_encoder(snakemake.params.plan))
