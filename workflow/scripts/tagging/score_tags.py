from wikicast.corpus.documents import Documents
from wikicast.io.files import read_json, write_json
from wikicast.runtime.jobs import NOTICE, log, logged
from wikicast.tagging.evaluate.heldout import read_heldout
from wikicast.tagging.evaluate.summary import evaluate
from wikicast.tagging.outputs import read_tags

with logged(snakemake.log[0]):
    metrics = evaluate(
        Documents.load(snakemake.input.train, ["labels"]).labels,
        Documents.load(snakemake.input.predict, ["labels"]).labels,
        read_tags(snakemake.input.tags),
        read_heldout(snakemake.input.heldout),
        read_json(snakemake.input.svm) if snakemake.input.svm else None,
        aim=f"{snakemake.params.aim}_f1",
        seed=snakemake.params.seed,
    )
    write_json(snakemake.output.metrics, {"simulated": snakemake.params.simulated, **metrics})
    for baseline in metrics["beaten_by"]:
        log.log(NOTICE, "%s: the baseline %s scores higher", snakemake.output.metrics, baseline)
