from wikicast.forecast.evaluate.importance import permutation_importance
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.members.batches import load_pool
from wikicast.forecast.model import Model
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    ensemble, matrix = Model.load(snakemake.input.model).ensemble, TrainingMatrix.load(snakemake.input.matrix)
    pool = load_pool(snakemake.input.batches, matrix, snakemake.params.seed)
    table = permutation_importance(ensemble, matrix, pool, snakemake.params.seed)
    write_csv(snakemake.output.importance, [table])
