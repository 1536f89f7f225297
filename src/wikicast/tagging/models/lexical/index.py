"""An inverted index of names, for fuzzy matching in texts.

A name's coverage is the share of its IDF-weighted n-grams that a stretch of text contains. A text is read in
overlapping passages, so that a long one does not contain every n-gram by chance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, kernel, subroutine
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    csr_arrays,
    csr_matrix,
    per_entry,
    readonly_csr_arrays,
    row_indices,
    row_sums,
    scale_rows,
    transposed,
    with_values,
)
from wikicast.tagging.models.lexical.ngrams import extract_ngrams, idf_weighted_ngrams, title_lengths
from wikicast.tagging.vectorizers.terms import TermVocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, text_batches, tokenise

_PASSAGE_WORDS, _PASSAGE_OVERLAP = 256, 8
_WINDOW_SLACK = 2  # a name's window is this many words longer than the name
# Prefix filtering: only this share of a name is indexed, in the n-grams that texts have least often.
_INDEXED_SHARE = 0.7
# The coverage in one passage that makes a name a candidate, and that in one window which makes a mention.
CANDIDATE_COVERAGE, MENTION_COVERAGE = 0.5, 0.75
_CANDIDATES_PER_PASSAGE = 200
_SAMPLE_CHARACTERS = 1 << 21

# The columns of a match's features: the best coverage in the title, in a passage and in a window; the number
# of mentions; and the word at which the first mention and the best window start.
TITLE_COVERAGE, PASSAGE_COVERAGE, WINDOW_COVERAGE, MENTIONS, FIRST_POSITION, BEST_POSITION = range(6)


class AnalyzedTexts(NamedTuple):
    """Texts as sequences of n-grams."""

    tokens: Tokens
    title_lengths: np.ndarray  # in tokens
    indptr: np.ndarray  # token t has the n-grams from indptr[t] to indptr[t + 1]
    columns: np.ndarray  # each n-gram's column in the index, or -1 if no name has it

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """The arrays that the kernels read."""
        return self.tokens.indptr, self.title_lengths, self.indptr, self.columns


@storable("NameIndex")
class NameIndex:
    """Finds names in texts by their character n-grams."""

    vocabulary: TermVocabulary
    ngrams: Matrix = field(metadata={"stored_as": "grams"})  # names by n-grams; each row sums to 1
    weights: np.ndarray  # each name's total IDF
    windows: np.ndarray = field(metadata={"stored_as": "spans"})  # the words that a name may be spread over
    postings: Matrix  # n-grams by names
    hangul_bigrams: bool = False  # models before format 3 have 4-grams of Korean too

    @classmethod
    def of(cls, names: Sequence[str], texts: Sequence[str]) -> "NameIndex":
        """Index the names. A sample of the `texts` tells which n-grams are common."""
        vocabulary, ngrams = idf_weighted_ngrams(names)
        weights = row_sums(ngrams).astype(np.float32)
        ngrams = scale_rows(ngrams, 1 / np.maximum(weights, 1e-9))

        sample = texts[:: sum(map(len, texts)) // _SAMPLE_CHARACTERS + 1]
        sample_columns = vocabulary.columns(extract_ngrams(sample).keys)
        text_frequency = np.bincount(sample_columns[sample_columns >= 0], minlength=len(vocabulary))
        order = np.lexsort((text_frequency[ngrams.indices], row_indices(ngrams)))
        shares = ngrams.data[order]
        rarest_first = csr_matrix(ngrams.indptr, ngrams.indices[order], shares, len(vocabulary))
        cumulative = np.concatenate([[0], np.cumsum(shares, dtype=np.float64)])
        share_before = cumulative[:-1] - per_entry(ngrams, cumulative[ngrams.indptr[:-1]])
        postings = transposed(with_values(rarest_first, shares * (share_before < _INDEXED_SHARE)))

        name_lengths = np.concatenate([np.diff(tokenise(batch).indptr) for batch in text_batches(names)])
        windows = np.minimum(name_lengths + _WINDOW_SLACK, _PASSAGE_WORDS).astype(np.int32)
        return cls(vocabulary, rarest_first, weights, windows, postings, hangul_bigrams=True)

    def analyze(self, texts: Sequence[str]) -> AnalyzedTexts:
        """Prepare texts for the other methods."""
        ngrams = extract_ngrams(texts, self.hangul_bigrams)
        columns = self.vocabulary.columns(ngrams.keys)
        return AnalyzedTexts(ngrams.tokens, title_lengths(texts), ngrams.indptr, columns)

    def candidates(self, texts: AnalyzedTexts) -> Matrix:
        """Mark, in a matrix of texts by names, the names that some passage mostly covers."""
        index = readonly_csr_arrays(self.ngrams), readonly_csr_arrays(self.postings)
        indptr, names = _find_candidates(texts.arrays, *index)
        return csr_matrix(indptr, names, np.ones(len(names)), len(self.windows))

    def match_features(self, texts: AnalyzedTexts, pairs: Matrix) -> np.ndarray:
        """Compute the features of each entry of `pairs`, a matrix of texts by names. Shape (nnz, 6)."""
        features = np.zeros((pairs.nnz, BEST_POSITION + 1), np.float32)
        ngrams, windows = readonly_csr_arrays(self.ngrams), frozen(self.windows)
        _fill_features(texts.arrays, csr_arrays(pairs), ngrams, windows, len(self.vocabulary), features)
        return features

    def matching_words(self, texts: AnalyzedTexts, text: int, name: int, position: int) -> Iterator[str]:
        """Yield the words in the window at `position` that hold much of the name, or mostly consist of it."""
        entries = slice(*self.ngrams.indptr[name : name + 2])
        name_columns, name_shares = self.ngrams.indices[entries], self.ngrams.data[entries]
        start, text_end = texts.tokens.indptr[text] + position, texts.tokens.indptr[text + 1]
        for token in range(start, min(start + self.windows[name], text_end)):
            word_columns = texts.columns[texts.indptr[token] : texts.indptr[token + 1]]
            shared = np.isin(name_columns, word_columns)
            if name_shares[shared].sum() > 0.3 or 2 * shared.sum() >= len(word_columns):
                yield texts.tokens.text(token)


@subroutine
def _passage_starts(start: int, end: int) -> range:
    return range(start, max(end - _PASSAGE_OVERLAP, min(start + 1, end)), _PASSAGE_WORDS - _PASSAGE_OVERLAP)


@kernel
def _find_candidates(
    texts: tuple[np.ndarray, ...], ngrams: CsrArrays, postings: CsrArrays
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `indptr` and `indices` of the matrix of texts by candidate names."""
    text_indptr, _, token_indptr, columns = texts
    name_indptr, name_ngrams, name_shares = ngrams
    posting_indptr, posting_names, posting_shares = postings
    n_names = len(name_indptr) - 1
    ngram_last_passage, name_last_text = np.full(len(posting_indptr), -1), np.full(n_names, -1, np.int32)
    indexed_coverage, priority = np.zeros(n_names, np.float32), np.empty(n_names, np.float32)
    names = np.empty(n_names + 1, np.uint32)
    indptr, indices = np.zeros(len(text_indptr), np.int64), [np.int32(0)][:0]  # an empty list of int32
    for text in range(len(text_indptr) - 1):
        for passage in _passage_starts(text_indptr[text], text_indptr[text + 1]):
            # Add up the coverage of the indexed n-grams, and list the names that have any.
            n_touched, passage_end = 0, min(passage + _PASSAGE_WORDS, text_indptr[text + 1])
            for ngram in columns[token_indptr[passage] : token_indptr[passage_end]]:
                if ngram >= 0 and ngram_last_passage[ngram] != passage:
                    ngram_last_passage[ngram] = passage
                    for i in range(np.uint64(posting_indptr[ngram]), np.uint64(posting_indptr[ngram + 1])):
                        name = np.uint32(posting_names[i])
                        names[n_touched] = name
                        n_touched += indexed_coverage[name] == 0
                        indexed_coverage[name] += posting_shares[i]

            # Compute the full coverage of the names that can still reach the threshold.
            n_kept = 0
            for name in names[:n_touched]:
                if indexed_coverage[name] >= _INDEXED_SHARE + CANDIDATE_COVERAGE - 1:
                    coverage = np.float32(0)
                    for i in range(np.uint64(name_indptr[name]), np.uint64(name_indptr[name + 1])):
                        is_present = ngram_last_passage[np.uint32(name_ngrams[i])] == passage
                        coverage += name_shares[i] * np.float32(is_present)
                    if coverage >= CANDIDATE_COVERAGE:
                        # Of two names with equal coverage, the longer is less likely to match by chance.
                        names[n_kept] = name
                        priority[n_kept] = coverage + 0.005 * (name_indptr[name + 1] - name_indptr[name])
                        n_kept += 1
                indexed_coverage[name] = 0

            # Keep the passage's best names, unless an earlier passage had them.
            cutoff, surplus = np.float32(0), n_kept - _CANDIDATES_PER_PASSAGE
            if surplus > 0:
                cutoff = np.partition(priority[:n_kept], surplus)[surplus]
            for i in range(n_kept):
                if priority[i] >= cutoff and name_last_text[names[i]] != text:
                    name_last_text[names[i]] = text
                    indices.append(np.int32(names[i]))
        indptr[text + 1] = len(indices)
    return indptr, np.array(indices, np.int32)


@kernel
def _fill_features(
    texts: tuple[np.ndarray, ...],
    pairs: CsrArrays,
    ngrams: CsrArrays,
    windows: np.ndarray,
    n_ngrams: int,
    features: np.ndarray,
) -> None:
    text_indptr, title_words, token_indptr, columns = texts
    pair_indptr, pair_names, _ = pairs
    name_indptr, name_ngrams, name_shares = ngrams
    # An n-gram's occurrences in a passage form a linked list. The extra head is for unknown n-grams (-1).
    heads, next_occurrence = np.full(n_ngrams + 1, -1), np.empty(len(columns), np.int64)
    word_of = np.empty(len(columns), np.int64)
    # A difference array: the running sum up to w is the coverage of the window that starts at word w.
    deltas = np.zeros(_PASSAGE_WORDS + 1, np.float32)
    for text in range(len(text_indptr) - 1):
        for passage in _passage_starts(text_indptr[text], text_indptr[text + 1]):
            n_words = min(_PASSAGE_WORDS, text_indptr[text + 1] - passage)
            offset = passage - text_indptr[text]
            for word in range(n_words - 1, -1, -1):
                for i in range(token_indptr[passage + word], token_indptr[passage + word + 1]):
                    next_occurrence[i], word_of[i], heads[columns[i]] = heads[columns[i]], word, i

            for pair in range(pair_indptr[text], pair_indptr[text + 1]):
                name, row = pair_names[pair], features[pair]
                in_passage, in_title, low, high = np.float32(0), np.float32(0), n_words, 0
                for entry in range(name_indptr[name], name_indptr[name + 1]):
                    i, share, end = heads[name_ngrams[entry]], name_shares[entry], 0
                    if i >= 0:
                        in_passage += share
                        in_title += share * np.float32(offset + word_of[i] < title_words[text])
                    while i >= 0:
                        # The windows that start from `start` up to `end` contain this occurrence.
                        start, end = max(word_of[i] + 1 - windows[name], end), word_of[i] + 1
                        deltas[start] += share
                        deltas[end] -= share
                        low, high, i = min(low, start), max(high, end), next_occurrence[i]
                row[TITLE_COVERAGE] = max(row[TITLE_COVERAGE], in_title)
                row[PASSAGE_COVERAGE] = max(row[PASSAGE_COVERAGE], in_passage)

                coverage, in_mention = np.float32(0), False
                for word in range(low, high + 1):
                    coverage += deltas[word]
                    deltas[word] = 0
                    if coverage > row[WINDOW_COVERAGE] + 1e-4:
                        row[WINDOW_COVERAGE], row[BEST_POSITION] = coverage, offset + word
                    is_new_text = offset == 0 or word >= _PASSAGE_OVERLAP
                    if coverage >= MENTION_COVERAGE and not in_mention and is_new_text:
                        row[FIRST_POSITION] = row[FIRST_POSITION] if row[MENTIONS] else offset + word
                        row[MENTIONS] += 1
                    in_mention = coverage >= MENTION_COVERAGE

            for ngram in columns[token_indptr[passage] : token_indptr[passage + n_words]]:
                heads[ngram] = -1
