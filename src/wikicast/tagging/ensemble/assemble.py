"""The last stage of training: fit the decision rule, put the model together, and summarise its validation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.fingerprints import training_fingerprints
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.classification.broader import fit_broader_classes
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.combine import Combination, KindModels
from wikicast.tagging.ensemble.decision import DecisionRule, fit_decision
from wikicast.tagging.evaluation.heldout import heldout_rows, heldout_table, pair_with_labels
from wikicast.tagging.evaluation.members import EnsembleSummary, summarise_ensemble
from wikicast.tagging.evaluation.thresholds import (
    LabelledPrediction,
    ScoredTags,
    acceptance_thresholds,
    auto_accept_threshold,
)
from wikicast.tagging.explain import SimilarityIndex
from wikicast.tagging.label_filter import LabelFilter
from wikicast.tagging.matrices import Matrix, column_counts
from wikicast.tagging.model import FeatureExtractor, ModelMetadata, TaggingModel
from wikicast.tagging.models.member import OutOfFoldPredictions, TaggingMember
from wikicast.tagging.plan import NAMES, WORDS, TaggingPlan
from wikicast.tagging.reliability.familiarity import TextProfiles
from wikicast.tagging.reliability.front_matter import fit_body_finder
from wikicast.tagging.reliability.kinds import KindEvidence, fit_kind_thresholds, lower_unfamiliar
from wikicast.tagging.reliability.safeguards import Safeguards, min_short_evidence
from wikicast.tagging.reliability.titles import title_rows
from wikicast.tagging.vectorizers.text import TextVectorizer

LabelLists = Sequence[Sequence[str] | None]


class TrainedTagger(NamedTuple):
    """A model, and what its validation found."""

    model: TaggingModel
    heldout: pa.Table  # as in heldout.parquet
    pool: EnsembleSummary  # as in members.json
    splits: Splits


def assemble(
    *,
    documents: Documents,
    word_counts: Matrix,
    splits: Splits,
    vectorizers: Mapping[str, FeatureExtractor],
    members: Sequence[TaggingMember],
    predictions: Sequence[OutOfFoldPredictions],
    combination: Combination,
    plan: TaggingPlan,
    metadata: ModelMetadata,
    vocabulary: Vocabulary,
) -> TrainedTagger:
    """Build the model from the results of the earlier stages, keeping only the selected members."""
    model_splits = splits  # with a column for each label that the model can give
    if lexical := combination.lexical:
        model_splits, vectorizers = (
            splits.with_labels(lexical.labels),
            {**vectorizers, NAMES: lexical.matcher},
        )
        members, predictions = [*members, lexical.member], [*predictions, lexical.predictions]
    kept_members = {predictions[i].name: members[i] for i in combination.kept}
    feature_sets = sorted({WORDS, *(member.feature_set for member in kept_members.values())})

    if headings := combination.headings:
        model_splits = splits.with_labels(headings.labels)

    label_filter = LabelFilter.of(model_splits.labels, vocabulary, plan.deciding.max_labels)
    by_kind = combination.by_kind
    is_unfamiliar = by_kind.familiarity.is_unfamiliar(TextProfiles(*by_kind.profiles.T)) if by_kind else None
    rule = headings.decision if headings else None
    heldout = heldout_table(
        documents.ids, combination.outer_folds, model_splits, plan.deciding, label_filter, is_unfamiliar, rule
    )
    true_labels = vocabulary.to_current_ids(documents.labels)
    if headings:
        true_labels = headings.decision.with_main_headings(true_labels, headings.labels)
    scored, earlier = pair_with_labels(heldout_rows(heldout), true_labels)
    thresholds = acceptance_thresholds(ScoredTags.of(scored), ScoredTags.of(earlier), None)
    acceptance = [(threshold.aim, threshold.score) for threshold in thresholds]
    decision = rule or fit_decision(combination.heldout, model_splits.truth[splits.heldout], plan.deciding)
    _, accept_from = auto_accept_threshold(acceptance) or (None, None)
    safeguards = None
    if by_kind and isinstance(words := vectorizers[WORDS], TextVectorizer):
        whole = _whole_record_tags(heldout, true_labels, by_kind)
        if headings:  # the titles' rankings are the first stack's, and so say nothing of the final scores
            titles = _short_record_tags(whole, by_kind)
        else:
            titles = _title_tags(
                by_kind, decision, label_filter, [true_labels[row] for row in title_rows(splits)]
            )
        safeguards = Safeguards(
            familiarity=by_kind.familiarity,
            title_stack=by_kind.title_stack,
            kinds=fit_kind_thresholds(acceptance, whole=whole, titles=titles),
            front_matter=fit_body_finder(documents, word_counts, words.vocabulary, splits),
            min_short_evidence=min_short_evidence(
                by_kind.title_stack, TextProfiles(*by_kind.profiles.T), len(splits.labels)
            ),
        )

    model = TaggingModel(
        metadata=metadata._replace(
            method=plan.method,
            aim=plan.deciding.aim,
            max_labels=plan.deciding.max_labels,
            content=documents.content,
            feature_names=documents.feature_names,
            labels=model_splits.labels,
            uses=column_counts(model_splits.truth).astype(int).tolist(),
            acceptance=acceptance,
        ),
        vectorizers={name: vectorizers[name] for name in feature_sets},
        members=kept_members,
        combiner=combination.combiner,
        decision=decision,
        examples=SimilarityIndex.of(documents.ids, word_counts),
        vocabulary=vocabulary,
        training_fingerprints=training_fingerprints(documents),
        safeguards=safeguards,
        evidence=combination.evidence,
        headings=headings.model if headings else None,
        broader=fit_broader_classes(heldout, label_filter.labels, true_labels, vocabulary, accept_from),
    )
    pool = summarise_ensemble(plan, predictions, combination, heldout, model_splits)
    return TrainedTagger(model, heldout, pool, splits)


def _whole_record_tags(heldout: pa.Table, true_labels: LabelLists, by_kind: KindModels) -> KindEvidence:
    tagged = (
        LabelledPrediction(held.tags, held.tag_scores(), true_labels[held.row] or [], position)
        for position, held in enumerate(heldout_rows(heldout))
    )
    return KindEvidence(ScoredTags.of(tagged), TextProfiles(*by_kind.profiles.T).known_share)


def _short_record_tags(whole: KindEvidence, by_kind: KindModels) -> KindEvidence | None:
    if by_kind.title_stack is None:
        return None
    is_short = by_kind.title_stack.is_short(TextProfiles(*by_kind.profiles.T))
    return KindEvidence(whole.tags.take(is_short[whole.tags.groups.astype(int)]), whole.known_share)


def _title_tags(
    by_kind: KindModels, decision: DecisionRule, label_filter: LabelFilter, true_labels: LabelLists
) -> KindEvidence | None:
    if by_kind.titles is None or by_kind.title_profiles is None:
        return None
    profiles = TextProfiles(*by_kind.title_profiles.T)
    ranked, chosen = label_filter.decide(decision, by_kind.titles)
    ranked = lower_unfamiliar(ranked, by_kind.familiarity.is_unfamiliar(profiles))
    tagged = (
        LabelledPrediction(
            tags=[label_filter.labels[label] for label in ranked.labels[position, is_tag]],
            scores=ranked.scores[position, is_tag].tolist(),
            true=true or [],
            group=position,
        )
        for position, (is_tag, true) in enumerate(zip(chosen, true_labels, strict=True))
    )
    return KindEvidence(ScoredTags.of(tagged), profiles.known_share)
