"""Which documents are copies of one another, small changes allowed.

A document is a set of pieces: runs of five letters, or a vector's features. Two are alike when they share
most of their pieces, the rare ones counting most. Time and memory are about linear, because only a hashed
sample of each document's pieces is kept, and only documents that sort side by side on it are compared.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from wikicast.corpus.documents import Documents

ALIKE = 0.5  # the weighted Jaccard similarity of copies
_RUN = 5
_BINS = 128
_SORTS = 32
_EMPTY = np.uint32(0xFFFFFFFF)
_VALUE_RANGES = 16
_LONGEST_CHAIN = 8
_LARGEST_SHARE = 0.02
_LONGEST_TEXT = 1_000_000
_ROWS_AT_ONCE = 1024
_CHARACTERS_AT_ONCE = 1 << 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@cache
def _is_letter() -> np.ndarray:
    """By code point. The last entry stands for all later ones, which are mostly emoji and rare Han."""
    return np.array([True, *(chr(code).isalnum() for code in range(1, 0xFFFF)), True])


def _sample(sketches: np.ndarray, rows: np.ndarray, pieces: np.ndarray) -> None:
    """Deal the pieces into bins by their hash, and keep each bin's lowest."""
    hashes = pieces * _MULTIPLIER
    hashes = ((hashes ^ (hashes >> 29)) * _MULTIPLIER >> 32).astype(np.uint32)
    np.minimum.at(sketches.reshape(-1), rows * _BINS + hashes % _BINS, hashes)


def _text_sketches(documents: Documents) -> np.ndarray:
    sketches = np.full((len(documents), _BINS), _EMPTY)
    gap = "\0" * (_RUN - 1)
    texts, size = [], 0
    for end, content in enumerate(documents.contents(), 1):
        texts.append(gap + content.decode()[:_LONGEST_TEXT].replace("\0", "").casefold())
        size += len(content)
        if size > _CHARACTERS_AT_ONCE or end == len(documents):
            codes = np.frombuffer(("".join(texts) + gap).encode("utf-32-le"), np.uint32)
            codes = codes[_is_letter().take(codes, mode="clip")].astype(np.uint64)
            runs = np.zeros(len(codes) - len(gap), np.uint64)
            for shift in range(_RUN):
                runs = runs * _MULTIPLIER + codes[shift : shift + len(runs)]
            starts = np.flatnonzero(codes == 0)[:: len(gap)]
            _sample(sketches, np.repeat(np.arange(end - len(texts), end), np.diff(starts)), runs)
            texts, size = [], 0
    return sketches


def _vector_sketches(documents: Documents) -> np.ndarray:
    """That a document has a common feature says little, so there the piece is the range of its value."""
    sketches = np.full((len(documents), _BINS), _EMPTY)
    vectors = documents.features().tocoo()
    _, column, uses = np.unique(vectors.col, return_inverse=True, return_counts=True)
    counts = uses * _VALUE_RANGES // len(documents)  # of the ranges of each feature
    common = np.flatnonzero((counts > 1)[column])
    order = common[np.lexsort([vectors.data[common], column[common]])]
    own, values = column[order], vectors.data[order]
    is_new = (np.diff(own, prepend=-1) != 0) | (values != np.roll(values, 1))
    ranks = np.maximum.accumulate(np.arange(len(order)) * is_new) - np.searchsorted(own, own)
    pieces = column * _VALUE_RANGES + 1
    pieces[order] += ranks * counts[own] // uses[own]
    _sample(sketches, vectors.row.astype(np.int64), pieces.view(np.uint64))
    return sketches


class _Sketches:
    def __init__(self, documents: Documents) -> None:
        self.pieces = (_text_sketches if documents.is_text else _vector_sketches)(documents)
        self.weights = np.zeros(self.pieces.shape, np.float32)
        for at, pieces in enumerate(self.pieces.T):
            _, which, uses = np.unique(pieces, return_inverse=True, return_counts=True)
            self.weights[:, at] = np.log((len(pieces) + 1) / uses)[which] * (pieces != _EMPTY)
        if not documents.is_text:
            # Among this many vectors, some agree on so little by chance.
            self.weights[self.weights.sum(axis=1) < 3 * np.log(len(documents))] = 0

    def similarity(self, first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
        weights = self.weights[first]
        shared = (weights * (self.pieces[first] == self.pieces[second])).sum(axis=-1)
        return shared / np.maximum(weights, self.weights[second]).sum(axis=-1).clip(1e-9)

    def _draws(self) -> np.ndarray:
        """16 bits of one piece of each document, for each sort. Alike documents mostly draw the same."""
        draws = np.zeros((len(self.pieces), _SORTS), np.uint16)
        multipliers = np.random.default_rng(0).integers(_EMPTY, size=_SORTS, dtype=np.uint32) | 1
        for rows in _slices(len(draws)):
            pieces, weights = self.pieces[rows], self.weights[rows]
            lightness = np.where(weights > 0, 1 / weights.clip(1e-9), np.float32(1e20))
            for at, multiplier in enumerate(multipliers):
                drawn = ((pieces * multiplier).astype(np.float32) * lightness).argmin(axis=1)
                draws[rows, at] = pieces[np.arange(len(pieces)), drawn] & 0xFFFF
        return draws

    def alike_pairs(self) -> np.ndarray:
        """Pairs of rows, the most alike first."""
        draws, found = self._draws(), []
        for at in range(_SORTS):
            order = np.lexsort(draws.take(range(at, at + 4), axis=1, mode="wrap").T)
            agreed = (draws[order[1:]] == draws[order[:-1]]).mean(axis=1)
            found.append(np.sort(np.column_stack([order[1:], order[:-1]])[agreed >= ALIKE / 2]))
        pairs = np.unique(np.concatenate(found), axis=0)
        similarities = np.zeros(len(pairs))
        for rows in _slices(len(pairs)):
            similarities[rows] = self.similarity(*pairs[rows].T)
        return pairs[np.argsort(-similarities, kind="stable")[: (similarities >= ALIKE).sum()]]


def _slices(length: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, length, _ROWS_AT_ONCE))


def _joined(documents: Documents) -> list[int]:
    """Each row's first row of its group, for documents that all differ."""
    sketches = _Sketches(documents)
    first, members = list(range(len(documents))), dict[int, list[int]]()
    # A larger family is a kind of document, such as a wiki's stubs, of which new ones will come too.
    largest = max(4 * _LONGEST_CHAIN, _LARGEST_SHARE * len(documents))
    for one, other in sketches.alike_pairs().tolist():
        early, late = sorted([first[one], first[other]])
        kept, moved = members.get(early, [early]), members.get(late, [late])
        size = len(kept) + len(moved)
        # Small steps can lead anywhere, so beyond a few the groups' first documents must be alike too.
        if (
            early != late
            and size <= largest
            and (size <= _LONGEST_CHAIN or sketches.similarity(early, late) >= ALIKE)
        ):
            members[early] = kept + members.pop(late, moved)
            for row in moved:
                first[row] = early
    return first


def find_groups(documents: Documents) -> np.ndarray:
    """For each row, the first row that it is a copy of, or else itself."""
    firsts: dict[bytes, int] = {}
    exact = [firsts.setdefault(digest, row) for row, digest in enumerate(documents.digests)]
    distinct, which = np.unique(np.array(exact, np.int64), return_inverse=True)
    return distinct[_joined(documents.take(distinct))][which] if exact else distinct
