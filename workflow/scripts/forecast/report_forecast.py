import pandas as pd

from wikicast.community.outlook.forecast import Outlook
from wikicast.community.track_record import TrackRecord
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.history.summary import HistorySummary
from wikicast.io.frames import read_frames
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.left_out import read_left_out
from wikicast.report.forecast.page import write_report
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    findings = Findings(
        history=HistorySummary.load(files.history),
        timeline=load_timeline(files.timeline),
        model=ForecastModel.load(files.model),
        assessed=read_frames([files.people]),
        contacts=pd.read_parquet(files.contacts),
        monthly=pd.read_csv(files.monthly),
        outlook=Outlook.load(files.outlook, files.year),
        metrics=ForecastMetrics.load(files.metrics),
        backtests=snakemake.params.backtests,
        track_record=TrackRecord.load(files.track_record),
        importance=pd.read_csv(files.importance, keep_default_na=False),
        correction=TrainingMatrix.load(files.matrix).correction,
        left_out=read_left_out(files.left_out),
    )
    write_report(snakemake.output.page, snakemake.wildcards.community, findings)
