from wikicast.corpus.documents import Documents
from wikicast.io.files import write_json
from wikicast.runtime.jobs import logged
from wikicast.tagging.evaluate.baseline import tag_with_svm

with logged(snakemake.log[0]):
    svm = tag_with_svm(
        Documents.load(snakemake.input.train),
        Documents.load(snakemake.input.predict),
        aim=f"{snakemake.params.aim}_f1",
        time_ordered=snakemake.params.time_ordered,
        seed=snakemake.params.seed,
    )
    write_json(snakemake.output.svm, svm._asdict())
