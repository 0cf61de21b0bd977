"""Operations on vectors, for any processor.

`load` and `store` take a flat index into a C-contiguous array. Like Numba's own indexing, they
check bounds only under NUMBA_BOUNDSCHECK=1.
"""

import operator
import platform
from itertools import product
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    register_jitable,
    type_callable,
)

from repro.kernels.compiler import has_features
from repro.kernels.compiler import inline as inline
from repro.kernels.compiler import kernel as kernel
from repro.kernels.vector import LANES as LANES
from repro.kernels.vector import Vector, address, call, joined, shuffle

HAS_FMA = has_features("fma") or platform.machine().lower() not in ("x86_64", "amd64")


def whole_vectors(count: int, lanes: int = LANES) -> int:
    """`count` rounded up to a multiple of the lanes."""
    return -(-count // lanes) * lanes


def _as_stored(builder: Any, value: Any, vector: Vector, dtype: Any) -> Any:
    if dtype == vector.dtype:
        return value
    if dtype == types.float64:
        return builder.fpext(value, ir.VectorType(ir.DoubleType(), vector.lanes))
    whole = builder.fptosi(value, ir.VectorType(ir.IntType(32), vector.lanes))
    return builder.trunc(whole, ir.VectorType(ir.IntType(dtype.bitwidth), vector.lanes))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(address(context, builder, signature, args, vector), align=1)

    return Vector(array.dtype)(array, index), emit


@intrinsic(prefer_literal=True)
def load_lanes(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """A vector of a constant number of lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(address(context, builder, signature, args, vector), align=1)

    return Vector(array.dtype, lanes.literal_value)(array, index, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes. Those of float32 are converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = _as_stored(builder, args[2], vector, array.dtype)
        builder.store(value, address(context, builder, signature, args, value.type), align=1)

    return types.none(array, index, vector), emit


def _rows(context: Any, builder: Any, signature: Any, args: Any, row: Any, count: int) -> list[Any]:
    starts = (builder.add(args[1], builder.mul(args[2], args[2].type(y))) for y in range(count))
    return [address(context, builder, signature, (args[0], start), row) for start in starts]


@intrinsic(prefer_literal=True)
def load_rows(_: Any, array: Any, index: Any, step: Any, count: Any, lanes: Any) -> Any:
    """A constant `count` of vectors of so many `lanes` that lie `step` apart, as one long one."""
    row = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = context.get_value_type(row)
        rows = _rows(context, builder, signature, args, value, count.literal_value)
        return joined(builder, [builder.load(start, align=1) for start in rows])

    result = Vector(array.dtype, row.lanes * count.literal_value)
    return result(array, types.intp, types.intp, count, lanes), emit


def _each(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    vector = context.get_value_type(Vector(signature.args[0].dtype))
    starts = (builder.add(args[1], offset) for offset in cgutils.unpack_tuple(builder, args[2]))
    return [address(context, builder, signature, (args[0], start), vector) for start in starts]


@intrinsic
def load_each(_: Any, array: Any, index: Any, offsets: Any) -> Any:
    """A tuple of vectors, one at each of a tuple of offsets from the index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = _each(context, builder, signature, args)
        return cgutils.pack_array(builder, [builder.load(start, align=1) for start in starts])

    return types.UniTuple(Vector(array.dtype), len(offsets))(array, types.intp, offsets), emit


@intrinsic
def store_each(_: Any, array: Any, index: Any, offsets: Any, vectors: Any) -> Any:
    """The reverse of `load_each`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for number, start in enumerate(_each(context, builder, signature, args)):
            builder.store(builder.extract_value(args[3], number), start, align=1)

    return types.none(array, types.intp, offsets, vectors), emit


@intrinsic(prefer_literal=True)
def store_rows(_: Any, array: Any, index: Any, step: Any, vector: Any, row_lanes: Any) -> Any:
    """The reverse of `load_rows`. Like `store`, it converts to integers."""
    lanes = row_lanes.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = _as_stored(builder, args[3], vector, array.dtype)
        row = ir.VectorType(value.type.element, lanes)
        rows = _rows(context, builder, signature, args, row, vector.lanes // lanes)
        for y, start in enumerate(rows):
            builder.store(
                shuffle(builder, range(y * lanes, (y + 1) * lanes), value), start, align=1
            )

    return types.none(array, types.intp, types.intp, vector, row_lanes), emit


@intrinsic
def accumulate(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Add the lanes, of any type, to a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floats = ir.VectorType(ir.FloatType(), vector.lanes)
        value = args[2] if vector.dtype == types.float32 else builder.uitofp(args[2], floats)
        target = address(context, builder, signature, args, floats)
        builder.store(builder.fadd(builder.load(target, align=1), value), target, align=1)

    return types.none(array, index, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading a cache line. The index may lie past the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line, flag = address(context, builder, signature, args, None), ir.IntType(32)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), line, flag(0), flag(3), flag(1))

    return types.none(array, index), emit


def _emit_splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    blank = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    first = builder.insert_element(blank, args[0], ir.IntType(32)(0))
    return shuffle(builder, [0] * signature.return_type.lanes, first)


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    return Vector(scalar)(scalar), _emit_splat


@intrinsic(prefer_literal=True)
def splat_rows(_: Any, scalar: Any, count: Any) -> Any:
    """The scalar in every lane of a constant `count` of vectors."""
    return Vector(scalar, Vector(scalar).lanes * count.literal_value)(scalar, count), _emit_splat


@intrinsic
def splat_like(_: Any, scalar: Any, vector: Any) -> Any:
    """The scalar in as many lanes as the vector has."""
    return Vector(scalar, vector.lanes)(scalar, vector), _emit_splat


@intrinsic(prefer_literal=True)
def splat_lanes(_: Any, scalar: Any, lanes: Any) -> Any:
    return Vector(scalar, lanes.literal_value)(scalar, lanes), _emit_splat


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]`, without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_value_type(array.dtype)
        return builder.load(address(context, builder, signature, args, element))

    return array.dtype(array, index), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(a.dtype, types.Integer):
            return builder.add(builder.mul(args[0], args[1]), args[2])
        return call(builder, f"llvm.fmuladd.v{a.lanes}f{a.dtype.bitwidth}", args[0].type, *args)

    return a(a, a, a), emit


@intrinsic
def outer_fma(_: Any, lefts: Any, rights: Any, sums: Any) -> Any:
    """For tuples of float vectors: the sums, plus each left times each right in turn."""
    name = f"llvm.fmuladd.v{sums.dtype.lanes}f{sums.dtype.dtype.bitwidth}"

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        *factors, totals = (cgutils.unpack_tuple(builder, vectors) for vectors in args)
        terms = zip(product(*factors), totals, strict=True)
        return cgutils.pack_array(builder, [call(builder, name, c.type, *ab, c) for ab, c in terms])

    return sums(lefts, rights, sums), emit


@intrinsic
def fused_fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c of float32, without rounding the product, even where no instruction does that."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if HAS_FMA:
            return call(builder, f"llvm.fma.v{a.lanes}f32", args[0].type, *args)
        x, y, z = (builder.fpext(v, ir.VectorType(ir.DoubleType(), a.lanes)) for v in args)
        return builder.fptrunc(builder.fadd(builder.fmul(x, y), z), args[0].type)

    return a(a, a, a), emit


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return a(a, a, a, a), emit


@intrinsic
def nonzero_bits(_: Any, counts: Any) -> Any:
    """Bit l is set if lane l is not zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], ir.Constant(args[0].type, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(counts.lanes)), ir.IntType(64))

    return types.uint64(counts), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, half = args[0], vector.lanes // 2
        while half:
            low = shuffle(builder, range(half), value)
            value = builder.fadd(low, shuffle(builder, range(half, 2 * half), value))
            half //= 2
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), emit


def _define_operator(function: Any, for_floats: str, for_integers: str) -> None:
    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, Vector) and a == b else None)

    @lower_builtin(function, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, for_floats if floats else for_integers)(*args)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.and_, "and_", "and_")
_define_operator(operator.truediv, "fdiv", "udiv")


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return a(a, a), emit


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return a(a, a), emit


@register_jitable
def aligned_zeros(count: int, like: Any) -> Any:
    """Zeros that start on a cache line: a vector that straddles two lines loads at half speed."""
    spare = np.zeros(count + 64, like.dtype)
    start = (-np.int64(spare.ctypes.data)) % 64 // spare.itemsize
    return spare[start : start + count]


def zeros(dtype: Any, *shape: int) -> np.ndarray:
    """`aligned_zeros` of any shape."""
    return aligned_zeros(prod(shape), np.empty(0, dtype)).reshape(shape)
