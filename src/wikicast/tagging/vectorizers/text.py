"""Count the words, word bigrams and character n-grams of texts."""

from collections.abc import Iterator, Sequence
from dataclasses import field

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.runtime.kernels import inplace_kernel, subroutine
from wikicast.tagging.matrices import Matrix, stack_rows, to_indptr
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, text_batches, tokenise

_BOOST_HALF_LIFE = 12  # in words
# A term's key is its FNV-1a hash. Keys are saved in models, so these constants never change.
_WORD_SEED, _NGRAM_SEED = np.uint64(0xCBF29CE484222325), np.uint64(0x84222325CBF29CE4)
_FNV_PRIME = 0x100000001B3


@storable("Cutter")
class Analyzer:
    """Extracts terms from tokens: every word, and optionally word bigrams and character n-grams."""

    bigrams: bool = False
    # The lengths of the character n-grams, which count a space on either side of the word.
    min_n: int = field(default=0, metadata={"stored_as": "shortest"})
    max_n: int = field(default=0, metadata={"stored_as": "longest"})
    # Only this many words at the start of a text are split into n-grams.
    ngram_words: int = field(default=0, metadata={"stored_as": "gram_words"})
    # A text's first word counts 1 + opening_boost times, and later words ever closer to once.
    opening_boost: float = field(default=0, metadata={"stored_as": "lead"})

    def analyze(self, tokens: Tokens) -> tuple[Terms, np.ndarray]:
        """Return the terms, and the index of the token in which each term ends.

        Each token gives its word, then its bigram with the token before, and then its n-grams.
        """
        position = np.arange(tokens.n_tokens) - np.repeat(tokens.indptr[:-1], np.diff(tokens.indptr))
        has_bigram, has_ngrams = self.bigrams & (position > 0), position < self.ngram_words
        terms_per_token = 1 + has_bigram.astype(np.int64)
        if self.ngram_words:
            padded_length = tokens.ends - tokens.starts + 2
            for n in range(self.min_n, self.max_n + 1):
                terms_per_token += has_ngrams * np.maximum(padded_length - n + 1, 0)

        token_indptr = to_indptr(terms_per_token)
        keys = np.empty(token_indptr[-1], np.uint64)
        words = tokens.code_points, tokens.starts, tokens.ends
        _hash_terms(*words, has_bigram, has_ngrams, self.min_n, self.max_n, keys)
        weights = (1 + self.opening_boost * 0.5 ** (position / _BOOST_HALF_LIFE)).astype(np.float32)
        last_tokens = np.repeat(np.arange(tokens.n_tokens, dtype=np.int32), terms_per_token)
        return Terms(token_indptr[tokens.indptr], keys, weights[last_tokens]), last_tokens

    def first_tokens(self, tokens: Tokens, last_tokens: np.ndarray) -> np.ndarray:
        """Return the token in which each term begins, which for a bigram is the one before its last."""
        is_second_term = np.arange(len(last_tokens)) - np.searchsorted(last_tokens, last_tokens) == 1
        opens_text = np.isin(last_tokens, tokens.indptr)
        return last_tokens - (self.bigrams & is_second_term & ~opens_text)

    def batches(self, texts: Sequence[str]) -> Iterator[Terms]:
        """Yield the terms of the texts, a batch at a time."""
        return (self.analyze(tokenise(batch))[0] for batch in text_batches(texts))


@storable("TextView")
class TextVectorizer:
    """Counts an analyzer's terms, like scikit-learn's `CountVectorizer`."""

    analyzer: Analyzer = field(metadata={"stored_as": "cutter"})
    vocabulary: TermVocabulary

    def transform(self, documents: Documents, word_counts: Matrix | None = None) -> Matrix:
        """Return the counts, as documents by terms."""
        counts = [self.vocabulary.count(terms) for terms in self.analyzer.batches(documents.texts)]
        return stack_rows(counts)


def fit_text_vectorizer(
    documents: Documents, analyzer: Analyzer, max_terms: int, min_count: int = 1
) -> TextVectorizer:
    """Learn a vocabulary of the commonest terms."""
    return TextVectorizer(
        analyzer, fit_term_vocabulary(analyzer.batches(documents.texts), max_terms, min_count)
    )


@subroutine
def _fnv_step(key: np.uint64, value: np.uint64) -> np.uint64:
    return (key ^ np.uint64(value)) * np.uint64(_FNV_PRIME)


@inplace_kernel
def _hash_terms(
    code_points: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    has_bigram: np.ndarray,
    has_ngrams: np.ndarray,
    min_n: int,
    max_n: int,
    keys: np.ndarray,
) -> None:
    n_terms, previous_word, space = 0, _WORD_SEED, np.uint64(32)
    for token in range(len(starts)):
        start, end = starts[token], ends[token]
        word = _WORD_SEED
        for i in range(start, end):
            word = _fnv_step(word, np.uint64(code_points[i]))
        keys[n_terms] = word
        n_terms += 1
        if has_bigram[token]:
            keys[n_terms] = _fnv_step(_fnv_step(previous_word, space), word)
            n_terms += 1
        previous_word = word
        if has_ngrams[token]:
            for first in range(start - 1, end + 1):
                ngram = _NGRAM_SEED
                for i in range(first, min(first + max_n, end + 1)):
                    ngram = _fnv_step(ngram, np.uint64(code_points[i]) if start <= i < end else space)
                    if i - first + 1 >= min_n:
                        keys[n_terms] = ngram
                        n_terms += 1
