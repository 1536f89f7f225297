from wikicast.corpus.documents import Documents
from wikicast.io.storage import save
from wikicast.runtime.jobs import logged
from wikicast.tagging.members.segments import segment

with logged(snakemake.log[0]):
    labels = Documents.load(snakemake.input.train, ["labels"]).labels
    save(snakemake.output.segments, segment(labels, snakemake.params.plan))
