"""The matrix of second moments of the members' held-out errors, from which their weights are solved."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from wikicast.runtime.kernels import frozen, inplace_kernel

AS_FLOAT32 = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)  # float16 bits to values
_BLOCK_ROWS = 8192

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or a thread pool's


@inplace_kernel
def _fill_errors(
    errors: np.ndarray, present: np.ndarray, float16_bits: np.ndarray, values: np.ndarray, target: np.ndarray
) -> None:
    """Fill members x rows twice: with the errors, and with 1 where there is one. Both are 0 for NaN."""
    for member in range(len(float16_bits)):
        for row in range(np.uint64(len(target))):
            errors[member, row] = values[float16_bits[member, row]]
        for row in range(np.uint64(len(target))):
            error = errors[member, row] - target[row]
            errors[member, row], present[member, row] = (
                error if error == error else np.float32(0),
                error == error,
            )


def error_moments(
    held_out: Sequence[np.ndarray], target: np.ndarray, weight: np.ndarray | None = None, mapper: Mapper = map
) -> np.ndarray:
    """Compute the mean product of each pair of members' errors, over the rows that both held out.

    `held_out` has each member's float16 predictions, with NaN for its training rows. The moments are not
    centred, or a biased member would cost nothing.
    """

    def products(first: int) -> tuple[np.ndarray, np.ndarray]:
        block = slice(first, first + _BLOCK_ROWS)
        float16_bits = np.array([values[block] for values in held_out]).view(np.uint16)
        errors, present = np.empty((2, *float16_bits.shape), np.float32)
        _fill_errors(errors, present, float16_bits, AS_FLOAT32, frozen(target[block]))
        if weight is not None:
            errors *= np.sqrt(weight[block])
            present *= np.sqrt(weight[block])
        return errors @ errors.T, present @ present.T

    sums, counts = np.zeros((2, len(held_out), len(held_out)))
    for block_sums, block_counts in mapper(products, range(0, len(target), _BLOCK_ROWS)):
        sums += block_sums
        counts += block_counts
    moments = sums / np.maximum(counts, 1e-30)
    # With no row in common, assume the worst: the same errors.
    return np.where(counts > 0, moments, np.sqrt(np.outer(moments.diagonal(), moments.diagonal())))
