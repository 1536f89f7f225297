"""Words, and pairs of words that share a document, pruned by IDF and by count."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import (
    Matrix,
    chunks,
    column_counts,
    largest_per_row,
    lengths_of,
    looked_up,
    per_entry,
    row_numbers,
    to_indptr,
    with_values,
)
from wikicast.tagging.vectorizers.terms import Terms, Vocabulary, fit_vocabulary

# 22 words make 231 pairs; the published entry had 227 in a document.
_WORDS = 22
_LEAST_IDF = 1.0
_MIN_COUNT = 3
_SIZE = 400_000


@storable("PairView")
class PairView:
    idf: np.ndarray  # 0 for a word too common or too rare to be paired
    vocabulary: Vocabulary

    def transform(self, documents: Documents, words: Matrix) -> Matrix:
        pairs = sparse.vstack(
            [self.vocabulary.count(terms) for terms in _pairs(words, self.idf)], format="csr"
        )
        return sparse.hstack([words, pairs], format="csr")


def _pairs(words: Matrix, idf: np.ndarray) -> Iterator[Terms]:
    """Pairs of each document's weightiest words. A pair counts as often as the rarer of the two."""
    for rows in chunks(words.shape[0], _WORDS**2):
        part = words[rows]
        best = largest_per_row(with_values(part, part.data * idf[part.indices]), _WORDS).sorted_indices()
        counts = looked_up(part, best.indices, row_numbers(best))
        later = per_entry(best, best.indptr[1:]) - np.arange(best.nnz) - 1
        first = np.repeat(np.arange(best.nnz), later)
        second = first + 1 + np.arange(len(first)) - to_indptr(later)[first]
        keys = best.indices[first].astype(np.uint64) << np.uint64(32) | best.indices[second].astype(np.uint64)
        sizes = lengths_of(best)
        yield Terms(to_indptr(sizes * (sizes - 1) // 2), keys, np.minimum(counts[first], counts[second]))


def fit_pair_view(words: Matrix) -> PairView:
    frequency = column_counts(words)
    idf = np.log(words.shape[0] / np.maximum(frequency, 1))
    idf = np.where((idf >= _LEAST_IDF) & (frequency >= _MIN_COUNT), idf, 0).astype(np.float32)
    return PairView(idf, fit_vocabulary(_pairs(words, idf), _SIZE, _MIN_COUNT))
