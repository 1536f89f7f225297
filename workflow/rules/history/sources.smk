# Which files each community's sources stand for.

from functools import cache

from wikicast.history.settings import ServerAccess, ReadOptions, EditFilterSettings
from wikicast.history.sources import find_sources, is_api, may_be_git_url
from wikicast.io.remote.addresses import HISTORY, file_name, wiki_of

PART = "<results>/forecast/{community}/parts/{part}"
DOWNLOAD = "<results>/forecast/{community}/downloads/{part}/{file}"
SURVEY = "<results>/forecast/{community}/scrape/wiki"
SHARD = "<results>/forecast/{community}/scrape/{shard}"


@cache
def sources_of(community):
    return find_sources(COMMUNITIES[community].history, COMMUNITIES[community].blocks)


def source_of(wildcards):
    return sources_of(wildcards.community)[wildcards.part.partition("/")[0]]


def source_file(wildcards):
    source = source_of(wildcards)
    if source.kind == "url":
        return DOWNLOAD.format(**wildcards, file=file_name(source.location))
    if source.kind == "wikimedia":
        _, date, file = wildcards.part.split("/")
        return SNAPSHOT_FILE.format(dataset=HISTORY, wiki=wiki_of(source.location), date=date, file=file)
    return source.location if source.is_input else []


def api_of(wildcards):
    return next(filter(is_api, COMMUNITIES[wildcards.community].history), None)


def access_of(wildcards, resources):
    """Snakemake does not watch a param that takes `resources`, so a new contact or rate reruns nothing."""
    return COMMUNITIES[wildcards.community].only(ServerAccess)


def part_names(key, source):
    if source.kind == "wikimedia":
        snapshot = snapshot_of(HISTORY, wiki_of(source.location))
        return [f"{key}/{snapshot.date}/{file}" for file in snapshot.files]
    return [] if source.kind == "api" else [key]


def parts_of(wildcards):
    keys = [name for item in sources_of(wildcards.community).items() for name in part_names(*item)]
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
    sources = sources_of(wildcards.community).values()
    is_git = any(source.kind == "git" or may_be_git_url(source.location) for source in sources)
    return COMMUNITIES[wildcards.community].pick("cutoff")["cutoff"] if is_git else None
