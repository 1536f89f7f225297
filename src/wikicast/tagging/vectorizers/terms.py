"""The vocabulary of a vectorizer: terms are 64-bit keys, and the commonest ones get a column each."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.tagging.matrices import Matrix, Rows, from_rows

_MERGE_AT = 1 << 24


class Terms(NamedTuple):
    """Every occurrence of a term in some documents: document d has those from starts[d] to starts[d + 1]."""

    starts: np.ndarray
    keys: np.ndarray
    amounts: np.ndarray


@storable("Vocabulary")
class Vocabulary:
    keys: np.ndarray

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.full(1 << (3 * len(self.keys)).bit_length(), -1, np.int32)
        _fill_table(self.keys, table)
        return table

    def __len__(self) -> int:
        return len(self.keys)

    def columns(self, keys: np.ndarray) -> np.ndarray:
        """Each key's column, or -1."""
        columns = np.empty(len(keys), np.int32)
        _find_columns(keys, self.keys, self._table, columns)
        return columns

    def count(self, terms: Terms) -> Matrix:
        """Documents by columns: the sum of each term's amounts, in order of first occurrence."""
        found = terms.starts.astype(np.int64), self.columns(terms.keys), terms.amounts.astype(np.float32)
        starts, columns, values = (np.zeros_like(part) for part in found)
        _sum_repeats(found, np.full(len(self), -1, np.int64), (starts, columns, values))
        return from_rows(starts, columns[: starts[-1]].copy(), values[: starts[-1]].copy(), len(self))


def fit_vocabulary(batches: Iterable[Terms], size: int, min_count: int = 1) -> Vocabulary:
    """Keep the terms that occur `min_count` times, or as many times as it takes to keep at most `size`."""
    keys, counts = np.zeros(0, np.uint64), np.zeros(0, np.int64)
    waiting: list[tuple[np.ndarray, np.ndarray]] = []
    for terms in batches:
        waiting.append(np.unique(terms.keys, return_counts=True))
        if sum(len(part) for part, _ in waiting) > max(_MERGE_AT, len(keys)):
            (keys, counts), waiting = _merged([(keys, counts), *waiting]), []
    keys, counts = _merged([(keys, counts), *waiting])
    order = np.argsort(-counts, kind="stable")
    if len(order) > size:
        min_count = max(min_count, min(counts[order[size]] + 1, counts[order[0]]))
    return Vocabulary(keys[order[counts[order] >= min_count][:size]])


def _merged(tallies: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    keys, places = np.unique(np.concatenate([keys for keys, _ in tallies]), return_inverse=True)
    return keys, np.bincount(places, np.concatenate([counts for _, counts in tallies])).astype(np.int64)


@subroutine
def _home(key: np.uint64, size: int) -> np.int64:
    return np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)) & (size - 1)


@kernel
def _fill_table(keys: np.ndarray, table: np.ndarray) -> None:
    for column in range(len(keys)):
        slot = _home(keys[column], len(table))
        while table[slot] >= 0:
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = column


@kernel
def _find_columns(wanted: np.ndarray, keys: np.ndarray, table: np.ndarray, columns: np.ndarray) -> None:
    # Two passes, so that the first one's cache misses overlap.
    for at in range(len(wanted)):
        columns[at] = table[_home(wanted[at], len(table))]
    for at in range(len(wanted)):
        if columns[at] >= 0 and keys[columns[at]] != wanted[at]:
            slot = _home(wanted[at], len(table))
            while table[slot] >= 0 and keys[table[slot]] != wanted[at]:
                slot = (slot + 1) & (len(table) - 1)
            columns[at] = table[slot]


@kernel
def _sum_repeats(found: Rows, place_of: np.ndarray, summed: Rows) -> None:
    starts, columns, values = found
    new_starts, new_columns, new_values = summed
    end = 0
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            if column >= 0:
                if place_of[column] < new_starts[row]:
                    place_of[column], new_columns[end] = end, column
                    end += 1
                new_values[place_of[column]] += values[entry]
        new_starts[row + 1] = end
