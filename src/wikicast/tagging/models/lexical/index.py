"""An inverted index of names, for fuzzy matching in texts.

A name's coverage is the share of its IDF-weighted n-grams that a stretch of text contains. A text is read in
overlapping passages, so that a long one does not contain every n-gram by chance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    csr_matrix,
    per_entry,
    readonly_csr_arrays,
    row_indices,
    row_sums,
    scale_rows,
    to_indptr,
    transposed,
    with_values,
)
from wikicast.tagging.models.lexical.ngrams import extract_ngrams, idf_weighted_ngrams, title_lengths
from wikicast.tagging.vectorizers.terms import TermVocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, text_batches, tokenise

_PASSAGE_WORDS, _PASSAGE_OVERLAP = 256, 8
_WINDOW_SLACK = 2  # a name's window is this many words longer than the name
# Prefix filtering: only this share of a name is indexed, in the n-grams that texts have least often.
# A name is looked at closely if a passage has the second share of it in those, as it does if it covers 80%.
_INDEXED_SHARE, _MIN_INDEXED_COVERAGE = 0.4, 0.2
# The coverage in one passage that makes a name a candidate, and that in one window which makes a mention.
CANDIDATE_COVERAGE, MENTION_COVERAGE = 0.5, 0.75
_CANDIDATES_PER_PASSAGE = 400
_SAMPLE_CHARACTERS = 1 << 21

# The columns of a match's features: the best coverage in the title, in a passage and in a window; the number
# of mentions; and the word at which the first mention and the best window start.
TITLE_COVERAGE, PASSAGE_COVERAGE, WINDOW_COVERAGE, MENTIONS, FIRST_POSITION, BEST_POSITION = range(6)
_WORD, _NEXT = range(2)  # the fields of a link in a list of occurrences


class AnalyzedTexts(NamedTuple):
    """Texts as sequences of n-grams."""

    tokens: Tokens
    title_lengths: np.ndarray  # in tokens
    indptr: np.ndarray  # token t has the n-grams from indptr[t] to indptr[t + 1]
    columns: np.ndarray  # each n-gram's column in the index, or -1 if no name has it

    def passages(self, text: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the word at which each passage of a text starts, and the part of `indptr` for its words."""
        indptr = self.indptr[self.tokens.indptr[text] : self.tokens.indptr[text + 1] + 1]
        n_words, step = len(indptr) - 1, _PASSAGE_WORDS - _PASSAGE_OVERLAP
        for start in range(0, max(n_words - _PASSAGE_OVERLAP, min(n_words, 1)), step):
            yield start, indptr[start : start + _PASSAGE_WORDS + 1]


@storable("NameIndex")
class NameIndex:
    """Finds names in texts by their character n-grams."""

    vocabulary: TermVocabulary
    ngrams: Matrix = field(metadata={"stored_as": "grams"})  # names by n-grams; each row sums to 1
    weights: np.ndarray  # each name's total IDF
    windows: np.ndarray = field(metadata={"stored_as": "spans"})  # the words that a name may be spread over
    postings: Matrix  # n-grams by names
    hangul_bigrams: bool = False  # models before format 3 have 4-grams of Korean too
    max_candidates: int = 200  # of a passage; models before format 4 keep this many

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
        return cls(
            vocabulary,
            rarest_first,
            weights,
            windows,
            postings,
            hangul_bigrams=True,
            max_candidates=_CANDIDATES_PER_PASSAGE,
        )

    def analyze(self, texts: Sequence[str]) -> AnalyzedTexts:
        """Prepare texts for the other methods."""
        ngrams = extract_ngrams(texts, self.hangul_bigrams)
        columns = self.vocabulary.columns(ngrams.keys)
        return AnalyzedTexts(ngrams.tokens, title_lengths(texts), ngrams.indptr, columns)

    def candidates(self, texts: AnalyzedTexts) -> Matrix:
        """Mark, in a matrix of texts by names, the names that some passage mostly covers."""
        ngrams, postings, n_names = *self._arrays, len(self.windows)
        is_present, coverage = np.zeros(len(self.vocabulary) + 1, bool), np.zeros(n_names, np.float32)
        names, priorities = np.empty(n_names + 1, np.uint32), np.empty(n_names, np.float32)

        def best_names(word_indptr: np.ndarray) -> list[int]:
            columns = texts.columns[word_indptr[0] : word_indptr[-1]]
            n_found = _find_candidates(columns, ngrams, postings, (is_present, coverage), names, priorities)
            found, priority, surplus = (
                names[:n_found],
                priorities[:n_found],
                n_found - self.max_candidates,
            )
            if surplus > 0:
                found = found[priority >= np.partition(priority, surplus)[surplus]]
            return found.tolist()

        by_text = [
            list(dict.fromkeys(chain.from_iterable(best_names(words) for _, words in texts.passages(text))))
            for text in range(len(texts.title_lengths))
        ]
        indices = np.fromiter(chain.from_iterable(by_text), np.int32)
        return csr_matrix(to_indptr(list(map(len, by_text))), indices, np.ones(len(indices)), n_names)

    def match_features(self, texts: AnalyzedTexts, pairs: Matrix) -> np.ndarray:
        """Compute the features of each entry of `pairs`, a matrix of texts by names. Shape (nnz, 6)."""
        features = np.zeros((pairs.nnz, BEST_POSITION + 1), np.float32)
        index, names = (*self._arrays[0], frozen(self.windows)), pairs.indices.astype(np.int32, copy=False)
        # The extra list is for unknown n-grams, whose column is -1.
        heads, links = (
            np.zeros(len(self.vocabulary) + 1, np.int32),
            np.empty((len(texts.columns) + 1, 2), np.int32),
        )
        scratch = heads, links, np.zeros(_PASSAGE_WORDS + 1, np.float32)
        for text, title_length in enumerate(texts.title_lengths.tolist()):
            entries = slice(pairs.indptr[text], pairs.indptr[text + 1])
            for start, word_indptr in texts.passages(text):
                passage = texts.columns, word_indptr, start, title_length
                _update_features(passage, names[entries], index, scratch, features[entries])
        return features

    @cached_property
    def _arrays(self) -> tuple[CsrArrays, CsrArrays]:
        return readonly_csr_arrays(self.ngrams), readonly_csr_arrays(self.postings)

    def matching_words(self, texts: AnalyzedTexts, text: int, name: int, position: int) -> Iterator[str]:
        """Yield the words in the window at `position` that hold much of the name, or mostly consist of it."""
        entries = slice(*self.ngrams.indptr[name : name + 2])
        name_columns, name_shares = self.ngrams.indices[entries], self.ngrams.data[entries]
        start, text_end = texts.tokens.indptr[text] + position, texts.tokens.indptr[text + 1]
        for token in range(start, min(start + self.windows[name], text_end)):
            word_columns = texts.columns[texts.indptr[token] : texts.indptr[token + 1]]
            shared = (name_columns[:, None] == word_columns).any(axis=1)
            if name_shares[shared].sum() > 0.3 or 2 * shared.sum() >= len(word_columns):
                yield texts.tokens.text(token)


@inplace_kernel
def _find_candidates(
    columns: np.ndarray,
    ngrams: CsrArrays,
    postings: CsrArrays,
    scratch: tuple[np.ndarray, np.ndarray],
    names: np.ndarray,
    priorities: np.ndarray,
) -> int:
    """List the names that a passage's n-grams mostly cover, and return their number.

    The arrays in `scratch` are all zero before and after.
    """
    name_indptr, name_ngrams, name_shares = ngrams
    posting_indptr, posting_names, posting_shares = postings
    is_present, indexed_coverage = scratch

    # Add up the coverage of the indexed n-grams, and list the names that have any.
    n_touched = 0
    for ngram in columns:
        if ngram >= 0 and not is_present[ngram]:
            is_present[ngram] = True
            for i in range(np.uint64(posting_indptr[ngram]), np.uint64(posting_indptr[ngram + 1])):
                name = np.uint32(posting_names[i])
                names[n_touched] = name
                n_touched += indexed_coverage[name] == 0
                indexed_coverage[name] += posting_shares[i]

    # Compute the full coverage of the names that are likely to reach the threshold.
    n_found = 0
    for position in range(n_touched):
        name = names[position]
        if indexed_coverage[name] >= _MIN_INDEXED_COVERAGE:
            coverage, start, end = np.float32(0), name_indptr[name], name_indptr[name + 1]
            for i in range(np.uint64(start), np.uint64(end)):
                coverage += name_shares[i] * np.float32(is_present[np.uint32(name_ngrams[i])])
            # Of two names with equal coverage, the longer is less likely to match by chance.
            names[n_found], priorities[n_found] = name, coverage + 0.005 * (end - start)
            n_found += int(coverage >= CANDIDATE_COVERAGE)
        indexed_coverage[name] = 0
    for ngram in columns:
        is_present[ngram] = False
    return n_found


@inplace_kernel
def _update_features(
    passage: tuple[np.ndarray, np.ndarray, int, int],
    names: np.ndarray,
    index: tuple[np.ndarray, ...],
    scratch: tuple[np.ndarray, ...],
    features: np.ndarray,
) -> None:
    """Bring each name's row of `features` up to date with one more passage of the text."""
    columns, word_indptr, first_word, title_length = passage
    name_indptr, name_ngrams, name_shares, windows = index
    # An n-gram's occurrences form a linked list from `heads`, in which 0 is the end. `deltas` is a difference
    # array: the running sum up to w is the coverage of the window that starts at word w.
    heads, links, deltas = scratch
    n_words = len(word_indptr) - 1
    for word in range(n_words - 1, -1, -1):
        for i in range(word_indptr[word], word_indptr[word + 1]):
            links[i + 1, _WORD], links[i + 1, _NEXT], heads[columns[i]] = word, heads[columns[i]], i + 1

    for row in range(len(names)):
        name, in_passage, in_title, low, high = names[row], np.float32(0), np.float32(0), n_words, 0
        for entry in range(name_indptr[name], name_indptr[name + 1]):
            link, share, end = heads[name_ngrams[entry]], name_shares[entry], 0
            in_passage += share * np.float32(link > 0)
            in_title += share * np.float32((link > 0) & (first_word + links[link, _WORD] < title_length))
            while link > 0:
                # The windows that start from `start` up to `end` contain this occurrence.
                start, end = max(links[link, _WORD] + 1 - windows[name], end), links[link, _WORD] + 1
                deltas[start] += share
                deltas[end] -= share
                low, high, link = min(low, start), max(high, end), links[link, _NEXT]
        features[row, TITLE_COVERAGE] = max(features[row, TITLE_COVERAGE], in_title)
        features[row, PASSAGE_COVERAGE] = max(features[row, PASSAGE_COVERAGE], in_passage)

        coverage, in_mention = np.float32(0), False
        for word in range(low, high + 1):
            coverage += deltas[word]
            deltas[word] = 0
            if coverage > features[row, WINDOW_COVERAGE] + 1e-4:
                features[row, WINDOW_COVERAGE], features[row, BEST_POSITION] = coverage, first_word + word
            is_mention, is_new_text = (
                coverage >= MENTION_COVERAGE,
                (first_word == 0) | (word >= _PASSAGE_OVERLAP),
            )
            if is_mention & is_new_text & ~in_mention:
                if features[row, MENTIONS] == 0:
                    features[row, FIRST_POSITION] = first_word + word
                features[row, MENTIONS] += 1
            in_mention = is_mention

    for i in range(word_indptr[0], word_indptr[n_words]):
        heads[columns[i]] = 0
