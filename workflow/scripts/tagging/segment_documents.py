from wikicast.corpus.documents import Documents
from wikicast.io.storage import save
from wikicast.runtime.jobs import logged
from wikicast.tagging.members.segments import segment

with logged(snakemake.log[0]):
    params = snakemake.params
    labels = Documents.load(snakemake.input.train, ["labels"]).labels
    segments = segment(
        labels, folds=params.folds, refit=params.refit, time_ordered=params.time_ordered, seed=params.seed
    )
    save(snakemake.output.segments, segments)
