from wikicast.forecast.combine.solve import solve_model
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.members.batches import load_pool
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    matrix, timeline = TrainingMatrix.load(files.matrix), load_timeline(files.timeline)
    pool = load_pool(files.batches, matrix, params.seed)
    solve_model(matrix, pool, timeline, params.reading, **params.settings).save(snakemake.output.model)
