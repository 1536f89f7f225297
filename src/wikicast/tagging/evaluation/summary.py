"""The tags' scores beside the baselines', on documents that no model was trained on."""

import sys
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat

import numpy as np
from scipy import sparse

from wikicast.stats.bootstrap import resample
from wikicast.tagging.evaluation.auto_accept import count_unread
from wikicast.tagging.evaluation.confidence import (
    Judged,
    Suggestions,
    acceptance,
    calibration,
    precision_curve,
)
from wikicast.tagging.evaluation.heldout import HeldOut, judge
from wikicast.tagging.evaluation.metrics import MEASURES, Counts, counts, document_f1, label_matrix
from wikicast.tagging.evaluation.ranking import DEPTH, score_ranking
from wikicast.tagging.evaluation.record import (
    BaselineScores,
    Confusion,
    LabelScores,
    SvmTags,
    TaggingMetrics,
    TaggingScores,
)
from wikicast.tagging.outputs import TaggedDocument

_RESAMPLES = 200
_MOST_CONFUSIONS = 50
_MOST_CONSTANT_TAGS = 20

LabelLists = Sequence[Sequence[str] | None]


def _measured(truth: sparse.csr_array, tags: sparse.csr_array, groups: np.ndarray, seed: int) -> np.ndarray:
    """MEASURES, by the documents and then resamples of their groups. One seed gives the same resamples."""
    by_document = document_f1(truth, tags)
    by_label = [matrix.T.tocsr() for matrix in (truth.multiply(tags), truth, tags)]

    def measures(draws: np.ndarray) -> list[float]:
        drawn = draws[groups]
        each = Counts(*(matrix @ drawn for matrix in by_label))
        return [drawn @ by_document / drawn.sum(), each.micro_f1(), each.macro_f1()]

    size = groups.max() + 1
    return np.column_stack([measures(np.ones(size)), resample(measures, size, _RESAMPLES, seed)])


def _scores(measured: np.ndarray, least: float = 0) -> TaggingScores:
    values, margins = measured[:, 0], 1.96 * measured[:, 1:].std(axis=1)
    intervals = np.column_stack([values - margins, values + margins]).clip(least, 1).tolist()
    mean, micro, macro = values.tolist()
    return TaggingScores(mean, micro, macro, dict(zip(MEASURES, intervals, strict=True)))


def _commonest(train_labels: LabelLists, uses: Counter[str], aim: str) -> list[str]:
    """The commonest labels: as many as score best when every training document gets them."""
    ranked = sorted(uses, key=lambda label: (-uses[label], label))
    truth = label_matrix(train_labels, ranked)

    def score(size: int) -> float:
        return MEASURES[aim](truth, label_matrix([ranked[:size]], ranked)[np.zeros(len(train_labels), int)])

    return ranked[: max(range(1, _MOST_CONSTANT_TAGS + 1), key=score)]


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
    """How often one label was missed on a document that wrongly got another."""
    hits = truth.multiply(tags)
    pairs = ((truth - hits).T @ (tags - hits)).tocoo()
    order = np.lexsort((pairs.col, pairs.row, -pairs.data))[:_MOST_CONFUSIONS]
    return [Confusion(labels[pairs.row[at]], labels[pairs.col[at]], int(pairs.data[at])) for at in order]


def _uses_by_row(train_labels: LabelLists, rounds: Sequence[Sequence[np.ndarray]]) -> dict[int, Counter[str]]:
    by_row: dict[int, Counter[str]] = {}
    for learnt, held in rounds:
        uses = Counter(label for row in learnt for label in train_labels[row] or ())
        by_row |= dict(zip(held.tolist(), repeat(uses)))
    return by_row


def _noting_best(held_out: Iterable[HeldOut], best: list[tuple[int, list[str]]]) -> Iterator[HeldOut]:
    """The same rows, of which there may be too many to hold whole."""
    for held in held_out:
        if held.scored:
            best.append((held.row, list(map(sys.intern, islice(held.scores, DEPTH)))))
        yield held


def evaluate(
    train_labels: LabelLists,
    predict_labels: LabelLists,
    tagged: Iterable[TaggedDocument],
    held_out: Iterable[HeldOut],
    svm: SvmTags | None,
    *,
    rankings: Sequence[Sequence[str]] | None = None,
    rounds: Sequence[Sequence[np.ndarray]] = (),
    line: tuple[float, float] | None = None,
    learnt: Container[int] = (),
    aim: str = "mean_f1",
    seed: int = 0,
    simulated: bool = False,
) -> TaggingMetrics:
    """Score the documents to tag that have labels; if none has, the training documents in `held_out`.

    `rankings` has the best labels of the former, and `rounds` says which rows taught the latter's models.
    `line` is the model's, and `learnt` has the rows to tag whose content it was trained on.
    """
    best: list[tuple[int, list[str]]] = []
    unseen, earlier = judge(_noting_best(held_out, best), train_labels)
    tested, accepted = [], 0
    for at, (one, true) in enumerate(zip(tagged, predict_labels, strict=True)):
        accepted += bool(one.accepted and all(one.accepted))
        if true is not None:
            tested.append(Judged(one.labels, one.scores, true, at))
    fresh = [one for one in tested if one.group not in learnt]
    scored = tested or unseen
    groups = np.unique([one.group for one in scored], return_inverse=True)[1]

    uses = Counter(label for assigned in train_labels for label in assigned or ())
    labels = sorted({*uses, *(label for one in scored for label in (*one.true, *one.tags))})
    truth = label_matrix((one.true for one in scored), labels)
    tags = label_matrix((one.tags for one in scored), labels)
    measured = _measured(truth, tags, groups, seed)

    def baseline(rival_tags: sparse.csr_array) -> BaselineScores:
        rival = _measured(truth, rival_tags, groups, seed)
        return BaselineScores(**vars(_scores(rival)), gain=_scores(measured - rival, least=-1))

    baselines, svm_tags = {}, None
    if svm:
        svm_tags = label_matrix(svm.tags, labels)
        baselines[svm.name] = replace(baseline(svm_tags), cost=svm.cost, threshold=svm.threshold)
    commonest = [_commonest(train_labels, uses, aim)] * len(scored)
    baselines["commonest_labels"] = baseline(label_matrix(commonest, labels))

    if tested:
        rankings, seen = rankings or [one.tags for one in tested], [uses] * len(tested)
    else:
        by_row = _uses_by_row(train_labels, rounds)
        rankings, seen = [own for _, own in best], [by_row.get(row, uses) for row, _ in best]

    suggestions = Suggestions.of(scored)
    unseen_labels = sorted({label for one in unseen for label in (*one.true, *one.tags)})
    unseen_truth = label_matrix((one.true for one in unseen), unseen_labels)
    return TaggingMetrics(
        **vars(_scores(measured)),
        simulated=simulated,
        scored_on="predict" if tested else "held_out",
        documents=len(scored),
        aim=aim,
        estimate=MEASURES[aim](unseen_truth, label_matrix((one.tags for one in unseen), unseen_labels)),
        precision=suggestions.right.sum() / max(tags.nnz, 1),
        recall=suggestions.right.sum() / max(truth.nnz, 1),
        tags_per_document=tags.nnz / len(scored),
        ranking=score_ranking(rankings, [one.true for one in scored], seen),
        beaten_by=[name for name, rival in baselines.items() if rival.gain[aim] < 0],
        baselines=baselines,
        acceptance=acceptance(
            Suggestions.of(unseen), Suggestions.of(earlier), suggestions if tested else None
        ),
        unread=line and count_unread(line, accepted, fresh, unseen, earlier),
        precision_curve=precision_curve(suggestions),
        calibration=calibration(suggestions),
        confusions=_confusions(labels, truth, tags),
        per_label=_per_label(labels, uses, truth, tags, svm_tags),
    )
