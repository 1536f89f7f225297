from wikicast.corpus.documents import Documents
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import log_untagged, read_tags, write_tags

with logged(snakemake.log[0]):
    outputs, explain = snakemake.output, snakemake.params.explain
    model = TaggingModel.load(snakemake.input.model, explain)
    rankings: list[list[str]] = []
    tags = model.tag(Documents.batches(snakemake.input.documents), explain, rankings=rankings)
    write_tags(outputs.tags, log_untagged(tags))
    write_json(outputs.rankings, rankings)
    write_tags(outputs.table, read_tags(outputs.tags))
    write_tags(outputs.submission, read_tags(outputs.tags))
