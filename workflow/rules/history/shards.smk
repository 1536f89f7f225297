# Which shards a community has. With none, each stage does all its work in its own rule; with several, it
# gathers what a job for each shard has made.

from wikicast.history.shard_count import is_small

SHARD_COUNT = "<results>/forecast/{community}/shards/count.txt"
SPLIT = "<results>/forecast/{community}/shards/split"
IN_SHARD = "<results>/forecast/{community}/shards/{number}"


@cache
def is_surely_whole(community):
    return is_small(sources_of(community).values())


def shard_count(wildcards):
    count = COMMUNITIES[wildcards.community].forecast.shards
    if count or is_surely_whole(wildcards.community):
        return count or 1
    if workflow.is_main_process:
        # Wait for the sources' checkpoints first. If they change nothing, count_shards does not run after all,
        # and Snakemake would start the jobs that waited only for it with their inputs unresolved.
        parts_of(wildcards)
    return int(Path(checkpoints.count_shards.get(community=wildcards.community).output.shards).read_text())


def counted_shards(wildcards):
    """An input, since a job on a cluster cannot take a param from a checkpoint."""
    return [] if COMMUNITIES[wildcards.community].forecast.shards else SHARD_COUNT.format(**wildcards)


def of_each_shard(pattern):
    def files(wildcards):
        count = shard_count(wildcards)
        return collect(pattern, **wildcards, number=range(count)) if count > 1 else []

    return files


def if_sharded(files):
    """Make an input function, or a pattern, count only where there are shards."""
    return lambda w: [] if shard_count(w) == 1 else files(w) if callable(files) else files.format(**w)


def if_whole(files):
    return lambda w: [] if shard_count(w) > 1 else files(w) if callable(files) else files.format(**w)
