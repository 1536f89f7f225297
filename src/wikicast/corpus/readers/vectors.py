"""Validate sparse feature vectors, for every reader of them."""

import numpy as np
from numpy.typing import ArrayLike

# Learners hold a number for each feature, used or not.
MAX_FEATURES = 2**24 + 1


def checked_vector(indices: ArrayLike, values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the nonzero entries by ascending index. Raise ValueError for an invalid vector."""
    columns, entries = np.asarray(indices, np.float64), np.asarray(values, np.float64)
    if len(columns) and columns.max() >= MAX_FEATURES:
        raise ValueError(
            f"feature {columns.max():.0f} is past the limit of {MAX_FEATURES - 1:,}; renumber them"
        )
    wrong = ~(np.abs(entries) <= np.finfo(np.float32).max)
    if wrong.any():
        raise ValueError(f"feature {columns[wrong][0]:.0f} is {entries[wrong][0]}; give an ordinary number")
    if (np.diff(columns) <= 0).any():
        order = np.argsort(columns)
        columns, entries = columns[order], entries[order]
        if len(twice := columns[1:][np.diff(columns) == 0]):
            raise ValueError(f"feature {twice[0]:.0f} is given twice; keep one")
    return columns[entries != 0].astype(np.int32), entries[entries != 0].astype(np.float32)
