from pathlib import Path

from wikicast.forecast.features.planning import MatrixPlan, plan_matrix
from wikicast.forecast.features.samples import stored_population
from wikicast.forecast.features.stacking import build_matrix, stack_matrix
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    name, files, params = snakemake.wildcards.community, snakemake.input, snakemake.params
    if files.pieces:
        pieces = [piece for path in files.pieces for piece in load(path, mapped=True)]
        matrix = stack_matrix(MatrixPlan.load(files.plan), pieces)
    else:
        paths = (path for folder in files.offsets for path in Path(folder).glob("*.npz"))
        drawn, timeline = {int(path.stem): path for path in paths}, Timeline.load(files.timeline)

        def stored(_, lag):
            return stored_population(drawn[lag])

        plan = plan_matrix(name, timeline, params.lags, stored, seed=params.seed, **params.settings)
        matrix = build_matrix(plan, timeline, stored)
    matrix.save(snakemake.output.matrix)
