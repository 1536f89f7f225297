from wikicast.forecast.features.samples import Samples
from wikicast.forecast.model import Model
from wikicast.forecast.outputs import forecast_table, write_forecast
from wikicast.forecast.timeline.record import Timeline
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, settings = snakemake.input, snakemake.params.settings
    names = Timeline.load(files.timeline).names()
    table = forecast_table(
        Model.load(files.model).ensemble, Samples.load(files.samples), names, settings["editors"]
    )
    for path in (snakemake.output.table, snakemake.output.spreadsheet):
        write_forecast(path, table, anonymous=settings["pseudonyms"])
