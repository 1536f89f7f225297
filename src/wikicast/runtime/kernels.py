"""Numba kernels that compile once, however many jobs start together."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. The first job fills the cache while the others wait for it."""
    dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy")(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        signature = tuple(map(numba.typeof, arguments))
        if signature not in dispatcher.overloads:
            with FileLock(Path(str(dispatcher.stats.cache_path)) / f"{function.__name__}.lock"):
                dispatcher.compile(signature)
        return dispatcher(*arguments)

    return cast(Function, call)


def subroutine(function: Function) -> Function:
    """Compile a function that kernels call. Keep it in their file: the cache watches no other."""
    return cast(Function, numba.njit(error_model="numpy")(function))


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: mapped and in-memory arrays then share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
