from wikicast.forecast.evaluate.importance import permutation_importance
from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members.batches import Pool
from wikicast.forecast.model import Model
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    ensemble, matrix = Model.load(snakemake.input.model).ensemble, Matrix.load(snakemake.input.matrix)
    pool = Pool(snakemake.input.batches, len(matrix))
    write_csv(
        snakemake.output.importance, [permutation_importance(ensemble, matrix, pool, snakemake.params.seed)]
    )
