"""Numba kernels that compile once, however many jobs start together."""

from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
_unregistered: list[Callable[..., Any]] = []


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    """Numba is imported here, so that only the jobs that call a kernel wait for it."""
    import numba.extending

    while _unregistered:
        numba.extending.register_jitable(error_model="numpy")(_unregistered.pop())
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. The first job fills the cache while the others wait for it."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        from filelock import FileLock
        from numba import typeof

        dispatcher, signature = _dispatcher(function), tuple(map(typeof, arguments))
        if signature not in dispatcher.overloads:
            with FileLock(Path(str(dispatcher.stats.cache_path)) / f"{function.__name__}.lock"):
                dispatcher.compile(signature)
        return dispatcher(*arguments)

    return cast(Function, call)


def subroutine(function: Function) -> Function:
    """Compile a function that kernels call. Keep it in their file: the cache watches no other."""
    _unregistered.append(function)
    return function


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: mapped and in-memory arrays then share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
