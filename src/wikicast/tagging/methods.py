"""The two methods as presets, and the plan that a preset and the settings make."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from wikicast.tagging.ensemble.pool import SENTENCE_POOL, TOPIC_VIEWS, published_pool, stack_pool
from wikicast.tagging.plan import (
    CombinePlan,
    DecisionPlan,
    EncoderPlan,
    EstimatorSpec,
    SplitPlan,
    Stacking,
    TaggingPlan,
    VectorizerPlan,
)

if TYPE_CHECKING:
    from wikicast.corpus.settings import PrepareSettings
    from wikicast.tagging.settings import TaggingSettings


class Method(NamedTuple):
    pool: Callable[["TaggingSettings", int], Iterator[EstimatorSpec]]
    classifiers: int
    folds: int | None  # None for the published segments
    stacking: Stacking
    # Size follows the time that a member takes to apply and, unlike a clock, is the same on every run.
    penalty_by_size: float = 0
    plain_words: bool = False
    near_top: bool = False  # decide by a share of the top score, whatever the aim
    names: bool = False  # whether it can use the labels' names, and a sentence model
    fast: "Method | None" = None


_STACK = Method(stack_pool, classifiers=9, folds=5, stacking="boosting", penalty_by_size=0.5, names=True)
METHODS = {
    "stack": _STACK._replace(fast=_STACK._replace(classifiers=2, folds=3)),
    "puurula-read": Method(published_pool, 24, None, "voting", plain_words=True, near_top=True),
}


def make_plan(settings: "TaggingSettings", seed: int, time_ordered: bool = False) -> TaggingPlan:
    method = METHODS[settings.method]
    if settings.fast and method.fast:
        method = method.fast
    pool = islice(method.pool(settings, seed), settings.classifiers or method.classifiers)
    recipes = [recipe._replace(number=number, seed=seed) for number, recipe in enumerate(pool)]
    views = {"words": VectorizerPlan("words", plain=method.plain_words)}
    for name in sorted({recipe.view for recipe in recipes} - {"words"}):
        topics = VectorizerPlan(name, tokens=settings.topic_tokens, sweeps=settings.topic_sweeps, seed=seed)
        views[name] = topics if name in TOPIC_VIEWS else VectorizerPlan(name)
    encoder = EncoderPlan(settings.embeddings, settings.embedding_tokens) if settings.embeddings else None
    recipes += [recipe._replace(seed=seed) for recipe in SENTENCE_POOL if encoder]
    folds = method.folds and (settings.folds or method.folds)
    selection = settings.selection_restarts, settings.selection_steps, settings.size_penalty
    return TaggingPlan(
        settings.method,
        views,
        SplitPlan(folds, settings.refit or bool(folds), time_ordered, seed),
        {f"{recipe.number:03}": recipe for recipe in recipes},
        CombinePlan(method.stacking, *selection, method.penalty_by_size, seed, method.names),
        DecisionPlan(settings.aim, settings.top_share if method.near_top else None),
        encoder,
    )


def non_default_settings(
    settings: "TaggingSettings", corpus: "PrepareSettings", seed: int
) -> dict[str, object]:
    """What it takes to train the same way again. A setting that changes no plan is left out."""
    plan = make_plan(settings, seed)
    telling = {
        name: value
        for name, value in settings.model_dump(exclude_defaults=True).items()
        if make_plan(settings.model_copy(update={name: getattr(type(settings)(), name)}), seed) != plan
    }
    return telling | corpus.pick("time_ordered", "keep_unlabelled", "exact_labels") | {"seed": seed}
