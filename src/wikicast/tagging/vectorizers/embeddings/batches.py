"""Encode texts in a few parallel jobs, each with a cache, so that a rerun encodes only the new texts."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wikicast.io import storage
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import log, progress
from wikicast.tagging.vectorizers.embeddings.encoder import SentenceEncoder
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

_MIN_TEXTS_PER_SAVE = 4096


@storage.storable("Encoded")
class EmbeddingTable:
    """Sentence embeddings, keyed by a hash of their text."""

    keys: np.ndarray
    vectors: QuantizedEmbeddings

    @classmethod
    def joined(cls, parts: Sequence["EmbeddingTable"]) -> "EmbeddingTable":
        """Concatenate tables. An empty one need not have the right number of dimensions."""
        parts = [part for part in parts if len(part.keys)] or parts[:1]
        keys = np.concatenate([part.keys for part in parts])
        return cls(keys, QuantizedEmbeddings.joined([part.vectors for part in parts]))

    def lookup(self, texts: Sequence[str], as_queries: bool = False) -> QuantizedEmbeddings:
        """Return the embeddings of texts that are all in the table."""
        order = np.argsort(self.keys)
        return self.vectors[order[np.searchsorted(self.keys, _text_hashes(texts, as_queries), sorter=order)]]


def encode_batch(
    encoder: SentenceEncoder,
    texts: Sequence[str],
    *,
    queries: Sequence[str] = (),
    batch: int,
    n_batches: int,
    cache: StrPath,
) -> EmbeddingTable:
    """Encode the texts and `queries` whose hash puts them in this `batch`, unless the `cache` file has them.

    The cache is saved as the work goes on, so a job that is cut short loses little.
    """
    hashes = np.concatenate([_text_hashes(texts, as_queries=False), _text_hashes(queries, as_queries=True)])
    keys, rows = np.unique(hashes, return_index=True)
    in_batch = keys.view(np.uint8)[::16] % n_batches == batch
    keys, rows = keys[in_batch], rows[in_batch]
    encoder_hash = storage.content_hash(encoder)
    table = _read_cache(cache, encoder_hash, keys)

    missing = np.flatnonzero(~np.isin(keys, table.keys))
    log.info("%d texts, of which %d are new", len(keys), len(missing))
    chunk_size = max(_MIN_TEXTS_PER_SAVE, len(missing) // 20)
    for start in progress(range(0, len(missing), chunk_size), "encoding, parts"):
        chunk = missing[start : start + chunk_size]
        of_texts, of_queries = chunk[rows[chunk] < len(texts)], chunk[rows[chunk] >= len(texts)]
        text_vectors = encoder.encode([texts[row] for row in rows[of_texts]])
        query_vectors = encoder.encode(
            [queries[row - len(texts)] for row in rows[of_queries]], as_queries=True
        )
        new = EmbeddingTable(keys[of_texts], text_vectors), EmbeddingTable(keys[of_queries], query_vectors)
        table = EmbeddingTable.joined([table, *new])
        storage.save(cache, [encoder_hash, table])
    return table


def _read_cache(path: StrPath, encoder_hash: str, keys: np.ndarray) -> EmbeddingTable:
    """Read the cached embeddings of these keys, if the same encoder made them."""
    if Path(path).exists():
        cached_hash, table = storage.load(path)
        if cached_hash == encoder_hash:
            needed = np.isin(table.keys, keys)
            return EmbeddingTable(table.keys[needed], table.vectors[needed])
    return EmbeddingTable(keys[:0], QuantizedEmbeddings(np.zeros((0, 0), np.int16)))


def _text_hashes(texts: Sequence[str], as_queries: bool) -> np.ndarray:
    role = b"query" if as_queries else b""
    digests = [hashlib.blake2b(text.encode(), digest_size=16, person=role).digest() for text in texts]
    return np.array(digests, "S16")
