"""Encode texts in a few jobs, each of which remembers its texts, so that only new ones cost time."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wikicast.io import storage
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import log, progress
from wikicast.tagging.vectorizers.embeddings.encoder import Encoder
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

_SAVED_EVERY = 4096


@storage.storable("Encoded")
class Encoded:
    keys: np.ndarray  # digests of the texts
    vectors: QuantizedEmbeddings

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        held = [part for part in parts if len(part.keys)] or parts[:1]
        steps = np.vstack([part.vectors.steps for part in held])
        return cls(np.concatenate([part.keys for part in held]), QuantizedEmbeddings(steps))

    def of(self, texts: Sequence[str]) -> QuantizedEmbeddings:
        order = np.argsort(self.keys)
        return QuantizedEmbeddings(
            self.vectors.steps[order[np.searchsorted(self.keys, _keys(texts), sorter=order)]]
        )


def _keys(texts: Sequence[str]) -> np.ndarray:
    return np.array([hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts], "S16")


def _signature(encoder: Encoder) -> str:
    digest = hashlib.sha256(f"{encoder.tokens} {encoder.first_token}".encode())
    for array in (encoder.tokenizer, *encoder.weights.values()):
        digest.update(array.data)
    return digest.hexdigest()


def encode_batch(encoder: Encoder, texts: Sequence[str], batch: int, batches: int, cache: StrPath) -> Encoded:
    """A text's digest decides its batch. `cache` keeps this encoder's vectors, even if a job is cut short."""
    keys, rows = np.unique(_keys(texts), return_index=True)
    own = keys.view(np.uint8)[::16] % batches == batch
    keys, rows, signature = keys[own], rows[own], _signature(encoder)
    found = Encoded(keys[:0], QuantizedEmbeddings(np.zeros((0, 0), np.int16)))
    if Path(cache).exists() and (saved := storage.load(cache))[0] == signature:
        wanted = np.isin(saved[1].keys, keys)
        found = Encoded(saved[1].keys[wanted], QuantizedEmbeddings(saved[1].vectors.steps[wanted]))
    new = np.flatnonzero(~np.isin(keys, found.keys))
    log.info("%d texts, of which %d are new", len(keys), len(new))
    size = max(_SAVED_EVERY, len(new) // 20)
    for first in progress(range(0, len(new), size), "encoding, parts"):
        part = new[first : first + size]
        found = Encoded.joined(
            [found, Encoded(keys[part], encoder.encode([texts[row] for row in rows[part]]))]
        )
        storage.save(cache, [signature, found])
    return found
