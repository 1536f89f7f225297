from wikicast.corpus.stored import StoredDocuments
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.evaluation.baseline import tag_with_svm

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    documents = StoredDocuments.open(inputs.train), StoredDocuments.open(inputs.predict)
    svm = tag_with_svm(*documents, load(inputs.splits), aim=f"{params.aim}_f1", seed=params.seed)
    svm.save(snakemake.output.svm)
