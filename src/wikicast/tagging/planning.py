"""Turn the user's settings into the plan of each stage of training."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from wikicast.tagging.ensemble.pool import SENTENCE_POOL
from wikicast.tagging.methods import METHODS, TaggingMethod
from wikicast.tagging.plan import (
    TOPIC_MODELS,
    WORDS,
    CombinePlan,
    DecisionPlan,
    EncoderPlan,
    EstimatorSpec,
    PoolOptions,
    SearchPlan,
    SplitPlan,
    TaggingPlan,
    VectorizerPlan,
)
from wikicast.tagging.settings import TaggingSettings

if TYPE_CHECKING:
    from wikicast.corpus.settings import PrepareSettings


def make_plan(settings: TaggingSettings, seed: int, time_ordered: bool = False) -> TaggingPlan:
    """Combine the settings with their method's preset."""
    method = METHODS[settings.method]
    if settings.fast and method.fast:
        method = method.fast

    members = _pool(method, settings, seed)
    vectorizers = _vectorizer_plans(members, method, settings, seed)
    encoder = None
    if settings.embeddings:
        encoder = EncoderPlan(settings.embeddings, settings.embedding_tokens)
        members += [spec._replace(seed=seed) for spec in SENTENCE_POOL]

    folds = method.folds and (settings.folds or method.folds)
    return TaggingPlan(
        method=settings.method,
        vectorizers=vectorizers,
        splits=SplitPlan(
            folds,
            refit=settings.refit or bool(folds),
            time_ordered=time_ordered,
            seed=seed,
            max_entries=settings.member_entries,
        ),
        members={f"{spec.number:03}": spec for spec in members},
        combining=CombinePlan(
            stacking=method.stacking,
            restarts=settings.selection_restarts,
            steps=settings.selection_steps,
            size_penalty=settings.size_penalty,
            penalty_by_size=method.penalty_by_size,
            seed=seed,
            use_names=method.uses_names,
            by_kind=method.by_kind,
        ),
        deciding=DecisionPlan(
            settings.aim,
            settings.top_share if method.decides_by_top_share else None,
            may_abstain=method.by_kind,
            max_labels=settings.max_labels,
        ),
        encoder=encoder,
    )


def _pool(method: TaggingMethod, settings: TaggingSettings, seed: int) -> list[EstimatorSpec]:
    options = PoolOptions(
        search=SearchPlan(settings.search_iterations, settings.search_batch, settings.search_documents),
        max_documents=settings.member_documents,
        max_label_groups=settings.label_groups,
        seed=seed,
    )
    specs = islice(method.pool(options), settings.classifiers or method.classifiers)
    return [spec._replace(number=number, seed=seed) for number, spec in enumerate(specs)]


def _vectorizer_plans(
    members: Iterable[EstimatorSpec], method: TaggingMethod, settings: TaggingSettings, seed: int
) -> dict[str, VectorizerPlan]:
    plans = {WORDS: VectorizerPlan(WORDS, boost_opening=method.boost_opening)}
    for name in sorted({spec.feature_set for spec in members} - {WORDS}):
        if name in TOPIC_MODELS:
            plans[name] = VectorizerPlan(
                name, max_tokens=settings.topic_tokens, sweeps=settings.topic_sweeps, seed=seed
            )
        else:
            plans[name] = VectorizerPlan(name)
    return plans


def non_default_settings(
    settings: TaggingSettings, corpus: "PrepareSettings", seed: int
) -> dict[str, object]:
    """List the settings that a model must record to be trained the same way again.

    A tagging setting is left out if its default would give the same plan.
    """
    plan, defaults = make_plan(settings, seed), TaggingSettings()
    effective = {
        name: value
        for name, value in settings.model_dump(include=set(TaggingSettings.model_fields)).items()
        if make_plan(settings.model_copy(update={name: getattr(defaults, name)}), seed) != plan
    }
    return effective | corpus.pick("time_ordered", "keep_unlabelled", "exact_labels") | {"seed": seed}
