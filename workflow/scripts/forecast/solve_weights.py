from wikicast.forecast.combine.solve import solve_ensemble
from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members.batches import Pool
from wikicast.forecast.model import describe_model
from wikicast.forecast.prior.network import find_prior
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, params = snakemake.input, snakemake.params
    matrix, timeline = Matrix.load(files.matrix), Timeline.load(files.timeline)
    ensemble = solve_ensemble(
        matrix, Pool(files.batches, len(matrix)), find_prior(params.prior), **params.settings
    )
    model = describe_model(ensemble, matrix, timeline, params.shift_days, params.horizon_days, params.reading)
    model.save(snakemake.output.model)
