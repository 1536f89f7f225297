"""Processor instructions that Numba does not offer. Numba's cache does not notice edits to this file."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def instructions(writer: Callable[..., Any]) -> Callable[..., None]:
    """Declare a Numba intrinsic, typed as kernels call it: without the writer's first argument."""
    return intrinsic(writer)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic `llvm.NAME`, whose return type is `result`."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


@instructions
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start reading `array.flat[index]` from memory. This never changes a result."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        call_llvm(builder, "prefetch.p0", ir.VoidType(), address, read, every_cache, as_data)

    return numba.void(array, index), write
