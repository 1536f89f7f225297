"""The recipes of each method's members. Member i depends on i and the seed, never on the size of the pool."""

import random
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import TYPE_CHECKING

from wikicast.tagging.plan import SENTENCES, EstimatorSpec, Search, Transformation

if TYPE_CHECKING:
    from wikicast.tagging.settings import TaggingSettings

TOPIC_VIEWS = tuple(f"topics{size}" for size in (50, 100, 150, 200, 300))
_SUBSETS = 3
_RELEVANCE, _DIRECT, _POWERSET = map(Transformation, ["relevance", "direct", "powerset"])
_PRUNED = Transformation("pruned-sets", prune=1, max_sets=4000)
_BALANCED = {"cost": 0.2, "balance": 0.3, "epochs": 3, "negligible": 0.04, "sharpness": 3.5}


def _or_at_scale(recipe: EstimatorSpec, learner: str, **parameters: float) -> EstimatorSpec:
    return recipe._replace(at_scale=EstimatorSpec(recipe.view, learner, _DIRECT, parameters))


# The first member of a pool is linear and always kept, so that every model can explain itself.
_STACK = (
    _or_at_scale(
        EstimatorSpec("characters", "l2-svm", _RELEVANCE, _BALANCED), "label-tree", negligible=0.045
    ),
    EstimatorSpec("words", "neighbours", _DIRECT),
    _or_at_scale(
        EstimatorSpec("characters", "network", _DIRECT, {"softmax": True, "input_dropout": 0.6}), "towers"
    ),
    _or_at_scale(
        EstimatorSpec("phrases", "l1-svm", _RELEVANCE, {"l1": 0.5, "epochs": 5}),
        "label-tree",
        length_scale=0.2,
    ),
    _or_at_scale(EstimatorSpec("characters", "centroids", _DIRECT, {"prior": 0.1}), "profiles"),
    EstimatorSpec("characters", "neighbours", _DIRECT, {"count": 20, "power": 3}),
    _or_at_scale(
        EstimatorSpec("phrases", "network", _DIRECT, {"epochs": 4}),
        "towers",
        dimensions=128,
        epochs=4,
        negatives=1024,
    ),
    _or_at_scale(EstimatorSpec("characters", "bayes", _DIRECT), "profiles", size=100, length_scale=0),
    _or_at_scale(EstimatorSpec("words", "bayes", _PRUNED), "profiles"),
)
# Numbered past any pool, so that they stay as they are when its size changes.
SENTENCE_POOL = (
    EstimatorSpec(SENTENCES, "sentence-names", _DIRECT, number=1000),
    EstimatorSpec(SENTENCES, "sentence-neighbours", _DIRECT, number=1001),
    _or_at_scale(
        EstimatorSpec(SENTENCES, "network", _DIRECT, {"input_dropout": 0.1}, number=1002), "label-tree"
    ),
)

# View, learner, transformation, and whether the member is costly.
_SEARCHED = (
    ("words", "l1-svm", _RELEVANCE, False),
    ("words", "l2-svm", _RELEVANCE, False),
    ("words", "tied-mixture", _PRUNED, False),
    ("pairs", "pitman-yor-bayes", _PRUNED, False),
    ("words", "l1-logistic", _RELEVANCE, False),
    ("pairs", "l2-svm", _RELEVANCE, False),
    ("words", "kernel-density", _POWERSET, False),
    ("words", "l2-logistic", _RELEVANCE, False),
    ("words", "l1-svm", Transformation("chain"), False),
    ("words", "feedback-bayes", _PRUNED, False),
    ("words", "centroids", _PRUNED, False),
    ("words", "l2-svm", Transformation("rakel", prune=2, max_sets=128), True),
    ("topics300", "l1-logistic", _RELEVANCE, True),
    ("words", "l2-svm", Transformation("chained-sets", prune=2, max_sets=128), True),
    ("words", "bayes", _POWERSET, False),
)
_ON_SUBSETS = {"bayes", "pitman-yor-bayes", "feedback-bayes", "kernel-density", "tied-mixture", "centroids"}


def _searched(row: tuple[str, str, Transformation, bool], settings: "TaggingSettings") -> EstimatorSpec:
    view, learner, transformation, costly = row
    if transformation.kind in ("chain", "rakel", "chained-sets"):
        transformation = transformation._replace(groups=settings.label_groups)
    search = Search(settings.search_iterations, settings.search_batch, settings.search_documents)
    cap = settings.member_documents if costly else None
    return EstimatorSpec(view, learner, transformation, search=search, max_documents=cap)


def _drawn(settings: "TaggingSettings", seed: int) -> Iterator[EstimatorSpec]:
    draw = random.Random(f"drawn {seed}")
    while True:
        # Views are dealt from a shuffled deck, so that a small pool has them all.
        for view in draw.sample([*TOPIC_VIEWS, "words"], len(TOPIC_VIEWS) + 1):
            kind = draw.choice(["rakel", "rakeld", "pruned-sets", "chained-sets"])
            size, prune, subsets = draw.randint(3, 12), draw.randint(1, 5), draw.randint(0, 3)
            yield EstimatorSpec(
                view,
                draw.choice(["l2-svm", "sgd", "tree"]),
                Transformation(kind, size, settings.label_groups, prune, subsets, max_sets=256),
                drawn=True,
                features=round(draw.uniform(0.05, 0.8), 2),
                instances=round(draw.uniform(0.05, 0.8), 2),
                max_documents=settings.member_documents,
            )


def _variants(settings: "TaggingSettings") -> Iterator[EstimatorSpec]:
    """The searched members again: generative ones on exclusive subsets, linear ones on other views."""
    for cycle in count():
        for row in _SEARCHED[2:]:
            recipe = _searched(row, settings)
            if recipe.learner in _ON_SUBSETS:
                yield from (
                    recipe._replace(subset=(part, _SUBSETS + cycle)) for part in range(_SUBSETS + cycle)
                )
            else:
                yield recipe._replace(view=("words", *TOPIC_VIEWS)[cycle % (len(TOPIC_VIEWS) + 1)])


def stack_pool(settings: "TaggingSettings", seed: int) -> Iterator[EstimatorSpec]:
    further = (_or_at_scale(recipe, "label-tree") for recipe in _drawn(settings, seed))
    return chain(_STACK, further)


def published_pool(settings: "TaggingSettings", seed: int) -> Iterator[EstimatorSpec]:
    yield from (_searched(row, settings) for row in _SEARCHED)
    drawn = (
        recipe._replace(parameters={"presorted": True}) if recipe.learner == "tree" else recipe
        for recipe in _drawn(settings, seed)
    )
    variants = _variants(settings)
    while True:
        yield from chain(islice(variants, 3), islice(drawn, 6), islice(variants, 3))
