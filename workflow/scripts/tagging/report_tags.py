from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import read_json
from wikicast.io.storage import load
from wikicast.report.tagging.page import write_report
from wikicast.runtime.jobs import NOTICE, log, logged
from wikicast.tagging.evaluation.members import EnsembleSummary
from wikicast.tagging.evaluation.pipeline import TaggingOutputs, TrainingOutputs, evaluate_tags
from wikicast.tagging.evaluation.record import SvmTags
from wikicast.tagging.evaluation.review import write_findings
from wikicast.tagging.evaluation.structure import LabelStructure
from wikicast.tagging.evaluation.thresholds import auto_accept_threshold
from wikicast.tagging.outputs import read_tags

with logged(snakemake.log[0]):
    inputs, outputs = snakemake.input, snakemake.output
    vocabulary = Vocabulary.load(inputs.model)
    training = TrainingOutputs(
        batches=partial(Documents.batches, inputs.train),
        splits=load(inputs.splits),
        heldout=pq.ParquetFile(inputs.heldout).read(),
        members=EnsembleSummary.load(inputs.members),
        vocabulary=vocabulary,
        structure=LabelStructure.load(inputs.model, vocabulary, Headings.load(inputs.predict_headings)),
        threshold=auto_accept_threshold(read_json(Path(inputs.model, "tagger.json"))["acceptance"]),
    )
    tagging = TaggingOutputs(
        batches=partial(Documents.batches, inputs.predict),
        tags=partial(read_tags, inputs.tags),
        rankings=read_json(inputs.rankings),
    )
    svm = SvmTags.load(inputs.svm) if inputs.svm else None
    results = evaluate_tags(
        CorpusSummary.load(inputs.corpus), training, tagging, svm, seed=snakemake.params.seed
    )

    results.metrics.save(outputs.metrics)
    for baseline in results.metrics.beaten_by:
        log.log(NOTICE, "%s: the baseline %s scores higher than wikicast", outputs.metrics, baseline)
    ids = Documents.load(inputs.train, ["id"]).ids
    write_findings(outputs.missing, results.review.missing, "has", ids, results.vocabulary)
    write_findings(outputs.doubtful, results.review.doubtful, "expected", ids, results.vocabulary)
    write_report(outputs.page, snakemake.wildcards.corpus, results)
