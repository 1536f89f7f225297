"""The cold-start ranker as a model's member: alone, or in a stack that has few documents to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import storable
from wikicast.tagging.cold_start.names import NameSimilarity
from wikicast.tagging.cold_start.ranker import ColdStartFeatures, ColdStartRanker
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.models.lexical.label_table import LabelTable, make_label_table
from wikicast.tagging.models.lexical.matching import NameMatcher, NameMatches
from wikicast.tagging.models.lexical.model import LexicalModel
from wikicast.tagging.models.member import RankingClassifier, TaggingMember
from wikicast.tagging.plan import NAMES, WORDS, VectorizerPlan
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.titles import join_title_folds, title_positions
from wikicast.tagging.vectorizers.build import Vectorizer, fit_transform

# With more training documents than this, the stack learns nearly as much from its usual members.
MAX_DOCUMENTS = 3000


@storable("ColdStartMatcher")
class ColdStartMatcher(NameMatcher):
    """Computes the cold-start ranker's features. As a `NameMatcher`, it also finds the words behind a tag."""

    similarity: NameSimilarity
    words: Vectorizer
    n_labels: int

    @classmethod
    def of(cls, matcher: NameMatcher, table: LabelTable, documents: Documents) -> "ColdStartMatcher":
        """Index the names in `table`, and the words of the labelled documents."""
        words, _ = fit_transform(VectorizerPlan(WORDS), documents, None)
        similarity = NameSimilarity.of(table.names, table.name_labels)
        return cls(matcher.index, matcher.name_labels, similarity, words, len(table.labels))

    def features(self, documents: Documents) -> ColdStartFeatures:
        """Compare the documents with the names, and count their words."""
        name_probabilities = self.similarity.probabilities(documents.texts, self.n_labels)
        return ColdStartFeatures(name_probabilities, self.words.transform(documents, None))

    def transform(  # type: ignore[override]
        self, documents: Documents, word_counts: Matrix | None = None
    ) -> tuple[ColdStartFeatures, Iterator[NameMatches]]:
        """Return those features, and the exact and near matches of names, which are found only if read."""
        return self.features(documents), self.matches(documents.texts)


@storable("ColdStartMember")
class ColdStartMember:
    """Ranks as the cold-start ranker does, and passes on to a stack what the `lexical` member found."""

    ranker: ColdStartRanker
    lexical: TaggingMember | None = None

    def rank(self, features: tuple[ColdStartFeatures, Iterator[NameMatches]], k: int) -> Ranked:
        """Return each document's top `k` labels."""
        own_features, matches = features
        ranked = self.ranker.rank(own_features, k)
        return _with_details(ranked, self.lexical.rank(matches)) if self.lexical else ranked

    def as_member(self, top_k: int) -> TaggingMember:
        """Wrap it as the member of a model's feature set `names`."""
        return TaggingMember(NAMES, None, RankingClassifier(self, top_k))


@storable("OnlyMember")
class OnlyMember:
    """The combiner of a model with one member, whose scores are probabilities already."""

    context_size: ClassVar[int] = 0

    def with_label_counts(self, truth: Matrix) -> "OnlyMember":
        """Return itself, since it counts nothing."""
        return self

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray, evidence: object = None) -> Ranked:
        """Return the member's ranking."""
        return rankings[0]


def _with_details(ranked: Ranked, lexical: Ranked) -> Ranked:
    assert lexical.details is not None
    ranks, rows = lexical.ranks_of(ranked.labels), np.arange(len(ranked))[:, None]
    return Ranked(ranked.labels, ranked.scores, lexical.details[rows, ranks] * (ranks >= 0)[..., None])


def is_cold_start(documents: Documents, concepts: Concepts | None) -> bool:
    """Tell whether the labels have names, and the training texts are few enough for those to matter most."""
    return bool(concepts) and documents.is_text and len(documents) <= MAX_DOCUMENTS


def with_cold_start(
    lexical: LexicalModel,
    documents: Documents,
    splits: Splits,
    concepts: Concepts | None,
    titles: Documents | None,
) -> LexicalModel:
    """Let the lexical member rank as the cold-start ranker does, out of fold too."""
    matcher = ColdStartMatcher.of(lexical.matcher, make_label_table(splits.labels, concepts), documents)
    features, truth = matcher.features(documents), splits.with_labels(lexical.labels).truth
    by_fold, titles_by_fold = [], []
    for train, test in splits.folds:
        ranker = ColdStartRanker.of(features.take(train), truth[train])
        by_fold.append(ranker.rank(features.take(test), splits.top_k))
        if titles and len(positions := title_positions(splits, test)):
            titles_by_fold.append(ranker.rank(matcher.features(titles.take(positions)), splits.top_k))
    old, ranked_titles = lexical.predictions, join_title_folds(titles_by_fold, splits)
    predictions = replace(
        old,
        heldout=_with_details(Ranked.joined(by_fold)[splits.heldout_order], old.heldout),
        titles=_with_details(ranked_titles, old.titles) if ranked_titles and old.titles else None,
    )
    member = ColdStartMember(ColdStartRanker.of(features, truth), lexical.member).as_member(splits.top_k)
    return replace(lexical, matcher=matcher, member=member, predictions=predictions)
