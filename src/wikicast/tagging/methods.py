"""The tagging methods, each a preset of a pool of members, a way to validate and a way to combine them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from wikicast.tagging.ensemble.pool import stack_pool
from wikicast.tagging.plan import EstimatorSpec, PoolOptions, Stacking
from wikicast.tagging.puurula_read.pool import published_pool


class TaggingMethod(NamedTuple):
    """The preset that the setting `method` names."""

    pool: Callable[[PoolOptions], Iterator[EstimatorSpec]]  # yields members without end
    classifiers: int  # how many of them to train by default
    folds: int | None  # None for the published split
    stacking: Stacking
    # A member's size stands in for the time it takes to apply: unlike a clock, it is the same on every run.
    penalty_by_size: float = 0
    boost_opening: bool = True  # whether a text's first words count more than the rest
    decides_by_top_share: bool = False  # instead of maximising the F1 that `aim` names
    uses_names: bool = False  # whether it can use the labels' names, and a sentence model
    by_kind: bool = False  # whether scores hold for each kind of document, and one may get no tag
    fast: "TaggingMethod | None" = None  # what the setting `fast` makes of it


_STACK = TaggingMethod(
    stack_pool,
    classifiers=10,
    folds=5,
    stacking="boosting",
    penalty_by_size=0.5,
    uses_names=True,
    by_kind=True,
)
METHODS = {
    "stack": _STACK._replace(fast=_STACK._replace(classifiers=2, folds=3)),
    "puurula-read": TaggingMethod(
        published_pool,
        classifiers=24,
        folds=None,
        stacking="voting",
        boost_opening=False,
        decides_by_top_share=True,
    ),
}
