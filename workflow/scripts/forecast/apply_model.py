from wikicast.community.contacts.people import assess, forecast_everyone, forecast_table
from wikicast.community.contacts.reverts import reverted_edits
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.outputs import write_forecast
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.forecast.total import forecast_total
from wikicast.io.frames import read_frames, write_frame
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, settings = snakemake.input, snakemake.params.settings
    timeline = load_timeline(files.timeline)
    reverted = reverted_edits(files.edits, timeline.cutoff)
    people = assess(
        read_frames(files.shards)
        if files.shards
        else forecast_everyone(ForecastModel.load(files.model), timeline),
        timeline,
        settings["horizon_days"],
        settings["editors"],
        anonymous=settings["pseudonyms"],
        reverted=reverted,
    )
    write_frame(snakemake.output.people, people)
    forecast_total(people["mean_edits"]).save(snakemake.output.total)
    for path in (snakemake.output.table, snakemake.output.spreadsheet):
        write_forecast(path, forecast_table(people))
