import pandas as pd

from wikicast.community.outlook.forecast import Outlook
from wikicast.community.terms import terms_of
from wikicast.community.track_record import issue_forecast
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.outputs import shareable
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.history.summary import HistorySummary
from wikicast.io.frames import read_frames, write_frame
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    timeline = load_timeline(files.timeline)
    contacts, track_record = issue_forecast(
        snakemake.params.store,
        read_frames([files.people]),
        ForecastModel.load(files.model),
        timeline,
        Outlook.load(files.outlook, files.year),
        pd.read_csv(files.monthly),
        is_backtest=HistorySummary.load(files.history).has_edits_from(timeline.cutoff),
        terms=terms_of(timeline, snakemake.params.terms),
    )
    write_frame(snakemake.output.table, contacts)
    write_csv(snakemake.output.spreadsheet, [shareable(contacts)])
    track_record.save(snakemake.output.track_record)
