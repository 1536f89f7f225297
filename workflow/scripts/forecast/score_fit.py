from wikicast.forecast.evaluate.backtest import score_fit
from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import atomic, read_json
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]), atomic(snakemake.output.scored) as draft:
    files = snakemake.input
    score_fit(
        Model.load(files.model),
        Matrix.load(files.matrix),
        Samples.load(files.samples),
        Timeline.load(files.timeline),
        files.edits,
        read_json(files.history),
        snakemake.params.editors,
        snakemake.params.seed,
    ).to_parquet(draft, index=False)
