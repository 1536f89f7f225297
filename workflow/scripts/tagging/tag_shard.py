from wikicast.corpus.shards import shard_rows
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import write_tags
from wikicast.tagging.sharded import tag_rows

with logged(snakemake.log[0]):
    table, explain = snakemake.input.documents, snakemake.params.explain
    model = TaggingModel.load(snakemake.input.model, explain)
    rows = shard_rows(table, snakemake.wildcards.corpus_shard)
    rankings: list[list[str]] = []
    write_tags(snakemake.output.tags, tag_rows(model, table, rows, explain, rankings))
    write_json(snakemake.output.rankings, rankings)
