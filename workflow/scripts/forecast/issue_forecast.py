import pandas as pd

from wikicast.forecast.community.contacts import shareable
from wikicast.forecast.community.outlook import Outlook
from wikicast.forecast.community.track_record import issue_forecast
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import atomic
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]), atomic(snakemake.output.table) as draft:
    files = snakemake.input
    contacts, track_record = issue_forecast(
        snakemake.params.store,
        pd.read_parquet(files.forecast),
        Model.load(files.model),
        Timeline.load(files.timeline),
        Outlook.load(files.outlook, files.year),
        pd.read_csv(files.monthly),
    )
    contacts.to_parquet(draft, index=False)
    write_csv(snakemake.output.spreadsheet, [shareable(contacts)])
    track_record.save(snakemake.output.track_record)
