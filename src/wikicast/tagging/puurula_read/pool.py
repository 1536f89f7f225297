"""The pool of the published method: members with searched hyperparameters, and random members."""

from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

from wikicast.tagging.ensemble.pool import PRUNED_SETS, RELEVANCE, random_members
from wikicast.tagging.plan import TOPIC_MODELS, WORDS, EstimatorSpec, PoolOptions, Transformation


class _SearchedMember(NamedTuple):
    feature_set: str
    learner: str
    transformation: Transformation
    slow: bool = False  # whether it trains on a limited number of documents

    def spec(self, options: PoolOptions) -> EstimatorSpec:
        transformation = self.transformation
        if transformation.kind in ("chain", "rakel", "chained-sets"):
            transformation = transformation._replace(max_groups=options.max_label_groups)
        return EstimatorSpec(
            self.feature_set,
            self.learner,
            transformation,
            search=options.search,
            max_documents=options.max_documents if self.slow else None,
        )


_POWERSET = Transformation("powerset")
_SEARCHED = (
    _SearchedMember(WORDS, "l1-svm", RELEVANCE),
    _SearchedMember(WORDS, "l2-svm", RELEVANCE),
    _SearchedMember(WORDS, "tied-mixture", PRUNED_SETS),
    _SearchedMember("pairs", "pitman-yor-bayes", PRUNED_SETS),
    _SearchedMember(WORDS, "l1-logistic", RELEVANCE),
    _SearchedMember("pairs", "l2-svm", RELEVANCE),
    _SearchedMember(WORDS, "kernel-density", _POWERSET),
    _SearchedMember(WORDS, "l2-logistic", RELEVANCE),
    _SearchedMember(WORDS, "l1-svm", Transformation("chain")),
    _SearchedMember(WORDS, "feedback-bayes", PRUNED_SETS),
    _SearchedMember(WORDS, "centroids", PRUNED_SETS),
    _SearchedMember(WORDS, "l2-svm", Transformation("rakel", prune=2, max_sets=128), slow=True),
    _SearchedMember("topics300", "l1-logistic", RELEVANCE, slow=True),
    _SearchedMember(WORDS, "l2-svm", Transformation("chained-sets", prune=2, max_sets=128), slow=True),
    _SearchedMember(WORDS, "bayes", _POWERSET),
)
_GENERATIVE = {"bayes", "pitman-yor-bayes", "feedback-bayes", "kernel-density", "tied-mixture", "centroids"}
_MIN_SUBSETS = 3


def published_pool(options: PoolOptions) -> Iterator[EstimatorSpec]:
    """Yield the searched members, and then variants of them and random members in equal numbers."""
    yield from (member.spec(options) for member in _SEARCHED)
    variants, randomized = _variants(options), random_members(options)
    while True:
        yield from islice(variants, 3)
        yield from islice(randomized, 6)
        yield from islice(variants, 3)


def _variants(options: PoolOptions) -> Iterator[EstimatorSpec]:
    """Repeat the searched members: generative ones on disjoint subsets, linear ones on other feature sets."""
    feature_sets = (WORDS, *TOPIC_MODELS)
    for cycle in count():
        subsets = _MIN_SUBSETS + cycle
        for member in _SEARCHED[2:]:
            spec = member.spec(options)
            if spec.learner in _GENERATIVE:
                yield from (spec._replace(subset=(part, subsets)) for part in range(subsets))
            else:
                yield spec._replace(feature_set=feature_sets[cycle % len(feature_sets)])
