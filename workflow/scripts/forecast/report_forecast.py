import pandas as pd

from wikicast.community.track_record import TrackRecord
from wikicast.forecast.evaluation.record import ForecastMetrics
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.settings import ForecastSettings
from wikicast.io.frames import read_frames
from wikicast.report.forecast.findings import Findings, read_community_findings
from wikicast.report.forecast.page import write_report
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    findings = Findings(
        **vars(read_community_findings(dict(files.items()), ForecastSettings(**snakemake.params.settings))),
        model=ForecastModel.load(files.model),
        assessed=read_frames([files.people]),
        contacts=pd.read_parquet(files.contacts),
        metrics=ForecastMetrics.load(files.metrics),
        track_record=TrackRecord.load(files.track_record),
        importance=pd.read_csv(files.importance, keep_default_na=False),
        correction=TrainingMatrix.load(files.matrix).correction,
    )
    write_report(snakemake.output.page, snakemake.wildcards.community, findings)
