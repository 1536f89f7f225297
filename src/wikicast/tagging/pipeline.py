"""The stages of training in a row, as the rules run them."""

from threadpoolctl import threadpool_limits

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.cross_validation.holdout import segment
from wikicast.tagging.ensemble.assemble import Training, assemble
from wikicast.tagging.ensemble.combine import combine_members
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.model import ModelMetadata
from wikicast.tagging.models.base import learner_named
from wikicast.tagging.models.lexical.label_table import catalogue_of
from wikicast.tagging.models.lexical.model import learn_names
from wikicast.tagging.models.member import Member, OutOfFoldPredictions, train_member
from wikicast.tagging.plan import SENTENCES, EstimatorSpec, TaggingPlan
from wikicast.tagging.vectorizers.build import Vectorizer, build_view
from wikicast.tagging.vectorizers.embeddings.encoder import fetch_encoder


@threadpool_limits.wrap(1)  # as in a job: threads would change the order of sums
def train(
    documents: Documents, plan: TaggingPlan, about: ModelMetadata, vocabulary: Vocabulary | None = None
) -> Training:
    vocabulary = vocabulary or Vocabulary()
    concepts = vocabulary.concepts.live() or None
    views: dict[str, Vectorizer] = {}
    counts: dict[str, Matrix] = {}
    for name, view_plan in plan.views.items():
        views[name], counts[name] = build_view(view_plan, documents, counts.get("words"))
    segments = segment(documents, counts["words"], plan.segments)
    if plan.encoder:
        views[SENTENCES] = encoder = fetch_encoder(plan.encoder)
        counts[SENTENCES] = encoder.transform(documents)

    def trained(recipe: EstimatorSpec) -> tuple[Member, OutOfFoldPredictions]:
        names = None
        if learner_named(recipe.learner).named:
            catalogue = catalogue_of(segments.labels, concepts)
            names = encoder.encode(catalogue.captions) if recipe.view == SENTENCES else catalogue.grams
        return train_member(recipe, counts[recipe.view], segments, names)

    recipes = (recipe.suited(segments.many_labels) for recipe in plan.recipes.values())
    members, auditions = zip(*map(trained, recipes), strict=True)
    naming = learn_names(documents, segments, concepts) if plan.combining.names else None
    combination = combine_members(auditions, counts["words"], segments, plan.combining, naming=naming)
    return assemble(
        documents, counts["words"], segments, views, members, auditions, combination, plan, about, vocabulary
    )
