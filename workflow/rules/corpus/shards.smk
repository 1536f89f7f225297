# Which shards a corpus's tables have. With none, build_view and tag_documents do all their work themselves; with
# several, they gather what a job for each shard has made. A shard's name holds their number, since a job on a
# cluster cannot take a param from a checkpoint.

from types import SimpleNamespace

from wikicast.corpus.files import split_ending
from wikicast.corpus.shards import are_small

CORPUS_SHARDS = "<results>/tags/{corpus}/shards"
CORPUS_JOB_MB = 4000  # the most that a job asks for at first, if it streams its input or samples it


wildcard_constraints:
    corpus_shard=r"\d+-of-\d+",


@cache
def has_small_sources(corpus, table):
    """Whether the files behind train.parquet or predict.parquet are so small that no checkpoint is needed."""
    settings, wildcards = CORPORA[corpus], SimpleNamespace(corpus=corpus)
    if table == "predict" and settings.predict:
        return are_small(within(named_in("predict"))(wildcards))
    return not any(map(wiki_of, settings.train)) and are_small(within(own_train_files)(wildcards))


def corpus_shard_count(wildcards, table):
    count = CORPORA[wildcards.corpus].shards
    if count or has_small_sources(wildcards.corpus, table):
        return count or 1
    if workflow.is_main_process:
        train_sources(wildcards)  # wait for the snapshot's checkpoint first, as `shard_count` explains
    counted = checkpoints.count_corpus_shards.get(corpus=wildcards.corpus, table=table)
    return int(Path(counted.output.shards).read_text())


def of_each_corpus_shard(table, pattern):
    """As an input: the file `pattern` of each of the table's shards, or nothing if it has none."""

    def files(wildcards):
        count = corpus_shard_count(wildcards, table)
        shards = [f"{number}-of-{count}" for number in range(count)] if count > 1 else []
        return collect(pattern, **wildcards, corpus_shard=shards)

    return files


def if_corpus_is_sharded(table, pattern):
    """As an input: the file `pattern`, if the table has shards."""
    return lambda w: pattern.format(**w) if corpus_shard_count(w, table) > 1 else []


def dump_part_numbers(wildcards):
    """The positions of the training files that are parsed in jobs of their own: the parts of a large dump."""
    paths = list(map(Path, train_sources(wildcards)))
    numbers = [
        at for at, path in enumerate(paths) if split_ending(path)[1] == ".xml" or ".xml-p" in path.name
    ]
    count = CORPORA[wildcards.corpus].shards
    is_whole = count == 1 if count else has_small_sources(wildcards.corpus, "train")
    return [] if is_whole or len(numbers) < 2 else numbers


def parsed_dump_parts(wildcards):
    """As an input: the pages of those files."""
    pattern = rules.read_dump_part.output.pages
    return collect(pattern, corpus=wildcards.corpus, dump_part=dump_part_numbers(wildcards))
