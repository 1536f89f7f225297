from wikicast.history.remote.scrape import Scrape
from wikicast.history.remote.scraped import plan_scrape
from wikicast.history.settings import ServerAccess
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    scrape = Scrape(snakemake.params.api, ServerAccess(**snakemake.params.access), snakemake.params.store)
    plan_scrape(scrape, snakemake.output.part, **snakemake.params.reach)
