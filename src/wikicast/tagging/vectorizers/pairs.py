"""Count pairs of words that occur anywhere in one document, pruned as in Puurula and Read (2014)."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    largest_per_row,
    lookup,
    per_entry,
    row_chunks,
    row_indices,
    row_lengths,
    to_indptr,
    with_values,
)
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary

# 22 words make 231 pairs; the published entry had 227 in a document.
_WORDS_PER_DOCUMENT = 22
_MIN_IDF = 1.0
_MIN_DOCUMENTS = 3
_MAX_PAIRS = 400_000


@storable("PairView")
class WordPairVectorizer:
    """Appends the counts of word pairs to the counts of words."""

    idf: np.ndarray  # 0 for a word too common or too rare to be paired
    vocabulary: TermVocabulary

    def transform(self, documents: Documents, word_counts: Matrix) -> Matrix:
        """Return the counts, as documents by words and then pairs."""
        pair_counts = [self.vocabulary.count(terms) for terms in _pairs(word_counts, self.idf)]
        return sparse.hstack([word_counts, sparse.vstack(pair_counts, format="csr")], format="csr")


def fit_word_pair_vectorizer(word_counts: Matrix) -> WordPairVectorizer:
    """Choose the words that may be paired, and learn a vocabulary of the commonest pairs."""
    frequency = column_counts(word_counts)
    idf = np.log(word_counts.shape[0] / np.maximum(frequency, 1))
    idf = np.where((idf >= _MIN_IDF) & (frequency >= _MIN_DOCUMENTS), idf, 0).astype(np.float32)
    return WordPairVectorizer(idf, fit_term_vocabulary(_pairs(word_counts, idf), _MAX_PAIRS, _MIN_DOCUMENTS))


def _pairs(word_counts: Matrix, idf: np.ndarray) -> Iterator[Terms]:
    """Pair up each document's top words by TF-IDF. A pair's count is the smaller of its words' counts."""
    for rows in row_chunks(word_counts.shape[0], _WORDS_PER_DOCUMENT**2):
        chunk = word_counts[rows]
        tfidf = with_values(chunk, chunk.data * idf[chunk.indices])
        top = largest_per_row(tfidf, _WORDS_PER_DOCUMENT).sorted_indices()
        counts = lookup(chunk, top.indices, row_indices(top))

        # Each entry of `top` is paired with every later entry of its row.
        n_later = per_entry(top, top.indptr[1:]) - np.arange(top.nnz) - 1
        first = np.repeat(np.arange(top.nnz), n_later)
        second = first + 1 + np.arange(len(first)) - to_indptr(n_later)[first]
        words, n_words = top.indices.astype(np.uint64), row_lengths(top)
        yield Terms(
            indptr=to_indptr(n_words * (n_words - 1) // 2),
            keys=words[first] << np.uint64(32) | words[second],
            weights=np.minimum(counts[first], counts[second]),
        )
