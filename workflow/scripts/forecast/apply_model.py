from wikicast.forecast.model import Model
from wikicast.forecast.outputs import forecast_table, write_forecast
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, settings = snakemake.input, snakemake.params.settings
    table = forecast_table(Model.load(files.model), Timeline.load(files.timeline), settings["editors"])
    for path in (snakemake.output.table, snakemake.output.spreadsheet):
        write_forecast(path, table, anonymous=settings["pseudonyms"])
