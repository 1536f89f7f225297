import pandas as pd

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import read_json
from wikicast.report.forecast.page import write_report
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    model, timeline = Model.load(files.model), Timeline.load(files.timeline)
    write_report(
        snakemake.output.page,
        snakemake.wildcards.community,
        forecast=pd.read_parquet(files.forecast),
        model=model,
        samples=draw_samples(timeline, 0, model.horizon_days),
        timeline=timeline,
        history=read_json(files.history),
        metrics=read_json(files.metrics),
        importance=pd.read_csv(files.importance, keep_default_na=False),
        correction=TrainingMatrix.load(files.matrix).correction,
    )
