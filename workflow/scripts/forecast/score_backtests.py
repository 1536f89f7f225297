from wikicast.forecast.evaluate.backtest import pooled, score_fit
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import atomic
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]), atomic(snakemake.output.scored) as draft:
    files, params = snakemake.input, snakemake.params
    timeline = Timeline.load(files.timeline)
    pooled(
        score_fit(Model.load(model), TrainingMatrix.load(matrix), timeline, params.editors, params.seed)
        for model, matrix in zip(files.models, files.matrices, strict=True)
    ).to_parquet(draft, index=False)
