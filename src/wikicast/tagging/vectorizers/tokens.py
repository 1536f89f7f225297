"""A tokenizer for any script. A token is a word, a symbol, or one character of a script without spaces."""

import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wikicast.io.unicode import normalize
from wikicast.runtime.kernels import inplace_kernel
from wikicast.tagging.matrices import to_indptr

MAX_CHARACTERS = 200_000  # the rest of a longer text is not read
_BATCH_CHARACTERS = 1 << 20
# Classes of characters. A standalone character is a token by itself, and a mark extends the token before it.
_SEPARATOR, _LETTER, _STANDALONE, _MARK = range(1, 5)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
# Soft hyphens and direction marks are invisible, and must not make two spellings of a word.
_INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"


class Tokens(NamedTuple):
    """The tokens of a batch of texts, as flat arrays."""

    code_points: np.ndarray  # of all the normalised texts, joined
    starts: np.ndarray  # token t is code_points[starts[t] : ends[t]]
    ends: np.ndarray
    indptr: np.ndarray  # text i has the tokens from indptr[i] to indptr[i + 1]

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all the texts."""
        return len(self.starts)

    def text(self, token: int) -> str:
        """Return a token as a string."""
        code_points = self.code_points[self.starts[token] : self.ends[token]]
        return code_points.tobytes().decode("utf-32-le", "replace")

    def texts(self) -> list[str]:
        """Return every token as a string."""
        joined = self.code_points.tobytes().decode("utf-32-le", "surrogatepass")
        return [
            joined[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]


def text_batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split texts into one or more batches of about a million characters."""
    batch_of_text = np.cumsum([len(text) for text in texts]) // _BATCH_CHARACTERS
    bounds = [0, *(np.flatnonzero(np.diff(batch_of_text)) + 1), len(texts)]
    return (texts[start:end] for start, end in pairwise(bounds))


def tokenise(texts: Sequence[str]) -> Tokens:
    """Normalise (NFKC) and case-fold the texts, and split them into tokens."""
    return _tokenise(tuple(texts))


@lru_cache(4)  # a model's vectorizers ask for the same batch in turn
def _tokenise(texts: tuple[str, ...]) -> Tokens:
    folded = [_fold(text) for text in texts]
    code_points = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32).copy()
    starts, ends = np.empty(len(code_points), np.int64), np.empty(len(code_points), np.int64)
    indptr = np.zeros(len(texts) + 1, np.int64)
    _split(_CLASSES[code_points], to_indptr([len(text) for text in folded]), starts, ends, indptr)
    return Tokens(code_points, starts[: indptr[-1]], ends[: indptr[-1]], indptr)


def _fold(text: str) -> str:
    # One character can normalise to as many as 18, but no real text doubles in length.
    text = normalize("NFKC", text[:MAX_CHARACTERS]).casefold()[: 2 * MAX_CHARACTERS]
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return text


class CodePointTable:
    """A function of a code point, tabulated as code points occur. The function must never return 0."""

    def __init__(self, function: Callable[[int], int], dtype: type) -> None:
        self._function = function
        self._values: np.ndarray = np.zeros(sys.maxunicode + 1, dtype)

    def __getitem__(self, code_points: np.ndarray) -> np.ndarray:
        values = self._values.take(code_points)
        if values.all():
            return values
        for code_point in np.flatnonzero(np.bincount(code_points[values == 0])).tolist():
            self._values[code_point] = self._function(code_point)
        return self._values.take(code_points)


def _character_class(code_point: int) -> int:
    character = chr(code_point)
    category = unicodedata.category(character)
    if category[0] == "M" or character in "\u200c\u200d":
        return _MARK
    if category[0] in "LN":
        return _STANDALONE if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else _LETTER
    return _STANDALONE if category[0] == "S" or character in "?!" else _SEPARATOR


_CLASSES = CodePointTable(_character_class, np.uint8)


@inplace_kernel
def _split(
    classes: np.ndarray, text_offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray, indptr: np.ndarray
) -> None:
    n_tokens = 0
    for text in range(len(text_offsets) - 1):
        token_class = _SEPARATOR  # of the token being read
        for i in range(text_offsets[text], text_offsets[text + 1]):
            current = classes[i]
            extends_word = current == _LETTER and token_class == _LETTER
            if extends_word or (current == _MARK and token_class != _SEPARATOR):
                ends[n_tokens - 1] = i + 1
            elif current != _SEPARATOR and current != _MARK:
                starts[n_tokens], ends[n_tokens], token_class = i, i + 1, current
                n_tokens += 1
            else:
                token_class = _SEPARATOR
        indptr[text + 1] = n_tokens
