"""Fingerprints by which a model recognises its training documents, so that it is never scored on them.

A document counts as trained on if a training document has

- the same text or vector,
- the same words, whatever their letter case, spacing and punctuation, or
- the same id and the same first or last eight words, as a record has after it was edited.

A fingerprint is the first 64 bits of a SHA-256 hash. Models store them, so the definitions must not change.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence

import numpy as np

from wikicast.corpus.documents import Documents

_END_WORDS = 8
# Symbols stay, so that C++ differs from C# and one emoji from another.
_WORD = re.compile(r"""[^\s!"'(),\-./:;?\[\]_`\xab\xbb\u2010-\u2027\u3001\u3002]+""")


def _fingerprint(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8])


def _fingerprints(documents: Documents, *, use_ids: bool) -> Iterator[tuple[int, int]]:
    """Yield (row, fingerprint) pairs. An empty document has none."""
    for row, (content, digest) in enumerate(zip(documents.contents(), documents.digests, strict=True)):
        if content:
            yield row, int.from_bytes(digest[:8])
        words = _WORD.findall(content.decode().casefold()) if documents.is_text else []
        if words:
            yield row, _fingerprint("words\0" + "".join(words))
        if use_ids and len(words) >= _END_WORDS:
            for end in (words[:_END_WORDS], words[-_END_WORDS:]):
                yield row, _fingerprint(f"id\0{documents.ids[row]}\0{' '.join(end)}")


def _look_like_row_numbers(ids: Sequence[str]) -> bool:
    """Return whether ids count from about 1, so that another file may use them for other documents."""
    numbers = [int(id) for id in ids if id.isdecimal() and len(id) < 20]
    return 2 * len(numbers) > len(ids) and min(numbers) <= len(ids)


def training_fingerprints(train: Documents) -> np.ndarray:
    """Return the sorted, distinct fingerprints of the training documents, as uint64."""
    use_ids = not _look_like_row_numbers(train.ids)
    found = (own for batch in train.split() for _, own in _fingerprints(batch, use_ids=use_ids))
    return np.unique(np.fromiter(found, np.uint64))


def were_trained_on(documents: Documents, fingerprints: np.ndarray) -> np.ndarray:
    """Return, for each document, whether it has one of the sorted training `fingerprints`."""
    found = np.zeros(len(documents), bool)
    pairs = np.array(list(_fingerprints(documents, use_ids=True)), np.uint64).reshape(-1, 2)
    if len(fingerprints):
        rows, own = pairs.T
        nearest = fingerprints.take(np.searchsorted(fingerprints, own), mode="clip")
        found[rows[nearest == own]] = True
    return found


def hide_trained_labels(documents: Documents, is_trained_on: np.ndarray) -> tuple[Documents, int]:
    """Remove these documents' labels so that nothing scores them. Also return how many had any to remove."""
    labels = [None if hidden else own for own, hidden in zip(documents.labels, is_trained_on, strict=True)]
    return documents.with_labels(labels), labels.count(None) - documents.labels.count(None)
