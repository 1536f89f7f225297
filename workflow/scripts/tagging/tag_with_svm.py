from wikicast.corpus.documents import Documents
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.evaluation.baseline import tag_with_svm

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    documents = Documents.load(inputs.train), Documents.load(inputs.predict)
    svm = tag_with_svm(*documents, load(inputs.splits), aim=f"{params.aim}_f1", seed=params.seed)
    svm.save(snakemake.output.svm)
