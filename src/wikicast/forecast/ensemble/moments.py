"""The matrix of second moments of the members' held-out errors, from which their weights are solved."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from wikicast.runtime.kernels import frozen, kernel

AS_FLOAT32 = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)  # faster than a cast
_ROWS_AT_ONCE = 8192

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or a pool of threads'


@kernel
def _errors(halves: np.ndarray, values: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Members x rows: the errors, and 1 where there is one. Both are 0 for NaN."""
    errors, present = np.empty(halves.shape, np.float32), np.empty(halves.shape, np.float32)
    for member in range(len(halves)):
        for row in range(np.uint64(len(target))):
            errors[member, row] = values[halves[member, row]]
        for row in range(np.uint64(len(target))):
            error = errors[member, row] - target[row]
            errors[member, row], present[member, row] = (
                error if error == error else np.float32(0),
                error == error,
            )
    return errors, present


def error_moments(
    held_out: Sequence[np.ndarray], target: np.ndarray, weight: np.ndarray | None = None, each: Mapper = map
) -> np.ndarray:
    """The mean product of each pair's errors over the rows that both held out.

    These are second moments: centring them would let a biased member go free.
    """

    def products(first: int) -> tuple[np.ndarray, np.ndarray]:
        block = slice(first, first + _ROWS_AT_ONCE)
        halves = np.array([values[block] for values in held_out]).view(np.uint16)
        errors, present = _errors(halves, AS_FLOAT32, frozen(target[block]))
        if weight is not None:
            errors *= np.sqrt(weight[block])
            present *= np.sqrt(weight[block])
        return errors @ errors.T, present @ present.T

    sums, counts = np.zeros((2, len(held_out), len(held_out)))
    for some_sums, some_counts in each(products, range(0, len(target), _ROWS_AT_ONCE)):
        sums += some_sums
        counts += some_counts
    moments = sums / np.maximum(counts, 1e-30)
    # With no row in common, assume the worst: the same errors.
    return np.where(counts > 0, moments, np.sqrt(np.outer(moments.diagonal(), moments.diagonal())))
