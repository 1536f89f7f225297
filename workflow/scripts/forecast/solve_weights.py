from wikicast.forecast.combine.solve import solve_model
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.members.batches import load_pool
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    matrix, timeline = TrainingMatrix.load(files.matrix), Timeline.load(files.timeline)
    pool = load_pool(files.batches, len(matrix))
    solve_model(matrix, pool, timeline, params.reading, **params.settings).save(snakemake.output.model)
