"""Texts in any script as tokens: words, symbols, and single characters where a script has no spaces."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wikicast.io.unicode import normalize
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import to_indptr

MAX_CHARACTERS = 200_000
_BATCH_CHARACTERS = 1 << 20
_GAP, _LETTER, _ALONE, _MARK = range(4)
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
# Soft hyphens and direction marks are invisible, and must not make two spellings of a word.
_INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"


class Tokens(NamedTuple):
    """Token t is codes[begins[t]:ends[t]]. Document d has the tokens from starts[d] to starts[d + 1]."""

    codes: np.ndarray
    begins: np.ndarray
    ends: np.ndarray
    starts: np.ndarray

    def spelling(self, token: int) -> str:
        return self.codes[self.begins[token] : self.ends[token]].tobytes().decode("utf-32-le", "replace")


@cache
def _kind(code: int) -> int:
    character = chr(code)
    category = unicodedata.category(character)
    if category[0] == "M" or character in "\u200c\u200d":
        return _MARK
    if category[0] in "LN":
        return _ALONE if unicodedata.name(character, "").startswith(_UNSPACED) else _LETTER
    return _ALONE if category[0] == "S" or character in "?!" else _GAP


def _folded(text: str) -> str:
    text = normalize("NFKC", text[:MAX_CHARACTERS]).casefold()
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return text


def batches_of(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """At least one, and each of about a million characters."""
    ends = np.cumsum([len(text) for text in texts]) // _BATCH_CHARACTERS
    bounds = [0, *(np.flatnonzero(np.diff(ends)) + 1), len(texts)]
    return (texts[first:end] for first, end in pairwise(bounds))


def tokenise(texts: Sequence[str]) -> Tokens:
    folded = [_folded(text) for text in texts]
    codes = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32).copy()
    present = np.bincount(codes)
    kinds = np.zeros(len(present), np.uint8)
    kinds[present > 0] = [_kind(code) for code in np.flatnonzero(present).tolist()]
    begins, ends = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    starts = np.zeros(len(texts) + 1, np.int64)
    _split(kinds[codes], to_indptr([len(text) for text in folded]), begins, ends, starts)
    return Tokens(codes, begins[: starts[-1]], ends[: starts[-1]], starts)


@kernel
def _split(
    kinds: np.ndarray, texts: np.ndarray, begins: np.ndarray, ends: np.ndarray, starts: np.ndarray
) -> None:
    count = 0
    for document in range(len(texts) - 1):
        within = _GAP
        for at in range(texts[document], texts[document + 1]):
            kind = kinds[at]
            if (kind == _MARK and within != _GAP) or (kind == _LETTER and within == _LETTER):
                ends[count - 1] = at + 1
            elif kind in (_LETTER, _ALONE):
                begins[count], ends[count], within = at, at + 1, kind
                count += 1
            else:
                within = _GAP
        starts[document + 1] = count
