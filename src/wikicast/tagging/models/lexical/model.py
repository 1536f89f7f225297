"""Train the lexical model, if the labels' names or relations have anything to add."""

from collections.abc import Sequence
from dataclasses import field

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import array_bytes, storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import Matrix, column_counts, lookup
from wikicast.tagging.models.lexical.index import MENTION_COVERAGE, WINDOW_COVERAGE, NameIndex
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.models.lexical.matching import (
    NameMatcher,
    count_matches,
    fit_name_ranker,
    texts_or_blanks,
)
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.models.member import OutOfFoldPredictions, RankingClassifier, TaggingMember
from wikicast.tagging.plan import NAMES
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.titles import join_title_folds, title_positions

# The other members learn the name of a label with more documents than this, as they learn any word.
_MAX_RARE_DOCUMENTS = 200
_MIN_MATCHED_SHARE = 0.02
_SAMPLE_DOCUMENTS = 500


@storable("Naming")
class LexicalModel:
    """What is learnt from the labels' names and relations: one more member, and features for the stack."""

    labels: Sequence[str]  # those of the training documents, and then the vocabulary's others
    relations: LabelRelations = field(metadata={"stored_as": "kinship"})
    matcher: NameMatcher = field(metadata={"stored_as": "view"})
    member: TaggingMember
    predictions: OutOfFoldPredictions = field(metadata={"stored_as": "audition"})


def fit_lexical_model(
    documents: Documents, splits: Splits, concepts: Concepts | None, titles: Documents | None = None
) -> LexicalModel | None:
    """Train the lexical model, with out-of-fold predictions like any member's.

    Without `concepts`, each label is its own name. The result is then None unless enough rare labels occur in
    their documents' texts: a wiki's categories often do, and classification codes do not.
    `titles` come from `heldout_titles`.
    """
    label_counts = column_counts(splits.truth)
    rare_uses = label_counts[label_counts < _MAX_RARE_DOCUMENTS].sum()
    if not concepts and (not documents.is_text or rare_uses < _MIN_MATCHED_SHARE * label_counts.sum()):
        return None
    documents, splits = splits.within_budget(documents)
    table, texts = make_label_table(splits.labels, concepts), texts_or_blanks(documents)
    matcher = NameMatcher(NameIndex.of(table.names, texts), table.name_labels)
    if not concepts and not _rare_labels_occur(matcher, texts, splits.truth):
        return None

    def fit(counts: np.ndarray) -> TaggingMember:
        ranker = fit_name_ranker(matcher, table.name_kinds, counts)
        return TaggingMember(NAMES, None, RankingClassifier(ranker, splits.top_k))

    splits = splits.with_labels(table.labels)
    row_sets = [*(train for train, _ in splits.folds), np.arange(len(texts))]
    *fold_counts, all_counts = count_matches(matcher, texts, splits.truth, row_sets)
    by_fold, titles_by_fold = [], []
    for counts, (_, test) in zip(fold_counts, splits.folds, strict=True):
        member = fit(counts)
        by_fold.append(member.rank(matcher.matches([texts[row] for row in test])))
        if titles and len(positions := title_positions(splits, test)):
            titles_by_fold.append(member.rank(matcher.matches(titles.take(positions).texts)))
    member = fit(all_counts)
    predictions = OutOfFoldPredictions(
        name=NAMES,
        description="the labels' names, found in the text",
        heldout=Ranked.joined(by_fold)[splits.heldout_order],
        member_bytes=array_bytes([matcher, member]),
        titles=join_title_folds(titles_by_fold, splits),
    )
    return LexicalModel(table.labels, LabelRelations.of(table), matcher, member, predictions)


def _rare_labels_occur(matcher: NameMatcher, texts: Sequence[str], truth: Matrix) -> bool:
    """Test, on a sample, whether enough of the labels given are rare ones that their texts mention."""
    rows = np.arange(0, len(texts), -(-len(texts) // _SAMPLE_DOCUMENTS))
    is_rare, n_found = column_counts(truth) < _MAX_RARE_DOCUMENTS, 0
    for matches in matcher.matches([texts[row] for row in rows.tolist()]):
        labels = matcher.name_labels[matches.names]
        mentioned = is_rare[labels] & (matches.features[:, WINDOW_COVERAGE] >= MENTION_COVERAGE)
        n_found += lookup(truth, labels[mentioned], rows[matches.texts[mentioned]]).sum()
        rows = rows[matches.n_texts :]
    return n_found >= _MIN_MATCHED_SHARE * truth.nnz * min(_SAMPLE_DOCUMENTS / len(texts), 1)
