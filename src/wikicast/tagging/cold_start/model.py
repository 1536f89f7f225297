"""Build a tagger from a vocabulary's names and too few documents to train on, or none."""

import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.fingerprints import training_fingerprints
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.tagging.cold_start.member import ColdStartMatcher, ColdStartMember, OnlyMember
from wikicast.tagging.cold_start.ranker import ColdStartRanker
from wikicast.tagging.ensemble.decision import Abstaining, BestExpectedF1
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.explain import SimilarityIndex
from wikicast.tagging.matrices import column_counts
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.models.lexical.index import NameIndex
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.models.lexical.matching import NameMatcher
from wikicast.tagging.plan import NAMES, WORDS, TaggingPlan

# The held-out table of such a model, which the review page reads.
NO_HELDOUT = pa.schema(
    {
        "row": pa.int32(),
        "id": pa.string(),
        "labels": pa.list_(pa.string()),
        "scores": pa.list_(pa.float32()),
        "tags": pa.list_(pa.string()),
        "group": pa.int32(),
        "scored": pa.bool_(),
    }
).empty_table()
_TOP_K = 24
_DECISION = Abstaining(BestExpectedF1(logit_offset=0, max_candidates=14), min_top_score=0.02)


def train_from_names(
    documents: Documents, plan: TaggingPlan, metadata: ModelMetadata, vocabulary: Vocabulary
) -> TaggingModel:
    """Build a model that accepts no tag, since no held-out document shows how often its tags are right."""
    table = make_label_table([], vocabulary.concepts.live())
    if not table.names or not documents.is_text:
        raise WikicastError(
            "without labelled documents to learn from, only texts can be tagged, and only by a vocabulary "
            "whose concepts have names; give more labelled documents"
        )
    names = NameMatcher(NameIndex.of(table.names, table.names), table.name_labels)
    matcher = ColdStartMatcher.of(names, table, documents)
    features, truth = matcher.features(documents), label_matrix(documents.labels, table.labels)
    return TaggingModel(
        metadata=metadata._replace(
            method=plan.method,
            aim=plan.deciding.aim,
            content=documents.content,
            labels=table.labels,
            uses=column_counts(truth).astype(int).tolist(),
            max_labels=plan.deciding.max_labels,
        ),
        vectorizers={WORDS: matcher.words, NAMES: matcher},
        members={NAMES: ColdStartMember(ColdStartRanker.of(features, truth)).as_member(_TOP_K)},
        combiner=OnlyMember(),
        decision=_DECISION,
        examples=SimilarityIndex.of(documents.ids, features.word_counts),
        vocabulary=vocabulary,
        training_fingerprints=training_fingerprints(documents),
    )
