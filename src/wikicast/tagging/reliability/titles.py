"""Cut held-out documents down to their titles, from which the stack learns how to score short texts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.ranked import Ranked

if TYPE_CHECKING:
    from wikicast.corpus.documents import Documents

_MIN_DOCUMENTS, _MAX_DOCUMENTS = 50, 8000
_MAX_TITLE_WORDS = 40
_OPENING_WORDS = 10
# Titles are worth learning from if at least this share of the documents is over twice as long as its title.
_MIN_SHORTENED_SHARE = 0.25


class _Transformer(Protocol):
    """Any vectorizer. With the model's own type, every member's fingerprint would cover all of its code."""

    def transform(self, documents: "Documents", word_counts: Any, /) -> Any: ...


def title_of(text: str) -> str:
    """Return a text's first line or, if that is the whole text or too long for a title, its first words."""
    line, _, rest = text.strip().partition("\n")
    words = line.split(maxsplit=_MAX_TITLE_WORDS)
    return line if rest and len(words) <= _MAX_TITLE_WORDS else " ".join(words[:_OPENING_WORDS])


def title_rows(splits: Splits) -> np.ndarray:
    """Choose the held-out rows whose titles are scored, evenly spread."""
    return splits.heldout[:: -(-len(splits.heldout) // _MAX_DOCUMENTS)]


def title_positions(splits: Splits, test_rows: np.ndarray) -> np.ndarray:
    """Find which of `title_rows` are among one fold's test rows."""
    return np.flatnonzero(np.isin(title_rows(splits), test_rows))


def join_title_folds(by_fold: Sequence[Ranked], splits: Splits) -> Ranked | None:
    """Put the folds' rankings of their titles in the order of `title_rows`. None if there are none."""
    positions = np.concatenate([title_positions(splits, test_rows) for _, test_rows in splits.folds])
    return Ranked.joined(by_fold)[np.argsort(positions)] if by_fold else None


def heldout_titles(documents: "Documents", splits: Splits) -> "Documents | None":
    """Return the title of each of `title_rows`, or None if the documents are few, short or vectors."""
    from wikicast.corpus.documents import Document, Documents  # imports pyarrow, which members do not

    sample = documents.take(title_rows(splits))
    if not documents.is_text or len(sample) < _MIN_DOCUMENTS:
        return None
    titles = list(map(title_of, sample.texts))
    shortened = [len(text) > 2 * len(title) for text, title in zip(sample.texts, titles, strict=True)]
    if np.mean(shortened) < _MIN_SHORTENED_SHARE:
        return None
    return Documents.from_rows(map(Document, sample.ids, titles))


def title_features(
    titles: "Documents | None", vectorizer: _Transformer, word_vectorizer: _Transformer
) -> Matrix | None:
    """Compute one feature set for the titles, if there are any."""
    if titles is None:
        return None
    return vectorizer.transform(titles, word_vectorizer.transform(titles, None))
