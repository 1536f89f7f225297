from wikicast.corpus.documents import Documents
from wikicast.io.storage import load, save
from wikicast.runtime.jobs import logged
from wikicast.tagging.explain import Examples

with logged(snakemake.log[0]):
    ids = Documents.load(snakemake.input.train, ["id"]).ids
    save(snakemake.output.examples, Examples.of(ids, load(snakemake.input.words)))
