"""The vocabulary of a vectorizer. A term is a 64-bit key, and the commonest terms get a column each."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel
from wikicast.tagging.matrices import CsrArrays, Matrix, csr_matrix, stack_rows


class Terms(NamedTuple):
    """Every occurrence of a term in a batch of documents."""

    indptr: np.ndarray  # document i has the occurrences from indptr[i] to indptr[i + 1]
    keys: np.ndarray
    weights: np.ndarray  # what each occurrence adds to its term's count


@storable("Vocabulary")
class TermVocabulary:
    """A mapping from terms to columns, with the commonest term first."""

    keys: np.ndarray

    @cached_property
    def _hash_table(self) -> np.ndarray:
        return _build_hash_table(self.keys, 3 * len(self.keys))

    def __len__(self) -> int:
        return len(self.keys)

    def columns(self, keys: np.ndarray) -> np.ndarray:
        """Look up the column of each key, or -1 for an unknown one."""
        slots = _first_slots(keys, len(self._hash_table))
        columns = self._hash_table.take(slots)
        _resolve_collisions(keys, slots, frozen(self.keys), self._hash_table, columns)
        return columns

    def count(self, terms: Terms) -> Matrix:
        """Count the known terms, as documents by columns. A row is in the order of first occurrence."""
        return _count_columns(terms.indptr, self.columns(terms.keys), terms.weights, len(self))


class _TermCounter:
    """Numbers terms as they first occur, and counts their occurrences, in a hash table that grows."""

    def __init__(self) -> None:
        self.n_terms = 0
        self._keys, self._totals = np.zeros(0, np.uint64), np.zeros(0, np.int64)
        self._table = _build_hash_table(self._keys, 0)

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Count these occurrences, and return the number of each one's term."""
        if (most_terms := self.n_terms + len(keys)) > len(self._keys):
            self._table = _build_hash_table(self._keys[: self.n_terms], 2 * most_terms)
            growth = len(self._table) * 2 // 3 - len(self._keys)
            self._keys, self._totals = np.pad(self._keys, (0, growth)), np.pad(self._totals, (0, growth))
        numbers, slots = np.empty(len(keys), np.int32), _first_slots(keys, len(self._table))
        self.n_terms = _insert(
            frozen(keys), slots, self._keys, self._totals, self._table, self.n_terms, numbers
        )
        return numbers

    def commonest(self, max_size: int, min_count: int) -> tuple[TermVocabulary, np.ndarray]:
        """Return the vocabulary, and the column of each term's number in it, or -1."""
        keys, totals = self._keys[: self.n_terms], self._totals[: self.n_terms]
        if self.n_terms > max_size:
            first_left_out = np.partition(totals, -max_size - 1)[-max_size - 1]
            min_count = max(min_count, min(first_left_out + 1, totals.max()))
        kept = np.flatnonzero(totals >= min_count)
        kept = kept[np.lexsort((keys[kept], -totals[kept]))][:max_size]
        columns = np.full(self.n_terms, -1, np.int32)
        columns[kept] = np.arange(len(kept))
        return TermVocabulary(keys[kept]), columns


def fit_term_vocabulary(batches: Iterable[Terms], max_size: int, min_count: int = 1) -> TermVocabulary:
    """Keep the terms that occur `min_count` times or more, raised until at most `max_size` are left."""
    counter = _TermCounter()
    for terms in batches:
        counter.add(terms.keys)
    return counter.commonest(max_size, min_count)[0]


def fit_and_count_terms(
    batches: Iterable[Terms], max_size: int, min_count: int = 1
) -> tuple[TermVocabulary, Matrix]:
    """Like `fit_term_vocabulary`, and also return what its `count` would give, from the same one pass."""
    counter = _TermCounter()
    parts = [
        _count_columns(own.indptr, counter.add(own.keys), own.weights, counter.n_terms) for own in batches
    ]
    vocabulary, columns = counter.commonest(max_size, min_count)
    for at, part in enumerate(parts):
        parts[at] = _count_columns(part.indptr, columns[part.indices], part.data, len(vocabulary))
    return vocabulary, stack_rows(parts)


def _count_columns(indptr: np.ndarray, columns: np.ndarray, weights: np.ndarray, n_columns: int) -> Matrix:
    """Add up each row's `weights` by their `columns`, leaving out column -1."""
    occurrences = indptr.astype(np.int64), columns, weights.astype(np.float32)
    indptr, indices, data = (np.zeros(len(array), array.dtype) for array in occurrences)
    _sum_duplicates(occurrences, np.empty(n_columns, np.int64), (indptr, indices, data))
    return csr_matrix(indptr, indices[: indptr[-1]].copy(), data[: indptr[-1]].copy(), n_columns)


def _build_hash_table(keys: np.ndarray, min_size: int) -> np.ndarray:
    """Build an open-addressing table of the positions of distinct keys, with -1 in empty slots."""
    table = np.full(1 << min_size.bit_length(), -1, np.int32)
    waiting, slots = np.arange(len(keys), dtype=np.int32), _first_slots(keys, len(table))
    while len(waiting):
        # Of the keys that meet in a free slot one gets it, and all others try the next (linear probing).
        is_free = table[slots] < 0
        table[slots[is_free][::-1]] = waiting[is_free][::-1]
        is_left = table[slots] != waiting
        waiting, slots = waiting[is_left], (slots[is_left] + 1) % len(table)
    return table


def _first_slots(keys: np.ndarray, table_size: int) -> np.ndarray:
    """Fibonacci hashing, into a table whose size is a power of two."""
    return ((keys * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)).view(np.int64) & (table_size - 1)


@inplace_kernel
def _resolve_collisions(
    queries: np.ndarray, slots: np.ndarray, keys: np.ndarray, table: np.ndarray, columns: np.ndarray
) -> None:
    """Probe on from each slot whose column, as given in `columns`, is another key's."""
    for i in range(len(queries)):
        slot = slots[i]
        while columns[i] >= 0 and keys[columns[i]] != queries[i]:
            slot = (slot + 1) & (len(table) - 1)
            columns[i] = table[slot]


@inplace_kernel
def _insert(
    queries: np.ndarray,
    slots: np.ndarray,
    keys: np.ndarray,
    totals: np.ndarray,
    table: np.ndarray,
    n_terms: int,
    numbers: np.ndarray,
) -> int:
    """Count each query under its term's number, which a new term gets here. Return the number of terms."""
    for i in range(len(queries)):
        slot = slots[i]
        while table[slot] >= 0 and keys[table[slot]] != queries[i]:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], keys[n_terms] = n_terms, queries[i]
            n_terms += 1
        numbers[i] = table[slot]
        totals[table[slot]] += 1
    return n_terms


@inplace_kernel
def _sum_duplicates(occurrences: CsrArrays, entry_of_column: np.ndarray, summed: CsrArrays) -> None:
    """Merge each row's entries by column. `entry_of_column` is scratch space, which need not be cleared."""
    indptr, indices, data = occurrences
    new_indptr, new_indices, new_data = summed
    n_entries = 0
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):
            column = indices[entry]
            if column >= 0:
                earlier = entry_of_column[column]
                if not (new_indptr[row] <= earlier < n_entries and new_indices[earlier] == column):
                    entry_of_column[column], new_indices[n_entries] = n_entries, column
                    n_entries += 1
                new_data[entry_of_column[column]] += data[entry]
        new_indptr[row + 1] = n_entries
