"""Character 4-grams of names and texts, which still match when a word is inflected or part of a compound.

Korean is matched by pairs of syllables instead, as in Lucene's CJK analyzer: its words are short, and both
compounds and particles are written without a space.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wikicast.runtime.kernels import inplace_kernel
from wikicast.tagging.matrices import Matrix, column_counts, to_indptr, with_values
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary
from wikicast.tagging.vectorizers.tokens import CodePointTable, Tokens, text_batches, tokenise

_N = 4
# Related languages spell one sound with these: Kommunikation, communication. Keys are saved, so this stays.
_EQUIVALENT_LETTERS = {"k": "c", "z": "c", "y": "i"}
_MAX_TITLE_WORDS = 40
_MAX_NGRAMS = 1 << 26
_FIRST_HANGUL, _LAST_HANGUL = 0xAC00, 0xD7A3


class Ngrams(NamedTuple):
    """The hashed n-grams of a batch of texts."""

    tokens: Tokens
    indptr: np.ndarray  # token t has the keys from indptr[t] to indptr[t + 1]
    keys: np.ndarray


def extract_ngrams(texts: Sequence[str], hangul_bigrams: bool = True) -> Ngrams:
    """Tokenise the texts, fold accents and equivalent letters, and hash each token's n-grams.

    Without `hangul_bigrams`, Korean is treated as any other script is.
    """
    tokens = tokenise(texts)
    is_hangul = (tokens.code_points >= _FIRST_HANGUL) & (tokens.code_points <= _LAST_HANGUL) & hangul_bigrams
    keys, lengths = np.empty(len(tokens.code_points), np.uint64), np.zeros(tokens.n_tokens, np.int64)
    letters, padded = _FOLDED_LETTERS[tokens.code_points], np.zeros(len(keys) + 2, np.int32)
    _hash_ngrams(letters, is_hangul, tokens.starts, tokens.ends, padded, keys, lengths)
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


def _fold_letter(code_point: int) -> int:
    """Remove a letter's accents. A digit is marked by a negative code, since numbers must match whole."""
    character = chr(code_point)
    if character.isdigit():
        return -code_point
    base, *marks = list(unicodedata.normalize("NFD", character))
    letter = base if all(map(unicodedata.combining, marks)) else character
    return ord(_EQUIVALENT_LETTERS.get(letter, letter)) or ord(" ")


_FOLDED_LETTERS = CodePointTable(_fold_letter, np.int32)


@inplace_kernel
def _hash_ngrams(
    letters: np.ndarray,
    is_hangul: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    padded: np.ndarray,
    keys: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Hash each word's n-grams by FNV-1a. `padded` is scratch space that starts with 0.

    Where Hangul meets another script, as in "DNA의", a new word begins.
    """
    n_keys = 0
    for token in range(len(starts)):
        start = starts[token]
        for end in range(start + 1, ends[token] + 1):
            if end < ends[token] and is_hangul[end] == is_hangul[start]:
                continue
            # Copy the word between two zeros. In one of over four letters, a doubled letter counts once.
            size, is_number, by_syllables = 1, True, is_hangul[start] & (end - start > 1)
            keeps_doubles = by_syllables | (end - start <= _N)
            for i in range(start, end):
                is_number &= letters[i] < 0
                padded[size] = letters[i]
                size += keeps_doubles | (letters[i] != padded[size - 1]) | (letters[i] < 0)
            padded[size] = 0

            # Pairs of syllables leave the zeros out. A number is one n-gram, however long.
            margin = np.int64(by_syllables)
            n = 2 if by_syllables else size + 1 if is_number or size < _N else _N
            for first in range(margin, size + 2 - margin - n):
                key = np.uint64(0xCBF29CE484222325)
                for i in range(first, first + n):
                    key = (key ^ np.uint64(np.int64(padded[i]))) * np.uint64(0x100000001B3)
                keys[n_keys] = key
                n_keys += 1
                lengths[token] += 1
            start = end
