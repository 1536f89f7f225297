from wikicast.corpus.documents import Documents
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import counted, read_tags, write_tags

with logged(snakemake.log[0]):
    made, explain = snakemake.output, snakemake.params.explain
    model = TaggingModel.load(snakemake.input.model, explain)
    rankings: list[list[str]] = []
    tags = model.tag(Documents.batches(snakemake.input.documents), explain, rankings=rankings)
    write_tags(made.tags, counted(tags))
    write_json(made.rankings, rankings)
    write_tags(made.table, read_tags(made.tags))
    write_tags(made.submission, read_tags(made.tags))
