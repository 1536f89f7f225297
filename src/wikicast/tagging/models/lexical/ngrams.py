"""Character 4-grams of names and texts, which still match when a word is inflected or part of a compound."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import Matrix, column_counts, to_indptr, with_values
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, text_batches, tokenise

_N = 4
# Related languages spell one sound with these: Kommunikation, communication. Keys are saved, so this stays.
_EQUIVALENT_LETTERS = {"k": "c", "z": "c", "y": "i"}
_MAX_TITLE_WORDS = 40
_MAX_NGRAMS = 1 << 26


class Ngrams(NamedTuple):
    """The hashed n-grams of a batch of texts."""

    tokens: Tokens
    indptr: np.ndarray  # token t has the keys from indptr[t] to indptr[t + 1]
    keys: np.ndarray


def extract_ngrams(texts: Sequence[str]) -> Ngrams:
    """Tokenise the texts, fold accents and equivalent letters, and hash each token's n-grams."""
    tokens = tokenise(texts)
    counts = np.bincount(tokens.code_points)
    folding = np.zeros(len(counts), np.int64)
    folding[counts > 0] = [_fold_letter(code) for code in np.flatnonzero(counts).tolist()]
    keys, lengths = np.empty(len(tokens.code_points), np.uint64), np.empty(tokens.n_tokens, np.int64)
    _hash_ngrams(folding[tokens.code_points], tokens.starts, tokens.ends, keys, lengths)
    return Ngrams(tokens, to_indptr(lengths), keys[: lengths.sum()])


def idf_weighted_ngrams(names: Sequence[str]) -> tuple[TermVocabulary, Matrix]:
    """Return the names' n-gram vocabulary, and a matrix of names by n-grams that holds their IDFs."""

    def batches() -> Iterator[Terms]:
        for ngrams in map(extract_ngrams, text_batches(names)):
            weights = np.ones(len(ngrams.keys), np.float32)
            yield Terms(ngrams.indptr[ngrams.tokens.indptr], ngrams.keys, weights)

    vocabulary = fit_term_vocabulary(batches(), _MAX_NGRAMS)
    counts = sparse.vstack([vocabulary.count(terms) for terms in batches()], format="csr")
    idf = np.log1p(len(names) / np.maximum(column_counts(counts), 1))
    return vocabulary, with_values(counts, idf[counts.indices])


def title_lengths(texts: Sequence[str]) -> np.ndarray:
    """Count the tokens in each text's first line, up to the length of a long title."""
    titles = tokenise([text[: 20 * _MAX_TITLE_WORDS].lstrip().partition("\n")[0] for text in texts])
    return np.minimum(np.diff(titles.indptr), _MAX_TITLE_WORDS)


@cache
def _fold_letter(code_point: int) -> int:
    """Remove a letter's accents. A digit is marked by a negative code, since numbers must match whole."""
    character = chr(code_point)
    if character.isdigit():
        return -code_point
    base, *marks = list(unicodedata.normalize("NFD", character))
    letter = base if all(map(unicodedata.combining, marks)) else character
    return ord(_EQUIVALENT_LETTERS.get(letter, letter))


@kernel
def _hash_ngrams(
    letters: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray, lengths: np.ndarray
) -> None:
    """Hash by FNV-1a, with a 0 at each end of a word. A number is one n-gram, however long.

    In a word of over four letters, a doubled letter counts once.
    """
    n_keys, word = 0, np.zeros(len(letters) + 2, np.int64)
    for token in range(len(starts)):
        size, is_number = 1, True
        for letter in letters[starts[token] : ends[token]]:
            is_number &= letter < 0
            if letter != word[size - 1] or letter < 0 or ends[token] - starts[token] <= _N:
                word[size] = letter
                size += 1
        word[size] = 0
        n = size + 1 if is_number else min(_N, size + 1)
        lengths[token] = size + 2 - n
        for first in range(lengths[token]):
            key = np.uint64(0xCBF29CE484222325)
            for letter in word[first : first + n]:
                key = (key ^ np.uint64(letter)) * np.uint64(0x100000001B3)
            keys[n_keys] = key
            n_keys += 1
