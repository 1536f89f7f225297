"""Score tags beside the baselines', on documents that no model was trained on."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat

import numpy as np
from scipy import sparse

from wikicast.stats.bootstrap import resample
from wikicast.tagging.evaluation.auto_accept import auto_accept_statistics
from wikicast.tagging.evaluation.heldout import HeldOutDocument, pair_with_labels
from wikicast.tagging.evaluation.metrics import MEASURES, LabelCounts, counts, document_f1, label_matrix
from wikicast.tagging.evaluation.ranking import MAX_K, score_ranking
from wikicast.tagging.evaluation.record import (
    BaselineScores,
    Confusion,
    LabelScores,
    SvmTags,
    TaggingMetrics,
    TaggingScores,
)
from wikicast.tagging.evaluation.structure import LabelStructure
from wikicast.tagging.evaluation.thresholds import (
    LabelledPrediction,
    ScoredTags,
    acceptance_thresholds,
    calibration,
    precision_curve,
)
from wikicast.tagging.headings.scores import score_thesauri
from wikicast.tagging.outputs import TaggedDocument

_RESAMPLES = 200
_MAX_CONFUSIONS = 50
_MAX_CONSTANT_TAGS = 20
_CONSTANT_TUNING_DOCUMENTS = 100_000

LabelLists = Sequence[Sequence[str] | None]


def _bootstrap_measures(
    truth: sparse.csr_array, tags: sparse.csr_array, groups: np.ndarray, seed: int
) -> np.ndarray:
    """Compute each of MEASURES on the documents, then on bootstrap resamples of their groups.

    The shape is (measures, 1 + resamples). One seed gives the same resamples, so differences are paired.
    """
    by_document = document_f1(truth, tags)
    by_label = [matrix.T.tocsr() for matrix in (truth.multiply(tags), truth, tags)]

    def measures(draws: np.ndarray) -> list[float]:
        drawn = draws[groups]
        each = LabelCounts(*(matrix @ drawn for matrix in by_label))
        return [drawn @ by_document / drawn.sum(), each.micro_f1(), each.macro_f1()]

    size = groups.max() + 1
    return np.column_stack([measures(np.ones(size)), resample(measures, size, _RESAMPLES, seed)])


def _with_intervals(measured: np.ndarray, least: float = 0) -> TaggingScores:
    """Give each measure a 95% normal interval from its bootstrap standard error."""
    values, margins = measured[:, 0], 1.96 * measured[:, 1:].std(axis=1)
    intervals = np.column_stack([values - margins, values + margins]).clip(least, 1).tolist()
    mean, micro, macro = values.tolist()
    return TaggingScores(mean, micro, macro, dict(zip(MEASURES, intervals, strict=True)))


def _commonest(train_labels: LabelLists, uses: Counter[str], aim: str) -> list[str]:
    """Return the commonest labels: as many as score best when every training document gets them."""
    ranked = sorted(uses, key=lambda label: (-uses[label], label))
    sample = train_labels[:: 1 + len(train_labels) // _CONSTANT_TUNING_DOCUMENTS]
    truth = label_matrix(sample, ranked)

    def score(size: int) -> float:
        return MEASURES[aim](truth, label_matrix([ranked[:size]], ranked)[np.zeros(len(sample), int)])

    return ranked[: max(range(1, _MAX_CONSTANT_TAGS + 1), key=score)]


def _per_label(
    labels: Sequence[str],
    uses: Counter[str],
    truth: sparse.csr_array,
    tags: sparse.csr_array,
    svm: sparse.csr_array | None,
) -> list[LabelScores]:
    found = counts(truth, tags, per_label=True)
    svm_f1 = np.full(len(labels), np.nan) if svm is None else counts(truth, svm, per_label=True).f1(np.nan)
    with np.errstate(invalid="ignore"):
        shares = np.array([found.hits / found.predicted, found.hits / found.true, found.f1(np.nan), svm_f1])
    columns = found.true.tolist(), found.predicted.tolist(), *np.ma.masked_invalid(shares).tolist()
    rows = map(LabelScores, labels, [uses[label] for label in labels], *columns)
    return sorted(rows, key=lambda row: (-row.documents, -row.training_documents))


def _confusions(labels: Sequence[str], truth: sparse.csr_array, tags: sparse.csr_array) -> list[Confusion]:
    """Count how often one label was missed on a document that wrongly got another, commonest first."""
    hits = truth.multiply(tags)
    pairs = ((truth - hits).T @ (tags - hits)).tocoo()
    order = np.lexsort((pairs.col, pairs.row, -pairs.data))[:_MAX_CONFUSIONS]
    return [Confusion(labels[pairs.row[at]], labels[pairs.col[at]], int(pairs.data[at])) for at in order]


def _uses_by_row(train_labels: LabelLists, folds: Sequence[Sequence[np.ndarray]]) -> dict[int, Counter[str]]:
    """Map each held-out row to the label counts of its own fold's training rows."""
    by_row: dict[int, Counter[str]] = {}
    for training_rows, held in folds:
        uses = Counter(label for row in training_rows for label in train_labels[row] or ())
        by_row |= dict(zip(held.tolist(), repeat(uses)))
    return by_row


def _recording_rankings(
    held_out: Iterable[HeldOutDocument], rankings: list[tuple[int, list[str]]]
) -> Iterator[HeldOutDocument]:
    """Pass the rows on, and add each scored one's best candidates to `rankings` on the way."""
    for held in held_out:
        if held.scored:
            rankings.append((held.row, list(map(sys.intern, islice(held.scores, MAX_K)))))
        yield held


def _score_on_own_labels(documents: Sequence[LabelledPrediction], aim: str) -> float:
    labels = sorted({label for document in documents for label in (*document.true, *document.tags)})
    truth = label_matrix((document.true for document in documents), labels)
    return MEASURES[aim](truth, label_matrix((document.tags for document in documents), labels))


def compute_metrics(
    train_labels: LabelLists,
    predict_labels: LabelLists,
    tagged: Iterable[TaggedDocument],
    held_out: Iterable[HeldOutDocument],
    svm: SvmTags | None,
    *,
    rankings: Sequence[Sequence[str]] | None = None,
    folds: Sequence[Sequence[np.ndarray]] = (),
    threshold: tuple[float, float] | None = None,
    also_in_train: int = 0,
    structure: LabelStructure | None = None,
    aim: str = "mean_f1",
    seed: int = 0,
    simulated: bool = False,
) -> TaggingMetrics:
    """Compute metrics.json from the labelled documents to tag or, if there are none, from held-out ones.

    Parameters
    ----------
    train_labels, predict_labels : sequence of (list of str or None)
        The true labels of the training documents and of the documents to tag. None is not scored.
    tagged : iterable of TaggedDocument
        The tags of the documents to tag.
    held_out : iterable of HeldOutDocument
        The out-of-fold tags of training documents.
    svm : SvmTags or None
        The baseline's tags for the documents that are scored.
    rankings : sequence of list of str, optional
        The best candidates of each labelled document to tag. By default, its tags.
    folds : sequence of (ndarray, ndarray)
        The training rows and the held-out rows of each cross-validation fold.
    threshold : (float, float), optional
        The model's target precision, and the score from which it accepts tags.
    also_in_train : int
        How many documents to tag had their labels removed because they were trained on.
    structure : LabelStructure, optional
        How the labels are built. A main heading that is given alone counts as right for acceptance and
        calibration, and as wrong for F1, if the document has it with subdivisions.
    aim : {"mean_f1", "micro_f1", "macro_f1"}
        The measure that the model was tuned for.
    seed : int
        The seed of the bootstrap.
    simulated : bool
        Whether the documents are simulated.
    """
    held_out_rankings: list[tuple[int, list[str]]] = []
    unseen, earlier = pair_with_labels(_recording_rankings(held_out, held_out_rankings), train_labels)
    tested, fully_accepted, unfamiliar, untagged = [], 0, 0, 0
    for row, (document, true) in enumerate(zip(tagged, predict_labels, strict=True)):
        fully_accepted += bool(document.accepted and all(document.accepted))
        unfamiliar += bool(document.unfamiliar)
        untagged += not document.labels
        if true is not None:
            tested.append(LabelledPrediction(document.labels, document.scores, true, group=row))
    scored = tested or unseen
    groups = np.unique([document.group for document in scored], return_inverse=True)[1]

    uses = Counter(label for assigned in train_labels for label in assigned or ())
    labels = sorted({*uses, *(label for document in scored for label in (*document.true, *document.tags))})
    truth = label_matrix((document.true for document in scored), labels)
    tags = label_matrix((document.tags for document in scored), labels)
    measured = _bootstrap_measures(truth, tags, groups, seed)

    def score_baseline(baseline_tags: sparse.csr_array) -> BaselineScores:
        own = _bootstrap_measures(truth, baseline_tags, groups, seed)
        return BaselineScores(**vars(_with_intervals(own)), gain=_with_intervals(measured - own, least=-1))

    baselines, svm_tags = {}, None
    if svm:
        svm_tags = label_matrix(svm.tags, labels)
        baselines[svm.name] = replace(score_baseline(svm_tags), cost=svm.cost, threshold=svm.threshold)
    commonest = [_commonest(train_labels, uses, aim)] * len(scored)
    baselines["commonest_labels"] = score_baseline(label_matrix(commonest, labels))

    if tested:
        rankings = rankings or [document.tags for document in tested]
        training_counts = [uses] * len(tested)
    else:
        by_row = _uses_by_row(train_labels, folds)
        rankings = [ranked for _, ranked in held_out_rankings]
        training_counts = [by_row.get(row, uses) for row, _ in held_out_rankings]

    structure = structure or LabelStructure()
    estimate, hits = _score_on_own_labels(unseen, aim), truth.multiply(tags).nnz
    headings = score_thesauri(
        [document.true for document in scored],
        [document.tags for document in scored],
        structure.index,
        baseline=svm.tags if svm else None,
    )
    ranking = score_ranking(rankings, [document.true for document in scored], training_counts)
    tested, unseen, earlier = (
        [document._replace(true=structure.right_labels(document.true, document.tags)) for document in part]
        for part in (tested, unseen, earlier)
    )
    suggestions = ScoredTags.of(tested or unseen)
    return TaggingMetrics(
        **vars(_with_intervals(measured)),
        simulated=simulated,
        scored_on="predict" if tested else "held_out",
        documents=len(scored),
        also_in_train=also_in_train,
        unfamiliar=unfamiliar,
        untagged=untagged,
        aim=aim,
        estimate=estimate,
        precision=hits / max(tags.nnz, 1),
        recall=hits / max(truth.nnz, 1),
        tags_per_document=tags.nnz / len(scored),
        ranking=ranking,
        beaten_by=[name for name, scores in baselines.items() if scores.gain[aim] < 0],
        baselines=baselines,
        acceptance=acceptance_thresholds(
            ScoredTags.of(unseen), ScoredTags.of(earlier), suggestions if tested else None
        ),
        unread=threshold and auto_accept_statistics(threshold, fully_accepted, tested, unseen, earlier),
        precision_curve=precision_curve(suggestions),
        calibration=calibration(suggestions),
        confusions=_confusions(labels, truth, tags),
        per_label=_per_label(labels, uses, truth, tags, svm_tags),
        headings=headings,
    )
