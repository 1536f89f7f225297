"""The recipes of each method's members. Member i depends on i and the seed, never on the size of the pool."""

import random
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, Literal, NamedTuple

from wikicast.tagging.settings import TaggingSettings

TOPIC_VIEWS = tuple(f"topics{size}" for size in (50, 100, 150, 200, 300))
_SUBSETS = 3


class Recipe(NamedTuple):
    view: str
    learner: str
    transformation: dict[str, Any]
    tuning: Literal["fixed", "search", "draw"] = "fixed"
    parameters: dict[str, Any] | None = None  # the learner's, where they are not its usual ones
    features: float = 1  # the share of features, drawn at random
    instances: float = 1  # and of documents
    subset: tuple[int, int] | None = None  # or part i of n parts that exclude one another
    max_documents: int | None = None
    search: tuple[int, int, int | None] | None = None  # iterations, batch and documents
    number: int = 0

    @property
    def name(self) -> str:
        return f"{self.number:03}-{self.learner}-{self.view}"

    @property
    def description(self) -> str:
        notes = [f"{self.learner} on {self.view}", self.transformation["kind"]]
        if self.subset:
            notes.append(f"exclusive subset {self.subset[0] + 1} of {self.subset[1]}")
        if self.tuning == "draw":
            notes.append(f"{self.features:.0%} of the features, {self.instances:.0%} of the documents")
        return ", ".join(notes)


_RELEVANCE, _DIRECT, _POWERSET = {"kind": "relevance"}, {"kind": "direct"}, {"kind": "powerset"}
_PRUNED = {"kind": "pruned-sets", "prune": 1, "max_sets": 4000}
_BALANCED = {"cost": 0.2, "balance": 0.3, "epochs": 3, "negligible": 0.04, "sharpness": 3.5}

# The first member of a pool is linear and always kept, so that every model can explain itself.
_STACK = (
    Recipe("characters", "l2-svm", _RELEVANCE, parameters=_BALANCED),
    Recipe("words", "neighbours", _DIRECT),
    Recipe("characters", "network", _DIRECT, parameters={"softmax": True, "input_dropout": 0.6}),
    Recipe("phrases", "l1-svm", _RELEVANCE, parameters={"l1": 0.5, "epochs": 5}),
    Recipe("characters", "centroids", _DIRECT, parameters={"prior": 0.1}),
    Recipe("characters", "neighbours", _DIRECT, parameters={"count": 20, "power": 3}),
    Recipe("phrases", "network", _DIRECT, parameters={"epochs": 4}),
    Recipe("characters", "bayes", _DIRECT),
    Recipe("words", "bayes", _PRUNED),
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
    ("words", "l1-svm", {"kind": "chain"}, False),
    ("words", "feedback-bayes", _PRUNED, False),
    ("words", "centroids", _PRUNED, False),
    ("words", "l2-svm", {"kind": "rakel", "prune": 2, "max_sets": 128}, True),
    ("topics300", "l1-logistic", _RELEVANCE, True),
    ("words", "l2-svm", {"kind": "chained-sets", "prune": 2, "max_sets": 128}, True),
    ("words", "bayes", _POWERSET, False),
)
_SIZES = {"stack": len(_STACK), "fast": 2, "puurula-read": 24}
_ON_SUBSETS = {"bayes", "pitman-yor-bayes", "feedback-bayes", "kernel-density", "tied-mixture", "centroids"}


def _searched(row: tuple[str, str, dict[str, Any], bool], settings: TaggingSettings) -> Recipe:
    view, learner, transformation, costly = row
    if transformation["kind"] in ("chain", "rakel", "chained-sets"):
        transformation = transformation | {"groups": settings.label_groups}
    search = settings.search_iterations, settings.search_batch, settings.search_documents
    cap = settings.member_documents if costly else None
    return Recipe(view, learner, transformation, "search", max_documents=cap, search=search)


def _drawn(settings: TaggingSettings, seed: int) -> Iterator[Recipe]:
    draw = random.Random(f"drawn {seed}")
    while True:
        # Views are dealt from a shuffled deck, so that a small pool has them all.
        for view in draw.sample([*TOPIC_VIEWS, "words"], len(TOPIC_VIEWS) + 1):
            transformation = {
                "kind": draw.choice(["rakel", "rakeld", "pruned-sets", "chained-sets"]),
                "size": draw.randint(3, 12),
                "groups": settings.label_groups,
                "prune": draw.randint(1, 5),
                "subsets": draw.randint(0, 3),
                "max_sets": 256,
            }
            yield Recipe(
                view,
                draw.choice(["l2-svm", "sgd", "tree"]),
                transformation,
                "draw",
                features=round(draw.uniform(0.05, 0.8), 2),
                instances=round(draw.uniform(0.05, 0.8), 2),
                max_documents=settings.member_documents,
            )


def _variants(settings: TaggingSettings) -> Iterator[Recipe]:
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


def _recipes(settings: TaggingSettings, seed: int) -> Iterator[Recipe]:
    drawn = _drawn(settings, seed)
    if settings.method == "stack":
        yield from _STACK
        yield from drawn
    yield from (_searched(row, settings) for row in _SEARCHED)
    variants = _variants(settings)
    while True:
        yield from islice(variants, 3)
        yield from islice(drawn, 6)
        yield from islice(variants, 3)


def pool(settings: TaggingSettings, seed: int) -> dict[str, Recipe]:
    """The members, by name."""
    size = settings.classifiers or _SIZES["fast" if settings.fast else settings.method]
    recipes = (recipe._replace(number=at) for at, recipe in enumerate(islice(_recipes(settings, seed), size)))
    return {recipe.name: recipe for recipe in recipes}


def views_of(settings: TaggingSettings, seed: int) -> list[str]:
    return sorted({"words", *(recipe.view for recipe in pool(settings, seed).values())})


def view_options(view: str, settings: TaggingSettings, seed: int) -> dict[str, Any]:
    """What `fit_view` needs for this view, and nothing else that could rerun it."""
    if view in TOPIC_VIEWS:
        return {"tokens": settings.topic_tokens, "sweeps": settings.topic_sweeps, "seed": seed}
    return {"plain": settings.method == "puurula-read"} if view == "words" else {}
