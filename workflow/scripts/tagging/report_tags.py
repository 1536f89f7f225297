from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import read_json
from wikicast.io.storage import load
from wikicast.report.tagging.documents import review_section, tags_section
from wikicast.report.tagging.mistakes import mistakes_section
from wikicast.report.tagging.page import write_report
from wikicast.report.tagging.results import Results
from wikicast.runtime.jobs import NOTICE, log, logged
from wikicast.tagging.evaluation.confidence import accepting
from wikicast.tagging.evaluation.heldout import heldout_rows
from wikicast.tagging.evaluation.members import PoolSummary
from wikicast.tagging.evaluation.mistakes import find_mistakes, held_out_examples, new_examples
from wikicast.tagging.evaluation.record import SvmTags
from wikicast.tagging.evaluation.review import review_labels, write_findings
from wikicast.tagging.evaluation.summary import evaluate
from wikicast.tagging.members.splits import Splits
from wikicast.tagging.outputs import read_tags

with logged(snakemake.log[0]):
    given, made = snakemake.input, snakemake.output
    corpus, pool = CorpusSummary.load(given.corpus), PoolSummary.load(given.members)
    train, heldout = Documents.load(given.train, ["id", "labels"]), pq.ParquetFile(given.heldout).read()
    segments: Splits = load(given.segments)
    vocabulary, svm = Vocabulary.load(given.model), SvmTags.load(given.svm) if given.svm else None
    labels = vocabulary.respelt(train.labels)
    new_labels = vocabulary.respelt(Documents.load(given.predict, ["labels"]).labels)
    marks = np.fromiter(
        (mark for batch in Documents.batches(given.predict) for mark in batch.marks()), np.uint64
    )
    metrics = evaluate(
        labels,
        new_labels,
        read_tags(given.tags),
        heldout_rows(heldout),
        svm and svm.model_copy(update={"tags": vocabulary.narrowed(svm.tags)}),
        rankings=read_json(given.rankings),
        rounds=segments.rounds,
        line=accepting(read_json(Path(given.model, "tagger.json"))["acceptance"]),
        learnt=set(np.flatnonzero(np.isin(marks, load(Path(given.model, "learnt.npz"))))),
        aim=f"{pool.aim}_f1",
        seed=snakemake.params.seed,
        simulated=corpus.simulated,
    )
    metrics.save(made.metrics)
    for baseline in metrics.beaten_by:
        log.log(NOTICE, "%s: the baseline %s scores higher", made.metrics, baseline)

    results = Results(corpus, metrics, pool, vocabulary)
    review = review_labels(vocabulary.narrowed(labels), heldout_rows(heldout))
    write_findings(made.missing, review.missing, "has", train.ids, vocabulary)
    write_findings(made.doubtful, review.doubtful, "expected", train.ids, vocabulary)
    tags = tags_section(results, read_tags(given.tags), given.predict)
    checks = review_section(results, review, given.train)
    if metrics.scored_on == "predict":
        scored, table = new_examples(read_tags(given.tags), new_labels), given.predict
    else:
        scored, table = held_out_examples(heldout_rows(heldout), labels), given.train
    mistakes = mistakes_section(results, find_mistakes(metrics, scored), table)
    write_report(made.page, snakemake.wildcards.corpus, results, tags=tags, review=checks, mistakes=mistakes)
