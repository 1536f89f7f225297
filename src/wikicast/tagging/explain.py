"""Explain a document's tags: the words that drove each, and the most similar training documents."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import partial

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.sampling import evenly_spread
from wikicast.tagging.matrices import Matrix, lookup, row_indices, row_lengths
from wikicast.tagging.models.base import LinearScorer
from wikicast.tagging.models.label_tree import LabelTree
from wikicast.tagging.models.lexical.matching import NameMatcher, texts_or_blanks
from wikicast.tagging.models.member import RankingClassifier, TaggingMember
from wikicast.tagging.models.neighbours import InvertedIndex
from wikicast.tagging.plan import NAMES, WORDS
from wikicast.tagging.vectorizers.build import PassthroughVectorizer
from wikicast.tagging.vectorizers.text import TextVectorizer
from wikicast.tagging.vectorizers.tfidf import TfIdf, fit_tfidf
from wikicast.tagging.vectorizers.tokens import Tokens, tokenise
from wikicast.tagging.vectorizers.vectors import NumericVectorizer

_WORDS_PER_TAG = 5
_SIMILAR_DOCUMENTS = 3
_COMPARED_WORDS = 50  # of each document, by their TF-IDF
_INDEXED_DOCUMENTS, _INDEXED_ENTRIES = 200_000, 30_000_000
# Looks up a linear model's weights, given an array of labels and an array of features of the same shape.
WeightLookup = Callable[[np.ndarray, np.ndarray], np.ndarray]


@storable("Examples")
class SimilarityIndex:
    """An index of the training documents, for finding those that are most like a new one."""

    ids: Sequence[str]
    tfidf: TfIdf = field(metadata={"stored_as": "weighting"})
    index: InvertedIndex

    @classmethod
    def of(cls, ids: Sequence[str], word_counts: Matrix) -> "SimilarityIndex":
        """Index documents by the TF-IDF of their words. Of very many, an even sample is indexed."""
        rows = evenly_spread(row_lengths(word_counts), _INDEXED_DOCUMENTS, _INDEXED_ENTRIES)
        ids, word_counts = [ids[row] for row in rows.tolist()], word_counts[rows]
        tfidf = fit_tfidf(word_counts, max_terms=_COMPARED_WORDS)
        return cls(ids, tfidf, InvertedIndex.of(tfidf.transform(word_counts)))

    def similar(self, word_counts: Matrix) -> list[list[str]]:
        """Return, for each new document, the ids of the most similar training documents."""
        nearest = self.index.nearest(self.tfidf.transform(word_counts), _SIMILAR_DOCUMENTS)
        return [
            [self.ids[row] for row in rows[scores > 0]]
            for rows, scores in zip(nearest.labels, nearest.scores, strict=True)
        ]


def driving_words(
    members: Iterable[TaggingMember],
    vectorizers: Mapping[str, object],
    documents: Documents,
    word_counts: Matrix,
    tags: Sequence[np.ndarray],
    feature_names: Sequence[str],
) -> list[list[list[str]]]:
    """List the words behind each tag of each document. `tags` holds each document's label indices.

    The words that match the tag's name come first, and then those that add most to the linear members' log
    odds. Where the documents are vectors, the words are the names or numbers of their features.
    """
    labels = np.zeros((len(tags), max(1, *map(len, tags))), np.int32)
    for row, document_tags in enumerate(tags):
        labels[row, : len(document_tags)] = document_tags
    texts = texts_or_blanks(documents)
    tokens = tokenise(texts)

    # A row for each token, or for each entry of a vector, and a column for each of its document's tags.
    by_member = []
    for member in members:
        vectorizer, weights = vectorizers[member.feature_set], _linear_weights(member)
        if weights is None or member.tfidf is None:
            continue
        if isinstance(vectorizer, TextVectorizer):
            by_member.append(_token_contributions(vectorizer, member.tfidf, weights, tokens, labels))
        elif isinstance(vectorizer, NumericVectorizer | PassthroughVectorizer):
            by_member.append(_entry_contributions(word_counts, member.tfidf, weights, labels))
    contributions = np.sum(by_member, axis=0)

    if isinstance(base := vectorizers[WORDS], NumericVectorizer):
        indptr, features = word_counts.indptr, base.input_features(word_counts.indices)
        words = [feature_names[feature] if feature_names else str(feature) for feature in features]
    else:
        indptr, words = tokens.indptr, tokens.texts()
    result = [
        list(_top_words(words[start:end], contributions[start:end, : len(document_tags)]))
        for start, end, document_tags in zip(indptr[:-1], indptr[1:], tags, strict=True)
    ]

    if isinstance(matcher := vectorizers.get(NAMES), NameMatcher):
        for row, matched_by_tag in enumerate(matcher.matching_words(texts, tags)):
            result[row] = [
                list(dict.fromkeys(matched + weighted))[:_WORDS_PER_TAG]
                for matched, weighted in zip(matched_by_tag, result[row], strict=True)
            ]
    return result


def _linear_weights(member: TaggingMember) -> WeightLookup | None:
    """Return a member's weights, if its log odds are linear in its features."""
    if isinstance(member.classifier, RankingClassifier):
        ranker = member.classifier.ranker
        return ranker.weights_of if isinstance(ranker, LabelTree) else None
    group, *other_groups = member.classifier.groups
    is_one_vs_rest = not other_groups and group.sets is None and group.scorer.link == "sigmoid"
    if is_one_vs_rest and isinstance(group.scorer, LinearScorer):
        return partial(lookup, group.scorer.weights)
    return None


def _token_contributions(
    vectorizer: TextVectorizer, tfidf: TfIdf, weights: WeightLookup, tokens: Tokens, labels: np.ndarray
) -> np.ndarray:
    """Share each term's contribution among its occurrences, half to the first token and half to the last."""
    analyzer, vocabulary = vectorizer.analyzer, vectorizer.vocabulary
    terms, last_tokens = analyzer.analyze(tokens)
    columns, counts = vocabulary.columns(terms.keys), vocabulary.count(terms).sorted_indices()
    known = columns >= 0
    rows, columns = np.repeat(np.arange(len(labels)), np.diff(terms.indptr))[known], columns[known]
    half_values = lookup(tfidf.transform(counts), columns, rows) * terms.weights[known]
    half_values /= 2 * lookup(counts, columns, rows)
    recipients = np.concatenate([analyzer.first_tokens(tokens, last_tokens)[known], last_tokens[known]])
    by_tag = half_values * weights(*np.broadcast_arrays(labels.T[:, rows], columns))
    return np.column_stack([np.bincount(recipients, np.tile(half, 2), tokens.n_tokens) for half in by_tag])


def _entry_contributions(
    counts: Matrix, tfidf: TfIdf, weights: WeightLookup, labels: np.ndarray
) -> np.ndarray:
    rows = row_indices(counts)
    values = lookup(tfidf.transform(counts), counts.indices, rows)
    return np.column_stack([values * weights(tag_labels[rows], counts.indices) for tag_labels in labels.T])


def _top_words(words: Sequence[str], contributions: np.ndarray) -> Iterator[list[str]]:
    """Yield, for each column of one document's contributions, the words with the largest totals."""
    index_of = {word: index for index, word in enumerate(dict.fromkeys(words))}
    distinct, indices = list(index_of), np.array([index_of[word] for word in words], int)
    for column in contributions.T:
        totals = np.bincount(indices, column)
        top = np.argsort(-totals, kind="stable")[:_WORDS_PER_TAG]
        # A word with under a tenth of the top word's contribution explains nothing.
        yield [distinct[index] for index in top[totals[top] > totals.max(initial=0) / 10].tolist()]
