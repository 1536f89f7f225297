# Which files each community's sources stand for.

from functools import cache

from wikicast.history.settings import Access, ReadOptions, Selection
from wikicast.history.sources import file_name, find_sources, is_api

PART = "<results>/forecast/{community}/parts/{part}"
DOWNLOAD = "<results>/forecast/{community}/downloads/{part}/{file}"
SURVEY = "<results>/forecast/{community}/scrape/wiki"
SHARD = "<results>/forecast/{community}/scrape/{shard}"
# No rule has an output in here, so Snakemake never deletes what was costly to fetch.
STORE = workflow.pathvars.apply("<resources>")


@cache
def sources_of(community):
    return find_sources(COMMUNITIES[community].history, COMMUNITIES[community].blocks)


def source_of(wildcards):
    return sources_of(wildcards.community)[wildcards.part]


def source_file(wildcards):
    source = source_of(wildcards)
    if source.kind == "url":
        return DOWNLOAD.format(**wildcards, file=file_name(source.location))
    return source.location if source.is_input else []


def api_of(wildcards):
    return next(filter(is_api, COMMUNITIES[wildcards.community].history), None)


def access_of(wildcards, resources):
    """Snakemake does not watch a param that takes `resources`, so a new contact or rate reruns nothing."""
    return COMMUNITIES[wildcards.community].only(Access)


def parts_of(wildcards):
    keys = [key for key, source in sources_of(wildcards.community).items() if source.kind != "api"]
    parts = collect(PART, **wildcards, part=keys)
    if api_of(wildcards):
        survey = checkpoints.plan_scrape.get(**wildcards).output.part
        parts += [survey, *collect(SHARD, **wildcards, shard=Path(survey, "shards.txt").read_text().split())]
    return parts


def name_files(wildcards):
    """The lists that are given as files."""
    community = COMMUNITIES[wildcards.community]
    return [given for given in (community.bots, community.humans, community.pages) if isinstance(given, str)]


def cutoff_for_git(wildcards):
    """Only the joining of a repository's authors depends on the cutoff."""
    is_git = any(source.kind == "git" for source in sources_of(wildcards.community).values())
    return COMMUNITIES[wildcards.community].pick("cutoff")["cutoff"] if is_git else None
