from itertools import chain

from wikicast.corpus.documents import Documents
from wikicast.io.files import read_json, write_json
from wikicast.runtime.jobs import logged
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import log_untagged, read_tags, write_tags

with logged(snakemake.log[0]):
    inputs, outputs, explain = snakemake.input, snakemake.output, snakemake.params.explain
    rankings = [ranking for path in inputs.rankings for ranking in read_json(path)]
    if inputs.shards:
        tags = chain.from_iterable(map(read_tags, inputs.shards))
    else:
        model = TaggingModel.load(inputs.model, explain)
        tags = model.tag(Documents.batches(inputs.documents), explain, rankings=rankings)
    write_tags(outputs.tags, log_untagged(tags))
    write_json(outputs.rankings, rankings)
    write_tags(outputs.table, read_tags(outputs.tags))
    write_tags(outputs.submission, read_tags(outputs.tags))
