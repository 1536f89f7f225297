from wikicast.history.remote.scrape import Scrape
from wikicast.history.remote.scraped import scrape_shard
from wikicast.history.settings import ServerAccess
from wikicast.runtime.jobs import logged, never_import

never_import("pandas")
with logged(snakemake.log[0]):
    scrape = Scrape(snakemake.params.api, ServerAccess(**snakemake.params.access), snakemake.params.store)
    scrape_shard(scrape, snakemake.wildcards.shard, snakemake.output.part)
