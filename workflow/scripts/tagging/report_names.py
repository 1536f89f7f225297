from functools import partial

from wikicast.corpus.documents import Documents
from wikicast.corpus.summary import CorpusSummary
from wikicast.report.tagging.cold_start import write_cold_start_report
from wikicast.runtime.jobs import logged
from wikicast.tagging.cold_start.evaluation import evaluate_cold_start
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import read_tags

with logged(snakemake.log[0]):
    inputs = snakemake.input
    results = evaluate_cold_start(
        TaggingModel.load(inputs.model, explain=False),
        CorpusSummary.load(inputs.corpus),
        batches=partial(Documents.batches, inputs.predict),
        tags=read_tags(inputs.tags),
    )
    results.save_metrics(snakemake.output.metrics)
    write_cold_start_report(snakemake.output.page, snakemake.wildcards.corpus, results)
