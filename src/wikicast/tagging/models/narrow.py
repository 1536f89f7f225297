"""Sums across a few classes as vector instructions. A kernel's cache does not notice edits to this file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils

from wikicast.runtime.instructions import call_llvm, instructions

LANES = 16
_INT = ir.IntType(32)
_VECTOR, _MASK = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)
_NARROW_ARGUMENTS = [(name, "C") for name in ("float32", "float32", "int32", "float32")]


class _Lanes:
    """Writes the instructions that treat the first `width` floats at an address as a vector."""

    def __init__(self, builder: Any, width: Any) -> None:
        self.builder = builder
        numbers = ir.VectorType(_INT, LANES)(list(range(LANES)))
        self.mask = builder.icmp_signed("<", numbers, self.spread(builder.trunc(width, _INT)))

    def spread(self, value: Any) -> Any:
        one = self.builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(_INT, LANES)(None))

    def load(self, address: Any) -> Any:
        address = self.builder.bitcast(address, _VECTOR.as_pointer())
        return call_llvm(
            self.builder, "masked.load.v16f32.p0", _VECTOR, address, _INT(4), self.mask, _VECTOR(None)
        )

    def store(self, vector: Any, address: Any) -> None:
        address = self.builder.bitcast(address, _VECTOR.as_pointer())
        call_llvm(self.builder, "masked.store.v16f32.p0", ir.VoidType(), vector, address, _INT(4), self.mask)


@contextmanager
def _narrow(context: Any, builder: Any, signature: Any, arguments: Any) -> Iterator[tuple[Any, ...]]:
    """Loops over the classes of (vector, table, columns, values), a vector at a time.

    Gives the lanes, their address in `vector`, the number of entries, and an entry's row and value.
    """
    assert [(kind.dtype.name, kind.layout) for kind in signature.args[:4]] == _NARROW_ARGUMENTS
    vector, table, columns, values = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:4], arguments[:4], strict=True)
    )
    width = vector.nitems
    with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (first, _):
        lanes = _Lanes(builder, builder.sub(width, first))

        def entry(at: Any) -> tuple[Any, Any]:
            column = builder.sext(builder.load(builder.gep(columns.data, [at])), at.type)
            row = builder.gep(table.data, [builder.add(builder.mul(column, width), first)])
            return row, lanes.spread(builder.load(builder.gep(values.data, [at])))

        yield lanes, builder.gep(vector.data, [first]), columns.nitems, entry


@instructions
def add_narrow(_: Any, total: Any, table: Any, columns: Any, values: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        with _narrow(context, builder, signature, arguments) as (lanes, address, count, entry):
            held, number = cgutils.alloca_once_value(builder, lanes.load(address)), count.type
            whole = builder.and_(count, number(-4))
            for first, end, size in ((number(0), whole, 4), (whole, count, 1)):
                with cgutils.for_range_slice(builder, first, end, number(size)) as (at, _):
                    entries = (entry(builder.add(at, number(ahead))) for ahead in range(size))
                    terms = [builder.fmul(value, lanes.load(row)) for row, value in entries]
                    builder.store(builder.fadd(builder.load(held), reduce(builder.fadd, terms)), held)
            lanes.store(builder.load(held), address)

    return numba.void(total, table, columns, values), write


@instructions
def add_narrow_shrunk(_: Any, total: Any, table: Any, columns: Any, values: Any, shrink: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        with _narrow(context, builder, signature, arguments) as (lanes, address, count, entry):
            held = cgutils.alloca_once_value(builder, lanes.load(address))
            low, high = lanes.spread(builder.fneg(arguments[4])), lanes.spread(arguments[4])
            with cgutils.for_range(builder, count) as loop:
                row, value = entry(loop.index)
                weight = lanes.load(row)
                above = builder.select(builder.fcmp_ordered(">", weight, low), weight, low)
                within = builder.select(builder.fcmp_ordered("<", above, high), above, high)
                term = builder.fmul(value, builder.fsub(weight, within))
                builder.store(builder.fadd(builder.load(held), term), held)
            lanes.store(builder.load(held), address)

    return numba.void(total, table, columns, values, shrink), write


@instructions
def update_narrow(_: Any, steps: Any, table: Any, columns: Any, values: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        with _narrow(context, builder, signature, arguments) as (lanes, address, count, entry):
            step = lanes.load(address)
            with cgutils.for_range(builder, count) as loop:
                row, value = entry(loop.index)
                lanes.store(builder.fadd(lanes.load(row), builder.fmul(value, step)), row)

    return numba.void(steps, table, columns, values), write
