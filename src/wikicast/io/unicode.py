"""Unicode normalisation in linear time, for text from any source.

Normalising sorts each run of combining marks, and the usual implementations take quadratic time to do it.
The Stream-Safe Text Format (Unicode Standard Annex 15, section 13) limits such a run to 30 marks, which no
language reaches.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

_MAX_NON_STARTERS = 30
_GRAPHEME_JOINER = "\u034f"
# A quick search for what may be a long run of marks. No mark is a word character, but two half-width
# letters decompose to one. A character holds at most two marks, or three after a letter: 13 are safe.
_POSSIBLE_RUN = re.compile(r"(?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){14,}")
_NOT_LATIN = re.compile(r"[^\x00-\u02ff]{14}")  # a far quicker search, which finds every such run and more


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Normalise text as `unicodedata.normalize` does, after breaking up runs of over 30 combining marks."""
    return unicodedata.normalize(form, stream_safe(text))


def stream_safe(text: str) -> str:
    """Insert a combining grapheme joiner wherever over 30 combining marks would follow one another.

    Other text is returned unchanged. Call this before handing text to another library's normaliser.
    """
    return text if text.isascii() or not _NOT_LATIN.search(text) else _POSSIBLE_RUN.sub(_break_run, text)


def _break_run(run: re.Match[str]) -> str:
    before = run.string[run.start() - 1] if run.start() else " "
    _, count, _ = _non_starters(before)
    pieces = []
    for character in run[0]:
        leading, trailing, has_starter = _non_starters(character)
        if count + leading > _MAX_NON_STARTERS:
            pieces.append(_GRAPHEME_JOINER)
            count = 0
        count = trailing if has_starter else count + leading
        pieces.append(character)
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _non_starters(character: str) -> tuple[int, int, bool]:
    """Count the marks that begin and end a character's decomposition, and say if it has anything else."""
    decomposed = unicodedata.normalize("NFKD", character)
    starters = [position for position, part in enumerate(decomposed) if not unicodedata.combining(part)]
    if not starters:
        return len(decomposed), len(decomposed), False
    return starters[0], len(decomposed) - 1 - starters[-1], True
