from wikicast.corpus.documents import Documents
from wikicast.io.files import write_json
from wikicast.io.storage import load
from wikicast.runtime.jobs import logged
from wikicast.tagging.evaluate.baseline import tag_with_svm

with logged(snakemake.log[0]):
    svm = tag_with_svm(
        Documents.load(snakemake.input.train),
        Documents.load(snakemake.input.predict),
        load(snakemake.input.segments),
        aim=f"{snakemake.params.aim}_f1",
        seed=snakemake.params.seed,
    )
    write_json(snakemake.output.svm, svm._asdict())
