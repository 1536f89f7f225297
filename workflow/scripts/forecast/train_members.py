from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members.batches import train_batch
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    matrix, batch = Matrix.load(snakemake.input.matrix), snakemake.wildcards
    train_batch(
        matrix, batch.kind, int(batch.first), int(batch.last), snakemake.params.seed, snakemake.output.batch
    )
