from pathlib import Path

from wikicast.community.newcomers.arrivals import DETAIL_COLUMNS, find_newcomers, users_in_question
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.history.details import read_details
from wikicast.history.summary import HistorySummary
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, settings = snakemake.input, snakemake.params.settings
    timeline = load_timeline(files.timeline)
    newcomers = find_newcomers(
        timeline,
        read_details(
            Path(files.details).parent, timeline.cutoff, DETAIL_COLUMNS, users=users_in_question(timeline)
        ),
        HistorySummary.load(files.history),
        settings["horizon_days"],
        anonymous=settings["pseudonyms"],
    )
    newcomers.save(snakemake.output.table, snakemake.output.summary)
    write_csv(snakemake.output.spreadsheet, [newcomers.shareable_table()])
