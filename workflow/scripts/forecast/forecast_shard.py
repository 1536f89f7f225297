from wikicast.community.contacts.people import forecast_everyone
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.shards import load_shard
from wikicast.io.frames import write_frame
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    files = snakemake.input
    shard = load_shard(files.timeline, files.shard, int(snakemake.wildcards.number))
    write_frame(snakemake.output.people, forecast_everyone(ForecastModel.load(files.model), shard))
