from threadpoolctl import threadpool_limits

from wikicast.forecast.ensemble.solve import solve_model
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.batches import load_pool
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]), threadpool_limits(1):
    files, params = snakemake.input, snakemake.params
    matrix, timeline = TrainingMatrix.load(files.matrix), load_timeline(files.timeline)
    pool = load_pool(files.batches, matrix, params.seed)
    model = solve_model(
        matrix, pool, timeline, params.history_settings, threads=snakemake.threads, **params.settings
    )
    model.save(snakemake.output.model)
