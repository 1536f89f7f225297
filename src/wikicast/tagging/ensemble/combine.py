"""Select the members and fit their combiner, from the members' out-of-fold predictions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import storable
from wikicast.tagging.cold_start.member import is_cold_start, with_cold_start
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.boosting import blend_subset_scorer, fit_boosted_stack
from wikicast.tagging.ensemble.evidence import EvidenceModel, TextEvidence, fit_evidence
from wikicast.tagging.ensemble.selection import SubsetScorer, select_in_rounds
from wikicast.tagging.ensemble.title_stack import TitleStack, fit_title_stack
from wikicast.tagging.headings.model import HeadingDecision, HeadingModel
from wikicast.tagging.matrices import Matrix, row_lengths
from wikicast.tagging.models.lexical.model import LexicalModel, fit_lexical_model
from wikicast.tagging.models.member import OutOfFoldPredictions
from wikicast.tagging.plan import CombinePlan, Stacking
from wikicast.tagging.puurula_read.voting import fit_weighted_vote, vote_subset_scorer
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.familiarity import (
    FamiliarityModel,
    TextProfiles,
    fit_familiarity,
    stream_texts,
)
from wikicast.tagging.reliability.titles import heldout_titles

# With many labels every member is slow to apply, and so must add this many times as much to be kept.
_PENALTY_FACTOR_OF_MANY = 8


class Combiner(Protocol):
    """The final estimator of the stack, which turns the members' rankings into one."""

    @property
    def context_size(self) -> int:
        """The number of documents on either side of one that can affect its scores."""

    def with_label_counts(self, truth: Matrix) -> "Combiner":
        """Adapt the combiner to members that were trained on just the documents with these labels."""

    def combine(
        self, rankings: Sequence[Ranked], lengths: np.ndarray, evidence: TextEvidence | None = None
    ) -> Ranked:
        """Combine a ranking from each member.

        `lengths` has each document's number of distinct words or, if it had in training, its profile.
        `evidence` is given if it was in training.
        """


class _Stacker(NamedTuple):
    """A way to stack. Both functions take the rankings, the lengths, the splits and a seed."""

    subset_scorer: Callable[..., SubsetScorer]
    fit: Callable[..., tuple[Combiner, Ranked]]


_STACKERS: dict[Stacking, _Stacker] = {
    "boosting": _Stacker(blend_subset_scorer, fit_boosted_stack),
    "voting": _Stacker(vote_subset_scorer, fit_weighted_vote),
}


@storable("Trial")
class OuterFold:
    """The predictions of an ensemble that was selected and stacked without one outer fold."""

    train: Ranked = field(metadata={"stored_as": "learnt"})  # for the held-out rows that it was fitted on
    test: Ranked = field(metadata={"stored_as": "tested"})  # for the rows of the outer fold


@storable("KindModels")
class KindModels:
    """What tells kinds of text apart and scores the short ones, with its results for held-out documents."""

    familiarity: FamiliarityModel
    profiles: np.ndarray  # `TextProfiles.features` of the rows in `Splits.heldout`
    title_stack: TitleStack | None = None
    title_profiles: np.ndarray | None = None  # of the titles of `title_rows`
    titles: Ranked | None = None  # the title stack's ranking of those


@storable("TrainedHeadings")
class TrainedHeadings:
    """What takes the place of the labels and the decision rule, if many labels have subdivisions."""

    labels: Sequence[str]  # those of the training documents, and then their other main headings
    model: HeadingModel
    decision: HeadingDecision


@storable("Combination")
class Combination:
    """The selected members and their combiner."""

    kept: Sequence[int]  # positions in the pool
    contributions: Sequence[float]  # of every member in the pool
    combiner: Combiner
    heldout: Ranked  # the combiner's ranking of the rows in `Splits.heldout`
    outer_folds: Sequence[OuterFold] = field(default=(), metadata={"stored_as": "trials"})
    # If there is a lexical model, its member counts as the last of the pool.
    lexical: LexicalModel | None = field(default=None, metadata={"stored_as": "naming"})
    by_kind: KindModels | None = None
    headings: TrainedHeadings | None = None
    evidence: EvidenceModel | None = None  # only for many labels that have names


def combine_members(
    predictions: Sequence[OutOfFoldPredictions],
    *,
    documents: Documents,
    word_counts: Matrix,
    splits: Splits,
    plan: CombinePlan,
    concepts: Concepts | None = None,
    threads: int = 1,
) -> Combination:
    """Add the lexical model to the pool if it helps, select the members, and stack those.

    Selection and stacking are then repeated without each outer fold, so that its scores are unbiased.
    """
    make_scorer, fit_combiner = _STACKERS[plan.stacking]
    penalties = _penalties(predictions, plan, splits.many_labels)
    titles = heldout_titles(documents, splits) if plan.by_kind else None
    lexical = fit_lexical_model(documents, splits, concepts, titles) if plan.use_names else None
    if lexical and is_cold_start(documents, concepts):
        lexical = with_cold_start(lexical, documents, splits, concepts, titles)
    evidence_model = evidence = title_evidence = None
    if lexical and splits.many_labels and documents.is_text:
        evidence_model, evidence, title_evidence = fit_evidence(documents, splits, lexical.matcher, titles)
    if lexical:
        # A negative penalty always keeps it, since it alone may find a concept that has no documents.
        predictions, penalties = [*predictions, lexical.predictions], np.append(penalties, -1)
        splits = splits.with_labels(lexical.labels)
        make_scorer = partial(make_scorer, relations=lexical.relations)
        fit_combiner = partial(fit_combiner, relations=lexical.relations)

    by_kind = _profile_texts(documents, titles, splits) if plan.by_kind and documents.is_text else None
    document_features = by_kind.profiles if by_kind else row_lengths(word_counts)[splits.heldout]

    def inputs(rows: np.ndarray, members: Iterable[int]) -> tuple[list[Ranked], np.ndarray]:
        positions = np.searchsorted(splits.heldout, rows)
        return [predictions[member].heldout[positions] for member in members], document_features[positions]

    def evidence_of(rows: np.ndarray) -> TextEvidence | None:
        return evidence[np.searchsorted(splits.heldout, rows)] if evidence else None

    def fit(inner: Splits) -> Combination:
        def scorer_of(members: Sequence[int]) -> SubsetScorer:
            return make_scorer(*inputs(inner.heldout, members), inner, plan.seed)

        kept, shares = select_in_rounds(
            scorer_of, penalties, restarts=plan.restarts, steps=plan.steps, seed=plan.seed, threads=threads
        )
        fit_kept = partial(fit_combiner, evidence=evidence_of(inner.heldout)) if evidence else fit_combiner
        combiner, heldout = fit_kept(*inputs(inner.heldout, kept), inner, plan.seed)
        return Combination(kept, shares, combiner, heldout)

    def predict_outer_fold(outer_rows: np.ndarray) -> OuterFold:
        fitted, parts, part_rows = fit(splits.without(outer_rows)), [], []
        for train_rows, test_rows in splits.folds:
            rows = np.intersect1d(test_rows, outer_rows)
            if len(rows):
                combiner = fitted.combiner.with_label_counts(splits.truth[train_rows])
                parts.append(combiner.combine(*inputs(rows, fitted.kept), evidence_of(rows)))
                part_rows.append(rows)
        return OuterFold(fitted.heldout, Ranked.joined(parts)[np.argsort(np.concatenate(part_rows))])

    combination = fit(splits)
    if by_kind and by_kind.title_profiles is not None:
        title_stack, ranked_titles = fit_title_stack(
            [predictions[member] for member in combination.kept],
            TextProfiles(*by_kind.title_profiles.T),
            splits,
            plan.seed,
            lexical.relations if lexical else None,
            title_evidence,
        )
        by_kind = replace(by_kind, title_stack=title_stack, titles=ranked_titles)
    outer_folds = list(map(predict_outer_fold, splits.outer_folds))
    return replace(
        combination, outer_folds=outer_folds, lexical=lexical, by_kind=by_kind, evidence=evidence_model
    )


def _profile_texts(documents: Documents, titles: Documents | None, splits: Splits) -> KindModels:
    samples = [stream_texts(documents, splits.heldout), *([titles.texts] if titles else [])]
    familiarity, (whole, *of_titles) = fit_familiarity(documents, samples)
    return KindModels(familiarity, whole.features, title_profiles=of_titles[0].features if titles else None)


def _penalties(
    predictions: Sequence[OutOfFoldPredictions], plan: CombinePlan, many_labels: bool
) -> np.ndarray:
    """Return what each member must add to the score to be kept."""
    penalty = plan.size_penalty * (_PENALTY_FACTOR_OF_MANY if many_labels else 1)
    sizes = np.array([member.member_bytes for member in predictions])
    penalties = penalty * (1 - plan.penalty_by_size + plan.penalty_by_size * sizes / sizes.mean())
    return np.where([member.always_kept for member in predictions], -1, penalties)
