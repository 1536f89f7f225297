from wikicast.community.groups.breakdown import break_down
from wikicast.community.health.monthly import monthly_table
from wikicast.community.outlook.forecast import forecast_outlook
from wikicast.forecast.timeline.shards import load_timeline
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    timeline, active_edits = load_timeline(snakemake.input.timeline), snakemake.params.active_edits
    write_csv(snakemake.output.monthly, [monthly_table(timeline, active_edits)])
    forecast_outlook(timeline, active_edits).save(snakemake.output.table, snakemake.output.summary)
    groups = break_down(
        snakemake.input.details, timeline, active_edits=active_edits, **snakemake.params.groups
    )
    groups.save(snakemake.output.groups, snakemake.output.group_summary)
