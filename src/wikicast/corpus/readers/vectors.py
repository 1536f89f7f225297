"""What the readers of feature vectors share."""

import numpy as np
from numpy.typing import ArrayLike

# Learners hold a number for each feature, used or not.
MAX_FEATURES = 2**24 + 1


def checked_vector(indices: ArrayLike, values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The nonzero entries, by ascending index. Raises ValueError for a vector that cannot be right."""
    at, held = np.asarray(indices, np.float64), np.asarray(values, np.float64)
    if len(at) and at.max() >= MAX_FEATURES:
        raise ValueError(f"feature {at.max():.0f} is past the limit of {MAX_FEATURES - 1:,}; renumber them")
    wrong = ~(np.abs(held) <= np.finfo(np.float32).max)
    if wrong.any():
        raise ValueError(f"feature {at[wrong][0]:.0f} is {held[wrong][0]}; give an ordinary number")
    if (np.diff(at) <= 0).any():
        order = np.argsort(at)
        at, held = at[order], held[order]
        if len(twice := at[1:][np.diff(at) == 0]):
            raise ValueError(f"feature {twice[0]:.0f} is given twice; keep one")
    return at[held != 0].astype(np.int32), held[held != 0].astype(np.float32)
