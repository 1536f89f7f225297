"""The pool of the method `stack`: the members that it trains, in order.

Member i depends on i and the seed, and never on the size of the pool. Its position also seeds its training,
so add a new member at the end.
"""

import random
from collections.abc import Iterator

from wikicast.tagging.plan import SENTENCES, TOPIC_MODELS, WORDS, EstimatorSpec, PoolOptions, Transformation

DIRECT, RELEVANCE = Transformation("direct"), Transformation("relevance")
PRUNED_SETS = Transformation("pruned-sets", prune=1, max_sets=4000)


def _member(
    feature_set: str,
    learner: str,
    transformation: Transformation = DIRECT,
    *,
    many_labels: tuple[str, dict[str, float]] | None = None,
    number: int = 0,
    **parameters: float,
) -> EstimatorSpec:
    """Specify a member. `many_labels` has the learner and parameters to use instead on many labels."""
    variant = many_labels and EstimatorSpec(feature_set, many_labels[0], DIRECT, many_labels[1])
    return EstimatorSpec(
        feature_set, learner, transformation, parameters, number=number, for_many_labels=variant
    )


# The first member of a pool is linear and always kept, so that every model can explain its tags.
# Among many labels, a document's `max_terms` heaviest terms teach more than all of them do, and much sooner.
_FIXED_MEMBERS = (
    _member(
        "characters",
        "l2-svm",
        RELEVANCE,
        cost=0.2,
        balance=0.3,
        epochs=3,
        min_weight=0.04,
        sharpness=3.5,
        many_labels=("label-tree", {"max_terms": 200, "min_weight": 0.07}),
    ),
    _member(WORDS, "neighbours"),
    _member(
        "characters", "network", softmax=True, input_dropout=0.6, many_labels=("towers", {"max_terms": 200})
    ),
    _member(
        "phrases",
        "l1-svm",
        RELEVANCE,
        l1=0.5,
        epochs=5,
        many_labels=("neighbours", {"count": 10, "power": 4, "max_terms": 40}),
    ),
    _member("characters", "centroids", prior=0.1, many_labels=("profiles", {"max_terms": 120})),
    # These towers bring candidates that no other member has, for which selection gives no credit.
    _member("characters", "neighbours", count=20, power=3)._replace(
        for_many_labels=_member("characters", "towers", max_terms=50, dimensions=128, dropout=0.3)._replace(
            always_kept=True
        )
    ),
    _member("phrases", "network", epochs=4, many_labels=("profiles", {"size": 100, "max_terms": 40})),
    _member("titles", "label-tree", sharpness=4.5, many_labels=("label-tree", {"min_weight": 0.07})),
    _member(WORDS, "bayes", PRUNED_SETS, many_labels=("profiles", {"size": 100})),
    _member("characters", "bayes", many_labels=("profiles", {"size": 100, "max_terms": 40})),
)
# The members that the setting `embeddings` adds. Their numbers are past those of any pool, so that they are
# not trained again when its size changes.
SENTENCE_POOL = (
    _member(SENTENCES, "sentence-names", number=1000),
    _member(SENTENCES, "sentence-neighbours", number=1001),
    _member(SENTENCES, "network", input_dropout=0.1, many_labels=("label-tree", {}), number=1002),
)


def stack_pool(options: PoolOptions) -> Iterator[EstimatorSpec]:
    """Yield the fixed members of `stack`, and then random ones without end."""
    yield from _FIXED_MEMBERS
    for spec in random_members(options):
        yield spec._replace(for_many_labels=EstimatorSpec(spec.feature_set, "label-tree", DIRECT))


def random_members(options: PoolOptions) -> Iterator[EstimatorSpec]:
    """Yield members with a random learner, transformation and subspace, as Puurula and Read (2014) did."""
    rng = random.Random(f"drawn {options.seed}")  # another text would change every seed's members
    feature_sets = [*TOPIC_MODELS, WORDS]
    while True:
        # Feature sets are drawn without replacement, so that a small pool has them all.
        for feature_set in rng.sample(feature_sets, len(feature_sets)):
            transformation = Transformation(
                kind=rng.choice(["rakel", "rakeld", "pruned-sets", "chained-sets"]),
                group_size=rng.randint(3, 12),
                max_groups=options.max_label_groups,
                prune=rng.randint(1, 5),
                subsets=rng.randint(0, 3),
                max_sets=256,
            )
            yield EstimatorSpec(
                feature_set,
                learner=rng.choice(["l2-svm", "sgd", "tree"]),
                transformation=transformation,
                randomized=True,
                feature_share=round(rng.uniform(0.05, 0.8), 2),
                document_share=round(rng.uniform(0.05, 0.8), 2),
                max_documents=options.max_documents,
            )
