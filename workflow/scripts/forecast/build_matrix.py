from pathlib import Path

from wikicast.forecast.features.samples import Samples
from wikicast.forecast.features.stacking import build_matrix
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    name, files, params = snakemake.wildcards.community, snakemake.input, snakemake.params
    drawn = {int(path.stem): path for folder in files.offsets for path in Path(folder).glob("*.npz")}
    timeline = Timeline.load(files.timeline)
    build_matrix(
        name, timeline, params.lags, lambda lag: Samples.load(drawn[lag]), seed=params.seed, **params.settings
    ).save(snakemake.output.matrix)
