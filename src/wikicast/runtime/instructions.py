"""Instructions of the processor that Numba lacks. Its cache does not notice edits to this file."""

from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    """Start reading `array.flat[index]` from memory into the cache. This never changes a result."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        operands = [address, read, every_cache, as_data]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, operands)

    return numba.void(array, index), emit


def _count_ones(_typing_context: Any, integer: Any) -> Any:
    """Count the bits that are set in an integer."""
    return integer(integer), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


# Kernels call them as `prefetch(array, index)` and `count_ones(integer)`.
prefetch, count_ones = cast(Any, intrinsic(_prefetch)), cast(Any, intrinsic(_count_ones))
