from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.batches import save_batch, train_batch
from wikicast.runtime.jobs import logged, never_import

never_import("sklearn")
with logged(snakemake.log[0]):
    matrix, batch = TrainingMatrix.load(snakemake.input.matrix), snakemake.wildcards
    numbers = range(int(batch.first), int(batch.last) + 1)
    save_batch(snakemake.output.batch, train_batch(matrix, batch.kind, numbers, snakemake.params.seed))
