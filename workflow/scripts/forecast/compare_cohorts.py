import pandas as pd

from wikicast.community.cohorts.comparison import compare_cohorts
from wikicast.community.cohorts.events import compare_events
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files, settings = snakemake.input, ForecastSettings(**snakemake.params.settings)
    timeline = load_timeline(files.timeline)
    cohorts = compare_cohorts(
        timeline,
        settings.cohorts,
        settings.horizon_days,
        snakemake.params.seed,
        anonymous=settings.pseudonyms,
    )
    events = compare_events(timeline, settings.events, pd.read_csv(files.monthly), settings.active_edits)
    cohorts.save(snakemake.output.cohorts)
    events.save(snakemake.output.events)
    write_csv(snakemake.output.cohort_table, [cohorts.table()])
    write_csv(snakemake.output.event_table, [events.table()])
