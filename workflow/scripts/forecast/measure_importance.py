from wikicast.forecast.evaluation.importance import permutation_importance
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.models.batches import load_pool
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    ensemble = ForecastModel.load(snakemake.input.model).ensemble
    matrix = TrainingMatrix.load(snakemake.input.matrix)
    pool = load_pool(snakemake.input.batches, matrix, snakemake.params.seed)
    table = permutation_importance(ensemble, matrix, pool, snakemake.params.seed)
    write_csv(snakemake.output.importance, [table])
