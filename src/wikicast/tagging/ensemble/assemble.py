"""The last stage of training: fit the decision rule, put the model together, and summarise its validation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.fingerprints import training_fingerprints
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.combine import Combination
from wikicast.tagging.ensemble.decision import fit_decision
from wikicast.tagging.evaluation.heldout import heldout_rows, heldout_table, pair_with_labels
from wikicast.tagging.evaluation.members import EnsembleSummary, summarise_ensemble
from wikicast.tagging.evaluation.thresholds import ScoredTags, acceptance_thresholds
from wikicast.tagging.explain import SimilarityIndex
from wikicast.tagging.label_filter import LabelFilter
from wikicast.tagging.matrices import Matrix, column_counts
from wikicast.tagging.model import FeatureExtractor, ModelMetadata, TaggingModel
from wikicast.tagging.models.member import OutOfFoldPredictions, TaggingMember
from wikicast.tagging.plan import NAMES, WORDS, TaggingPlan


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

    label_filter = LabelFilter.of(model_splits.labels, vocabulary)
    heldout = heldout_table(documents.ids, combination.outer_folds, model_splits, plan.deciding, label_filter)
    scored, earlier = pair_with_labels(heldout_rows(heldout), vocabulary.to_current_ids(documents.labels))
    thresholds = acceptance_thresholds(ScoredTags.of(scored), ScoredTags.of(earlier), None)

    model = TaggingModel(
        metadata=metadata._replace(
            method=plan.method,
            aim=plan.deciding.aim,
            content=documents.content,
            feature_names=documents.feature_names,
            labels=model_splits.labels,
            uses=column_counts(model_splits.truth).astype(int).tolist(),
            acceptance=[(threshold.aim, threshold.score) for threshold in thresholds],
        ),
        vectorizers={name: vectorizers[name] for name in feature_sets},
        members=kept_members,
        combiner=combination.combiner,
        decision=fit_decision(combination.heldout, model_splits.truth[splits.heldout], plan.deciding),
        examples=SimilarityIndex.of(documents.ids, word_counts),
        vocabulary=vocabulary,
        training_fingerprints=training_fingerprints(documents),
    )
    pool = summarise_ensemble(plan, predictions, combination, heldout, model_splits)
    return TrainedTagger(model, heldout, pool, splits)
