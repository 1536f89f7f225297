from wikicast.forecast.evaluation.baseline import train_baseline
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.runtime.jobs import logged, never_import

never_import("sklearn")
with logged(snakemake.log[0]):
    matrix = TrainingMatrix.load(snakemake.input.matrix)
    train_baseline(matrix, snakemake.params.seed).save(snakemake.output.baseline)
