"""Evaluate a tagger: its scores beside the baselines', its mistakes, and the training labels to check.

The workflow and `Tagger` both end in `evaluate_tags`. Documents and tags are passed as functions that start
a stream, because each is read more than once and a large corpus does not fit in memory.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.evaluation.heldout import heldout_rows
from wikicast.tagging.evaluation.members import EnsembleSummary
from wikicast.tagging.evaluation.mistakes import find_mistakes, held_out_examples, predict_examples
from wikicast.tagging.evaluation.record import SvmTags
from wikicast.tagging.evaluation.results import MAX_QUOTED_ROWS, Results, excerpts
from wikicast.tagging.evaluation.review import review_labels
from wikicast.tagging.evaluation.scoring import compute_metrics
from wikicast.tagging.evaluation.structure import LabelStructure
from wikicast.tagging.outputs import TaggedDocument

if TYPE_CHECKING:
    from wikicast.corpus.prepare import PreparedCorpus
    from wikicast.tagging.model import TaggingModel


class TrainingOutputs(NamedTuple):
    """The training documents, and what training found out about them."""

    batches: Callable[[], Iterable[Documents]]
    splits: Splits
    heldout: pa.Table  # as in heldout.parquet
    members: EnsembleSummary
    vocabulary: Vocabulary
    threshold: tuple[float, float] | None  # the model's target precision, and the score it accepts from
    structure: LabelStructure = LabelStructure()


class TaggingOutputs(NamedTuple):
    """The documents to tag and their tags. `PredictCounter` has removed the labels of those trained on."""

    batches: Callable[[], Iterable[Documents]]
    tags: Callable[[], Iterable[TaggedDocument]]
    rankings: Sequence[Sequence[str]]  # the best candidates of each labelled document


def _labels_of(batches: Iterable[Documents], vocabulary: Vocabulary) -> list[list[str] | None]:
    return vocabulary.to_current_ids(labels for batch in batches for labels in batch.labels)


def evaluate_tags(
    corpus: CorpusSummary,
    training: TrainingOutputs,
    tagging: TaggingOutputs,
    svm: SvmTags | None = None,
    *,
    seed: int = 0,
) -> Results:
    """Score the labelled documents to tag or, if there are none, the held-out training documents.

    `svm` has the baseline's tags for the same documents, and `seed` drives the bootstrap intervals.
    """
    vocabulary = training.vocabulary
    train_labels = _labels_of(training.batches(), vocabulary)
    predict_labels = _labels_of(tagging.batches(), vocabulary)
    metrics = compute_metrics(
        train_labels,
        predict_labels,
        tagged=tagging.tags(),
        held_out=heldout_rows(training.heldout),
        svm=svm.model_copy(update={"tags": vocabulary.only_available(svm.tags)}) if svm else None,
        rankings=tagging.rankings,
        folds=training.splits.folds,
        threshold=training.threshold,
        also_in_train=corpus.predict.left_out_of_scores,
        aim=f"{training.members.aim}_f1",
        structure=training.structure,
        seed=seed,
        simulated=corpus.simulated,
    )
    broader = (tagged.broader for tagged in tagging.tags())
    metrics = replace(metrics, broader=training.structure.score_broader(broader, predict_labels))
    review = review_labels(
        vocabulary.only_available(train_labels), heldout_rows(training.heldout), training.structure
    )
    findings = [*review.missing[:MAX_QUOTED_ROWS], *review.doubtful[:MAX_QUOTED_ROWS]]
    train_rows = {finding.row for finding in findings}

    sampled_rows = {step * len(predict_labels) // MAX_QUOTED_ROWS for step in range(MAX_QUOTED_ROWS)}
    sample = {row: tagged for row, tagged in enumerate(tagging.tags()) if row in sampled_rows}
    predict_rows = set(sample)

    if metrics.scored_on == "predict":
        mistakes = find_mistakes(metrics, predict_examples(tagging.tags(), predict_labels))
        predict_rows |= mistakes.rows()
    else:
        mistakes = find_mistakes(metrics, held_out_examples(heldout_rows(training.heldout), train_labels))
        train_rows |= mistakes.rows()
    return Results(
        corpus=corpus,
        metrics=metrics,
        members=training.members,
        vocabulary=vocabulary,
        review=review,
        mistakes=mistakes,
        sample=sample,
        train_excerpts=excerpts(training.batches(), train_rows),
        predict_excerpts=excerpts(tagging.batches(), predict_rows),
    )


def evaluate_tagger(
    model: "TaggingModel",
    prepared: "PreparedCorpus",
    splits: Splits,
    heldout: pa.Table,
    members: EnsembleSummary,
    test: Documents | None = None,
    *,
    baseline: bool = True,
    seed: int = 0,
) -> Results:
    """Run the workflow's stages after training in memory: tag, fit the baseline, and evaluate.

    Parameters
    ----------
    model : TaggingModel
        The trained model.
    prepared : Prepared
        The documents that it was trained on.
    splits, heldout, members
        The cross-validation splits, the held-out tags and the members' scores from that training.
    test : Documents, optional
        Documents to tag. Those that have labels and were not trained on are scored. If there are none,
        the scores come from held-out training documents.
    baseline : bool, default=True
        Whether to fit and score a tuned linear SVM too.
    seed : int, default=0
        The seed of the baseline and of the bootstrap intervals.

    Returns
    -------
    Results
        The scores, the mistakes and the labels to check.
    """
    from wikicast.corpus.ingest import PredictCounter, summarise
    from wikicast.tagging.evaluation.saved import with_model_spellings

    counter = PredictCounter(prepared.train)
    (given,) = with_model_spellings(model, [prepared.set_aside if test is None else test])
    to_tag = counter.add(given)
    corpus = summarise(prepared).model_copy(
        update={"predict": counter.finish(), "simulated": model.metadata.simulated}
    )
    rankings: list[list[str]] = []
    tags = [tagged.rounded() for tagged in model.tag(to_tag.split(), rankings=rankings)]
    svm = None
    if baseline:
        from wikicast.tagging.evaluation.baseline import tag_with_svm

        svm = tag_with_svm(prepared.train, to_tag, splits, aim=f"{members.aim}_f1", seed=seed)
    training = TrainingOutputs(
        batches=prepared.train.split,
        splits=splits,
        heldout=heldout,
        members=members,
        vocabulary=model.vocabulary,
        threshold=model.metadata.accept_threshold,
        structure=LabelStructure.of(model),
    )
    tagging = TaggingOutputs(batches=to_tag.split, tags=lambda: tags, rankings=rankings)
    return evaluate_tags(corpus, training, tagging, svm, seed=seed)
