"""Cut texts into passages, which are lines and sentences, and describe their layout."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wikicast.tagging.matrices import to_indptr
from wikicast.tagging.vectorizers.terms import Terms
from wikicast.tagging.vectorizers.text import Analyzer
from wikicast.tagging.vectorizers.tokens import tokenise

SEARCHED_CHARACTERS = 12_000  # about four pages
_BREAK = re.compile(r"(?:\n|[.!?]\s|\u3002)\s*")
_MAX_HEADING_WORDS = 30


class Passages(NamedTuple):
    """The passages at the start of each of a batch of texts. The arrays have an entry for each passage."""

    indptr: np.ndarray  # text i has the passages from indptr[i] to indptr[i + 1]
    starts: np.ndarray  # in characters, within the text
    ends: np.ndarray
    opens_line: np.ndarray
    is_heading: np.ndarray  # whether it is short, and ends a line without a full stop
    words: Terms  # with a row for each passage
    word_lengths: np.ndarray  # in characters, for each of the words


def split_passages(texts: Sequence[str]) -> Passages:
    """Split the first `SEARCHED_CHARACTERS` of each text. Every text has at least one passage."""
    by_text = [list(_spans(text[:SEARCHED_CHARACTERS])) for text in texts]
    pieces = [text[start:end] for text, spans in zip(texts, by_text, strict=True) for start, end in spans]
    indptr = to_indptr(list(map(len, by_text)))
    starts, ends = np.array([span for spans in by_text for span in spans]).T
    tokens = tokenise(pieces)
    words, _ = Analyzer().analyze(tokens)

    ends_line = np.array(["\n" in piece for piece in pieces])
    ends_line[indptr[1:] - 1] = True
    has_full_stop = np.array([piece.rstrip().endswith((".", "\u3002")) for piece in pieces])
    is_heading = ends_line & ~has_full_stop & (np.diff(words.indptr) <= _MAX_HEADING_WORDS)
    return Passages(
        indptr, starts, ends, np.roll(ends_line, 1), is_heading, words, tokens.ends - tokens.starts
    )


def _spans(text: str) -> Iterator[tuple[int, int]]:
    first = len(text) - len(text.lstrip())
    breaks = [match.end() for match in _BREAK.finditer(text, first) if match.end() < len(text)]
    return pairwise([0, *breaks, len(text)])
