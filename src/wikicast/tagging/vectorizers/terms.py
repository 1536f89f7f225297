"""The vocabulary of a vectorizer. A term is a 64-bit key, and the commonest terms get a column each."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, inplace_kernel
from wikicast.tagging.matrices import CsrArrays, Matrix, csr_matrix

_MIN_KEYS_TO_MERGE = 1 << 24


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
        """An open-addressing table of columns, with -1 in empty slots."""
        table = np.full(1 << (3 * len(self.keys)).bit_length(), -1, np.int32)
        waiting, slots = np.arange(len(self.keys), dtype=np.int32), _first_slots(self.keys, len(table))
        while len(waiting):
            # Of the keys that meet in a free slot one gets it, and all others try the next (linear probing).
            is_free = table[slots] < 0
            table[slots[is_free][::-1]] = waiting[is_free][::-1]
            is_left = table[slots] != waiting
            waiting, slots = waiting[is_left], (slots[is_left] + 1) % len(table)
        return table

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
        occurrences = (
            terms.indptr.astype(np.int64),
            self.columns(terms.keys),
            terms.weights.astype(np.float32),
        )
        indptr, indices, data = (np.zeros(len(array), array.dtype) for array in occurrences)
        _sum_duplicates(occurrences, np.empty(len(self), np.int64), (indptr, indices, data))
        return csr_matrix(indptr, indices[: indptr[-1]].copy(), data[: indptr[-1]].copy(), len(self))


def fit_term_vocabulary(batches: Iterable[Terms], max_size: int, min_count: int = 1) -> TermVocabulary:
    """Keep the terms that occur `min_count` times or more, raised until at most `max_size` are left."""
    keys, counts = np.zeros(0, np.uint64), np.zeros(0, np.int64)
    pending: list[tuple[np.ndarray, np.ndarray]] = []
    for terms in batches:
        pending.append(np.unique(terms.keys, return_counts=True))
        if sum(len(batch_keys) for batch_keys, _ in pending) > max(_MIN_KEYS_TO_MERGE, len(keys)):
            keys, counts = _merge_counts([(keys, counts), *pending])
            pending = []
    keys, counts = _merge_counts([(keys, counts), *pending])
    order = np.argsort(-counts, kind="stable")
    if len(order) > max_size:
        min_count = max(min_count, min(counts[order[max_size]] + 1, counts[order[0]]))
    return TermVocabulary(keys[order[counts[order] >= min_count][:max_size]])


def _merge_counts(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    keys, inverse = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    return keys, np.bincount(inverse, np.concatenate([counts for _, counts in parts])).astype(np.int64)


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
