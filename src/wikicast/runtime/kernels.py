"""Numba kernels that compile once, however many jobs start together."""

from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
_FIRST_USE = Lock()  # threads must not set a kernel up twice
_unregistered: list[Callable[..., Any]] = []


@cache
def _dispatcher(function: Callable[..., Any], allocates: bool) -> Any:
    """Make a function's Numba dispatcher. Only the jobs that call a kernel wait for Numba's import."""
    import numba.extending
    from filelock import FileLock

    while _unregistered:
        numba.extending.register_jitable(error_model="numpy")(_unregistered.pop())
    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    dispatcher: Any = numba.njit(cache=True, nogil=True, **options)(function)
    # Locked where Numba meets new types, since working the types out here costs more than a small call.
    lock = FileLock(Path(str(dispatcher.stats.cache_path)) / f"{function.__name__}.lock")
    dispatcher.compile = lock(dispatcher.compile)
    return dispatcher


def _compiled_on_first_call(function: Function, allocates: bool) -> Function:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        with _FIRST_USE:
            dispatcher = _dispatcher(function, allocates)
        return dispatcher(*arguments)

    return cast(Function, call)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. The first job fills the cache while the others wait for it."""
    return _compiled_on_first_call(function, allocates=True)


def inplace_kernel(function: Function) -> Function:
    """Like `kernel`, for a function that creates no array and only fills those that it is given.

    It needs no reference counting, and compiles in a fraction of the time. Every kernel that applies a model
    is of this kind, since a new machine compiles them while its user waits.
    """
    return _compiled_on_first_call(function, allocates=False)


def subroutine(function: Function) -> Function:
    """Compile a function that kernels call. Keep it in their file: the cache watches no other."""
    _unregistered.append(function)
    return function


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a contiguous read-only view, so that mapped and in-memory arrays share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
