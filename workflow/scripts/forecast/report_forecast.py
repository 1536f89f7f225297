import pandas as pd

from wikicast.forecast.community.outlook import Outlook
from wikicast.forecast.community.track_record import TrackRecord
from wikicast.forecast.evaluate.record import Metrics
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.history.summary import Summary
from wikicast.io.frames import read_frames
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.page import write_report
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    findings = Findings(
        history=Summary.load(files.history),
        timeline=load_timeline(files.timeline),
        model=Model.load(files.model),
        assessed=read_frames([files.people]),
        contacts=pd.read_parquet(files.contacts),
        monthly=pd.read_csv(files.monthly),
        outlook=Outlook.load(files.outlook, files.year),
        metrics=Metrics.load(files.metrics),
        backtests=snakemake.params.backtests,
        track_record=TrackRecord.load(files.track_record),
        importance=pd.read_csv(files.importance, keep_default_na=False),
        correction=TrainingMatrix.load(files.matrix).correction,
    )
    write_report(snakemake.output.page, snakemake.wildcards.community, findings)
