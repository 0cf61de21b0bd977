"""A vector type for Numba kernels, and what its operations are written with.

LLVM's auto-vectoriser will not keep a tile of accumulators in registers, and that is where the
speed is. These vectors are portable LLVM: one AVX-512 register, or several narrower ones. Their
float32 lanes are the same on every processor, and so is the order of every such sum.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import models, register_model

from repro.kernels.compiler import has_features

LANES = 16  # of float32
COUNT_LANES = 32  # of uint16
BYTE_LANES = 64
REGISTER_LANES = 16 if has_features("avx512f") else 8  # of float32 in one register
# One register of float64: the moment kernel needs 15 vectors, and AVX2 has 16 registers.
DOUBLE_LANES = REGISTER_LANES // 2


class Vector(types.Type):
    """One register's worth of lanes, unless more are asked for: LLVM then uses several."""

    def __init__(self, dtype: Any, lanes: int = 0) -> None:
        usual = {8: BYTE_LANES, 16: COUNT_LANES, 32: LANES, 64: DOUBLE_LANES}
        self.dtype, self.lanes = dtype, lanes or usual[dtype.bitwidth]
        super().__init__(name=f"Vector({dtype}, {self.lanes})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """Of a vector or scalar at the flat index `args[1]` of the array `args[0]`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    if config.BOUNDSCHECK and pointee is not None:
        size = context.get_abi_sizeof(pointee) * 8 // signature.args[0].dtype.bitwidth
        for end in index, builder.add(index, index.type(size - 1)):
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", end, array.nitems)):
                context.call_conv.return_user_exc(builder, IndexError, ("vector out of bounds",))
    return builder.bitcast(
        builder.gep(array.data, [index]), (pointee or ir.IntType(8)).as_pointer()
    )


def shuffle(builder: Any, lanes: Any, first: Any, second: Any = None) -> Any:
    """Lanes picked from one vector, or from two laid end to end."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second or first, mask)


def joined(builder: Any, vectors: list[Any]) -> Any:
    """Equal vectors end to end. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    first, second = joined(builder, vectors[:half]), joined(builder, vectors[half:])
    return shuffle(builder, range(2 * first.type.count), first, second)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """One of LLVM's intrinsic functions."""
    shape = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)
