"""Train the heading model on the first stack's out-of-fold rankings, within the same cross-validation."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.stats.logistic import fit_logistic
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.boosting import fit_boosted_stack
from wikicast.tagging.ensemble.combine import Combination, OuterFold, TrainedHeadings
from wikicast.tagging.ensemble.pool import DIRECT
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.headings.index import HeadingIndex
from wikicast.tagging.headings.model import (
    HeadingDecision,
    HeadingEvidence,
    HeadingModel,
    HeadingStack,
    HeadingStructure,
    indicator,
    main_truth,
)
from wikicast.tagging.matrices import Matrix, column_counts, lookup, row_indices, row_lengths
from wikicast.tagging.models.lexical.model import fit_lexical_model
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.models.member import TaggingMember, train_member
from wikicast.tagging.plan import WORDS, CombinePlan, EstimatorSpec
from wikicast.tagging.ranked import Ranked

_MIN_DOCUMENTS = 100  # fewer cannot train a second stack
_SUBDIVISIONS_COMPARED = 3
_LIKELY_SHARE = 0.2  # gave whole headings their best F1 in `benchmarks/label_structure.py --validation`
# Without evidence, a subdivided form is as likely as its share of the main heading's uses.
_PRIOR = np.array([0, 0, 1, 0, 0, 0, 0], float)


def with_headings(
    combination: Combination,
    *,
    documents: Documents,
    word_counts: Matrix,
    splits: Splits,
    plan: CombinePlan,
    index: HeadingIndex,
) -> Combination:
    """Add a heading model if many labels have subdivisions. Its rankings replace those of the outer folds."""
    is_learnable = combination.by_kind is not None and len(documents) >= _MIN_DOCUMENTS  # `stack`, on texts
    if not (is_learnable and index.has_subdivisions(documents.label_counts())):
        return combination
    structure, labels = _structure(splits, index)
    mains = [labels[label] for label in structure.main_labels]
    main_splits = replace(splits, labels=mains, truth=main_truth(splits.truth, structure))

    def train(learner: str, truth: Matrix) -> tuple[TaggingMember, Ranked]:
        targets = replace(splits, labels=list(map(str, range(truth.shape[1]))), truth=truth.sign())
        spec = EstimatorSpec(WORDS, learner, DIRECT, seed=plan.seed)
        member, predictions = train_member(spec, word_counts, targets)
        return member, predictions.heldout

    by_name = train("label-tree", (main_splits.truth @ indicator(structure.name_of_main)).sorted_indices())
    neighbours = train("neighbours", main_splits.truth)
    subdivisions = train("neighbours", (splits.truth @ _subdivision_matrix(structure)).sorted_indices())
    names = Concepts.named({main: index.parts(main)[0] for main in mains})
    lexical = fit_lexical_model(documents, main_splits, names)
    assert lexical, "there are concepts"
    others = by_name[1], neighbours[1], lexical.predictions.heldout, subdivisions[1]
    lengths = row_lengths(word_counts)

    def evidence(whole: Ranked, rows: np.ndarray) -> HeadingEvidence:
        return HeadingEvidence(whole, *(ranked[np.searchsorted(splits.heldout, rows)] for ranked in others))

    def fit(whole: Ranked, inner: Splits) -> tuple[HeadingStack, Ranked]:
        seen = evidence(whole, inner.heldout)
        return _fit_stack(seen, lengths[inner.heldout], inner, structure, lexical.relations, plan.seed)

    def rank(stack: HeadingStack, whole: Ranked, rows: np.ndarray) -> Ranked:
        """Rank held-out rows, each by the label counts of its own fold."""
        seen, parts, positions = evidence(whole, rows), [], []
        for train_rows, test_rows in splits.folds:
            if len(own := np.flatnonzero(np.isin(rows, test_rows))):
                counted = stack.with_label_counts(splits.truth[train_rows])
                parts.append(counted.rank(seen.take(own), lengths[rows[own]]))
                positions.append(own)
        return Ranked.joined(parts)[np.argsort(np.concatenate(positions))]

    outer_folds = []
    for rows, fold in zip(splits.outer_folds, combination.outer_folds, strict=True):
        inner = splits.without(rows)
        stack, _ = fit(fold.train, inner)
        outer_folds.append(
            OuterFold(rank(stack, fold.train, inner.heldout), rank(stack, fold.test, np.sort(rows)))
        )

    stack, ranked_mains = fit(combination.heldout, splits)
    main_of_label = np.arange(len(labels), dtype=np.int32)
    main_of_label[: len(splits.labels)] = structure.main_labels[structure.main_of_whole]
    headings = TrainedHeadings(
        labels=labels,
        model=HeadingModel(
            by_name[0], neighbours[0], lexical.matcher, lexical.member, subdivisions[0], stack
        ),
        decision=HeadingDecision(
            main_of_label, _threshold(ranked_mains, main_splits.label_cardinality), _LIKELY_SHARE
        ),
    )
    return replace(combination, outer_folds=outer_folds, headings=headings)


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    """Number the distinct values in the order in which they first occur."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)


def _structure(splits: Splits, index: HeadingIndex) -> tuple[HeadingStructure, list[str]]:
    """Take the labels apart. Also return all labels: those, and then the main headings that are new."""
    main_of_whole = index.main_labels(splits.labels)
    mains, labels = list(dict.fromkeys(main_of_whole)), list(dict.fromkeys([*splits.labels, *main_of_whole]))
    headings = list(map(index.main_heading, mains))
    # A heading without subdivisions has the empty one.
    subdivisions = (
        ((index.parts(label)[1:] or [""]) * _SUBDIVISIONS_COMPARED)[:_SUBDIVISIONS_COMPARED]
        for label in splits.labels
    )
    pairs = zip(splits.labels, main_of_whole, strict=True)
    structure = HeadingStructure(
        main_of_whole=_numbered(main_of_whole),
        main_labels=label_matrix(([main] for main in mains), labels).indices,
        name_of_main=_numbered(heading.name for heading in headings),
        thesaurus_of_main=_numbered(heading.thesaurus for heading in headings),
        subdivisions=_numbered(part.casefold() for parts in subdivisions for part in parts).reshape(
            -1, _SUBDIVISIONS_COMPARED
        ),
        is_subdivided=np.array([label != main and index.is_subdivided(label) for label, main in pairs]),
    )
    return structure, labels


def _subdivision_matrix(structure: HeadingStructure) -> Matrix:
    """Mark each whole heading's subdivisions, in a matrix of headings by subdivisions."""
    subdivisions = structure.subdivisions
    rows = np.repeat(np.arange(len(subdivisions), dtype=np.int32), subdivisions.shape[1])
    return Matrix((np.ones(subdivisions.size, np.float32), (rows, subdivisions.ravel())))


def _fit_stack(
    evidence: HeadingEvidence,
    lengths: np.ndarray,
    splits: Splits,
    structure: HeadingStructure,
    relations: LabelRelations,
    seed: int,
) -> tuple[HeadingStack, Ranked]:
    """Fit both steps on the held-out documents of `splits`. Also return their ranking of main headings."""
    mains = main_truth(splits.truth, structure)
    main_splits = replace(splits, labels=list(map(str, range(mains.shape[1]))), truth=mains)
    stack, ranked = fit_boosted_stack(
        evidence.main_rankings(structure), lengths, main_splits, seed, relations
    )

    # The subdivisions are learnt where the main heading is right, so that their probability is conditional.
    features, right = [], []
    for truth, positions in splits.fold_truths():
        rows = splits.heldout[positions]
        forms, own = evidence.take(positions).subdivided_forms(structure, mains[rows], column_counts(truth))
        features.append(own)
        right.append(lookup(splits.truth[rows], forms.indices, row_indices(forms)) > 0)
    coefficients = fit_logistic(np.concatenate(features), np.concatenate(right), _PRIOR, 1).coefficients
    return HeadingStack(structure, stack, column_counts(splits.truth), coefficients), ranked


def _threshold(ranked: Ranked, labels_per_document: float) -> float:
    """Return half the best expected micro F1, which is the threshold for it (Lipton et al., 2014)."""
    scores = -np.sort(-ranked.scores.astype(np.float64), axis=None)
    n_given, n_true = np.arange(1, len(scores) + 1), labels_per_document * len(ranked)
    return float(np.max(np.cumsum(scores) / (n_given + n_true)))
