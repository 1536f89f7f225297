"""Find near-duplicate documents by MinHash, so that copies can be kept in one cross-validation fold.

A document is a set of shingles: runs of five letters, or a vector's features. Two are copies if the
IDF-weighted Jaccard similarity of their sets is at least a half. Each set is sketched by one permutation
hashing (Li, Owen and Zhang, 2012), and only documents that are neighbours when sorted by their signatures are
compared, so time and memory are about linear.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from wikicast.corpus.documents import Documents

MIN_SIMILARITY = 0.5  # the weighted Jaccard similarity of copies
_SHINGLE_LENGTH = 5
_BINS = 128
_SORTS = 32
_EMPTY = np.uint32(0xFFFFFFFF)
_VALUE_RANGES = 16
_MAX_CHAIN = 8
_MAX_GROUP_SHARE = 0.02
_MAX_TEXT_CHARACTERS = 1_000_000
_ROWS_AT_ONCE = 1024
_CHARACTERS_AT_ONCE = 1 << 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@cache
def _is_letter() -> np.ndarray:
    """Return a table by code point. Its last entry stands for all later ones: mostly emoji and rare Han."""
    return np.array([True, *(chr(code).isalnum() for code in range(1, 0xFFFF)), True])


def _update_sketches(sketches: np.ndarray, rows: np.ndarray, shingles: np.ndarray) -> None:
    """Hash the shingles into bins, and keep the lowest hash in each bin of each row."""
    hashes = shingles * _MULTIPLIER
    hashes = ((hashes ^ (hashes >> 29)) * _MULTIPLIER >> 32).astype(np.uint32)
    np.minimum.at(sketches.reshape(-1), rows * _BINS + hashes % _BINS, hashes)


def _text_sketches(documents: Documents) -> np.ndarray:
    sketches = np.full((len(documents), _BINS), _EMPTY)
    gap = "\0" * (_SHINGLE_LENGTH - 1)
    texts, size = [], 0
    for end, content in enumerate(documents.contents(), 1):
        texts.append(gap + content.decode()[:_MAX_TEXT_CHARACTERS].replace("\0", "").casefold())
        size += len(content)
        if size > _CHARACTERS_AT_ONCE or end == len(documents):
            codes = np.frombuffer(("".join(texts) + gap).encode("utf-32-le"), np.uint32)
            codes = codes[_is_letter().take(codes, mode="clip")].astype(np.uint64)
            hashes = np.zeros(len(codes) - len(gap), np.uint64)
            for shift in range(_SHINGLE_LENGTH):
                hashes = hashes * _MULTIPLIER + codes[shift : shift + len(hashes)]
            starts = np.flatnonzero(codes == 0)[:: len(gap)]
            _update_sketches(sketches, np.repeat(np.arange(end - len(texts), end), np.diff(starts)), hashes)
            texts, size = [], 0
    return sketches


def _vector_sketches(documents: Documents) -> np.ndarray:
    """Sketch vectors. Having a common feature says little, so its shingle is the range of its value."""
    sketches = np.full((len(documents), _BINS), _EMPTY)
    vectors = documents.features().tocoo()
    _, column, uses = np.unique(vectors.col, return_inverse=True, return_counts=True)
    counts = uses * _VALUE_RANGES // len(documents)  # of the ranges of each feature
    common = np.flatnonzero((counts > 1)[column])
    order = common[np.lexsort([vectors.data[common], column[common]])]
    columns, values = column[order], vectors.data[order]
    is_new = (np.diff(columns, prepend=-1) != 0) | (values != np.roll(values, 1))
    ranks = np.maximum.accumulate(np.arange(len(order)) * is_new) - np.searchsorted(columns, columns)
    shingles = column * _VALUE_RANGES + 1
    shingles[order] += ranks * counts[columns] // uses[columns]
    _update_sketches(sketches, vectors.row.astype(np.int64), shingles.view(np.uint64))
    return sketches


class _MinHashSketches:
    """Each document's sketch, of shape (documents, bins), with an IDF weight for each entry."""

    def __init__(self, documents: Documents) -> None:
        self.shingles = (_text_sketches if documents.is_text else _vector_sketches)(documents)
        self.weights = np.zeros(self.shingles.shape, np.float32)
        for at, shingles in enumerate(self.shingles.T):
            _, which, uses = np.unique(shingles, return_inverse=True, return_counts=True)
            self.weights[:, at] = np.log((len(shingles) + 1) / uses)[which] * (shingles != _EMPTY)
        if not documents.is_text:
            # Among this many vectors, some agree on so little by chance.
            self.weights[self.weights.sum(axis=1) < 3 * np.log(len(documents))] = 0

    def similarity(self, first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
        """Estimate the weighted Jaccard similarity of pairs of rows."""
        weights = self.weights[first]
        shared = (weights * (self.shingles[first] == self.shingles[second])).sum(axis=-1)
        return shared / np.maximum(weights, self.weights[second]).sum(axis=-1).clip(1e-9)

    def _signatures(self) -> np.ndarray:
        """Draw one shingle of each document for each sort, by weighted MinHash, and keep 16 bits of it."""
        signatures = np.zeros((len(self.shingles), _SORTS), np.uint16)
        multipliers = np.random.default_rng(0).integers(_EMPTY, size=_SORTS, dtype=np.uint32) | 1
        for rows in _slices(len(signatures)):
            shingles, weights = self.shingles[rows], self.weights[rows]
            inverse_weights = np.where(weights > 0, 1 / weights.clip(1e-9), np.float32(1e20))
            for at, multiplier in enumerate(multipliers):
                drawn = ((shingles * multiplier).astype(np.float32) * inverse_weights).argmin(axis=1)
                signatures[rows, at] = shingles[np.arange(len(shingles)), drawn] & 0xFFFF
        return signatures

    def similar_pairs(self) -> np.ndarray:
        """Return the pairs of rows that are copies, the most similar first."""
        signatures, found = self._signatures(), []
        for at in range(_SORTS):
            order = np.lexsort(signatures.take(range(at, at + 4), axis=1, mode="wrap").T)
            agreed = (signatures[order[1:]] == signatures[order[:-1]]).mean(axis=1)
            found.append(np.sort(np.column_stack([order[1:], order[:-1]])[agreed >= MIN_SIMILARITY / 2]))
        pairs = np.unique(np.concatenate(found), axis=0)
        similarities = np.zeros(len(pairs))
        for rows in _slices(len(pairs)):
            similarities[rows] = self.similarity(*pairs[rows].T)
        return pairs[np.argsort(-similarities, kind="stable")[: (similarities >= MIN_SIMILARITY).sum()]]


def _slices(length: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, length, _ROWS_AT_ONCE))


def _cluster(documents: Documents) -> list[int]:
    """Group distinct documents by single linkage with a cap on size. Return each row's group's first row."""
    sketches = _MinHashSketches(documents)
    first, members = list(range(len(documents))), dict[int, list[int]]()
    # A larger family is a kind of document, such as a wiki's stubs, of which new ones will come too.
    largest = max(4 * _MAX_CHAIN, _MAX_GROUP_SHARE * len(documents))
    for one, other in sketches.similar_pairs().tolist():
        early, late = sorted([first[one], first[other]])
        kept, moved = members.get(early, [early]), members.get(late, [late])
        size = len(kept) + len(moved)
        # Small steps can lead anywhere, so beyond a few the groups' first documents must be alike too.
        if (
            early != late
            and size <= largest
            and (size <= _MAX_CHAIN or sketches.similarity(early, late) >= MIN_SIMILARITY)
        ):
            members[early] = kept + members.pop(late, moved)
            for row in moved:
                first[row] = early
    return first


def find_groups(documents: Documents) -> np.ndarray:
    """Return, for each row, the first row that it is a copy of, or else itself."""
    firsts: dict[bytes, int] = {}
    exact = [firsts.setdefault(digest, row) for row, digest in enumerate(documents.digests)]
    distinct, which = np.unique(np.array(exact, np.int64), return_inverse=True)
    return distinct[_cluster(documents.take(distinct))][which] if exact else distinct
