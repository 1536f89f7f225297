"""Names and texts as runs of four letters, which outlast inflection and the joining of words."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import Matrix, column_counts, to_indptr, with_values
from wikicast.tagging.vectorizers.terms import Terms, Vocabulary, fit_vocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, batches_of, tokenise

_LENGTH = 4
# Related languages spell one sound with these: Kommunikation, communication. Keys are saved, so this stays.
_ALIKE = {"k": "c", "z": "c", "y": "i"}
_TITLE_WORDS = 40
_MOST_GRAMS = 1 << 26


class Grams(NamedTuple):
    """Token t has the keys from starts[t] to starts[t + 1]."""

    tokens: Tokens
    starts: np.ndarray
    keys: np.ndarray


@cache
def _plain(code: int) -> int:
    """A letter without its accent. A digit is negative, since numbers that look alike are not related."""
    character = chr(code)
    if character.isdigit():
        return -code
    base, *marks = list(unicodedata.normalize("NFD", character))
    letter = base if all(map(unicodedata.combining, marks)) else character
    return ord(_ALIKE.get(letter, letter))


def grams_of(texts: Sequence[str]) -> Grams:
    tokens = tokenise(texts)
    present = np.bincount(tokens.codes)
    plain = np.zeros(len(present), np.int64)
    plain[present > 0] = [_plain(code) for code in np.flatnonzero(present).tolist()]
    keys, lengths = np.empty(len(tokens.codes), np.uint64), np.empty(len(tokens.begins), np.int64)
    _cut(plain[tokens.codes], tokens.begins, tokens.ends, keys, lengths)
    return Grams(tokens, to_indptr(lengths), keys[: lengths.sum()])


def weighed_grams(names: Sequence[str]) -> tuple[Vocabulary, Matrix]:
    """Names by grams, which weigh more the fewer names have them."""

    def terms() -> Iterator[Terms]:
        for cut in map(grams_of, batches_of(names)):
            yield Terms(cut.starts[cut.tokens.starts], cut.keys, np.ones(len(cut.keys), np.float32))

    vocabulary = fit_vocabulary(terms(), _MOST_GRAMS)
    grams = sparse.vstack(list(map(vocabulary.count, terms())), format="csr")
    rarity = np.log1p(len(names) / np.maximum(column_counts(grams), 1))
    return vocabulary, with_values(grams, rarity[grams.indices])


def title_lengths(texts: Sequence[str]) -> np.ndarray:
    """The tokens in each text's first line, or as many as a long title has."""
    titles = tokenise([text[: 20 * _TITLE_WORDS].lstrip().partition("\n")[0] for text in texts])
    return np.minimum(np.diff(titles.starts), _TITLE_WORDS)


@kernel
def _cut(
    letters: np.ndarray, begins: np.ndarray, ends: np.ndarray, keys: np.ndarray, lengths: np.ndarray
) -> None:
    """A word has a gap at either end. In a long one a doubled letter counts once. A number is one gram."""
    count, word = 0, np.zeros(len(letters) + 2, np.int64)
    for token in range(len(begins)):
        size, is_number = 1, True
        for letter in letters[begins[token] : ends[token]]:
            is_number &= letter < 0
            if letter != word[size - 1] or letter < 0 or ends[token] - begins[token] <= _LENGTH:
                word[size] = letter
                size += 1
        word[size] = 0
        span = size + 1 if is_number else min(_LENGTH, size + 1)
        lengths[token] = size + 2 - span
        for first in range(lengths[token]):
            key = np.uint64(0xCBF29CE484222325)
            for letter in word[first : first + span]:
                key = (key ^ np.uint64(letter)) * np.uint64(0x100000001B3)
            keys[count] = key
            count += 1
