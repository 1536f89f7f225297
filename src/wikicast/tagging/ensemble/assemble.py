"""The last stage of training: fit the decision, gather the model, and say how it did."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.combine import Combination
from wikicast.tagging.ensemble.decision import fit_decision
from wikicast.tagging.evaluation.confidence import Suggestions, acceptance
from wikicast.tagging.evaluation.heldout import heldout_rows, heldout_table, judge
from wikicast.tagging.evaluation.members import PoolSummary, summarise_pool
from wikicast.tagging.explain import Examples
from wikicast.tagging.label_filter import LabelFilter
from wikicast.tagging.matrices import Matrix, column_counts
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.models.member import Member, OutOfFoldPredictions
from wikicast.tagging.plan import NAMES, TaggingPlan
from wikicast.tagging.vectorizers.build import Vectorizer


class Training(NamedTuple):
    model: TaggingModel
    heldout: pa.Table
    pool: PoolSummary


def assemble(
    documents: Documents,
    words: Matrix,
    segments: Splits,
    views: Mapping[str, Vectorizer],
    members: Sequence[Member],
    auditions: Sequence[OutOfFoldPredictions],
    combination: Combination,
    plan: TaggingPlan,
    about: ModelMetadata,
    vocabulary: Vocabulary,
) -> Training:
    if naming := combination.naming:
        segments, views = segments.widened(naming.labels), {**views, NAMES: naming.view}
        members, auditions = [*members, naming.member], [*auditions, naming.audition]
    decision = fit_decision(combination.heldout, segments.truth[segments.heldout], plan.deciding)
    kept = {auditions[at].name: members[at] for at in combination.kept}
    used = {name: views[name] for name in sorted({"words", *(member.view for member in kept.values())})}
    offer = LabelFilter.of(segments.labels, vocabulary)
    heldout = heldout_table(documents.ids, combination.trials, segments, plan.deciding, offer)
    truths = vocabulary.respelt(documents.labels)
    unseen, earlier = map(Suggestions.of, judge(heldout_rows(heldout), truths))
    about = about._replace(
        method=plan.method,
        aim=plan.deciding.aim,
        content=documents.content,
        feature_names=documents.feature_names,
        labels=segments.labels,
        uses=column_counts(segments.truth).astype(int).tolist(),
        acceptance=[(line.aim, line.score) for line in acceptance(unseen, earlier, None)],
    )
    examples = Examples.of(documents.ids, words)
    model = TaggingModel(
        about, used, kept, combination.combiner, decision, examples, vocabulary, documents.marks()
    )
    return Training(model, heldout, summarise_pool(plan, auditions, combination, heldout, segments))
