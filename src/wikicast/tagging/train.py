"""The stages of training in a row, as the rules run them."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from wikicast.corpus.documents import Documents
from wikicast.tagging.combine.assemble import Training, assemble
from wikicast.tagging.combine.ensemble import combine_members
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.members.holdout import segment
from wikicast.tagging.members.member import train_member
from wikicast.tagging.model import About
from wikicast.tagging.plan import Plan
from wikicast.tagging.views.build import build_view


@threadpool_limits.wrap(1)  # as in a job: threads would change the order of sums
def train(documents: Documents, plan: Plan, about: About, vocabulary: Sequence[str] = ()) -> Training:
    views = {}
    counts: dict[str, Matrix] = {}
    for name, view_plan in plan.views.items():
        views[name], counts[name] = build_view(view_plan, documents, counts.get("words"))
    segments = segment(documents, counts["words"], plan.segments, vocabulary)
    trained = (train_member(recipe, counts[recipe.view], segments) for recipe in plan.recipes.values())
    members, auditions = zip(*trained, strict=True)
    combination = combine_members(auditions, counts["words"], segments, plan.combining)
    return assemble(documents, counts["words"], segments, views, members, auditions, combination, plan, about)
