"""Operations on vectors of bytes. They compile only where `HAS_BYTE_PRODUCTS`: on x86 from Ice Lake
and Zen 4 on."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from repro.kernels.compiler import has_features
from repro.kernels.vector import BYTE_LANES, LANES, Vector, address, call, joined, shuffle

HAS_BYTE_PRODUCTS = has_features("avx512bw", "avx512vnni", "avx512vbmi", "avx512vbmi2")

_BYTES, _WORDS = ir.VectorType(ir.IntType(8), BYTE_LANES), ir.VectorType(ir.IntType(32), LANES)


@intrinsic(prefer_literal=True)
def load_lanes(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """A vector of a constant number of lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(address(context, builder, signature, args, vector), align=1)

    return Vector(array.dtype, lanes.literal_value)(array, index, lanes), emit


@intrinsic
def one_hot(_: Any, four_codes: Any) -> Any:
    """Sixteen lanes for each of four codes: 1 in the lane that the code names, else 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        codes = shuffle(builder, [lane // 16 for lane in range(BYTE_LANES)], args[0])
        names = _BYTES([lane % 16 for lane in range(BYTE_LANES)])
        return builder.zext(builder.icmp_unsigned("==", codes, names), _BYTES)

    return Vector(types.uint8)(four_codes), emit


@intrinsic
def look_up(_: Any, indices: Any, low: Any, high: Any) -> Any:
    """For each lane, an entry of the table of 128 whose halves are `low` and `high`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.x86.avx512.vpermi2var.qi.512", _BYTES, args[1], args[0], args[2])

    return indices(indices, low, high), emit


@intrinsic
def nonzero_lanes(_: Any, vector: Any) -> Any:
    """The lanes that are not zero, moved to the front; where they were (uint16); and how many."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero, word = _BYTES(None), ir.IntType(64)
        kept = builder.icmp_unsigned("!=", args[0], zero)
        values, places = (
            call(builder, "llvm.x86.avx512.mask.compress.v64i8", _BYTES, lanes, zero, kept)
            for lanes in (args[0], _BYTES(list(range(BYTE_LANES))))
        )
        places = builder.zext(places, ir.VectorType(ir.IntType(16), BYTE_LANES))
        count = builder.ctpop(builder.bitcast(kept, word))
        return context.make_tuple(builder, signature.return_type, [values, places, count])

    return types.Tuple([vector, Vector(types.uint16, BYTE_LANES), types.int64])(vector), emit


@intrinsic
def interleave(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Each lane of four vectors, side by side. Lane 16a + 4b + c goes to place 16b + 4a + c."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def unpack(first: Any, second: Any, size: int) -> list[Any]:
            """As x86 does it quickly: runs of `size` bytes in turn, within each 16 bytes."""
            lanes = [
                [
                    source + base + half + run + byte
                    for base in range(0, BYTE_LANES, 16)
                    for run in range(0, 8, size)
                    for source in (0, BYTE_LANES)
                    for byte in range(size)
                ]
                for half in (0, 8)
            ]
            return [shuffle(builder, half, first, second) for half in lanes]

        pairs = zip(unpack(args[0], args[1], 1), unpack(args[2], args[3], 1), strict=True)
        return joined(builder, [quarter for ab, cd in pairs for quarter in unpack(ab, cd, 2)])

    return Vector(a.dtype, 4 * BYTE_LANES)(a, b, c, d), emit


@intrinsic
def dot_fours(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """To each int32 lane, add the dot product of four unsigned bytes with four signed ones.

    If `unsigned` has only four lanes, they serve for every sum.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def words(vector: Any, part: int) -> Any:
            count = vector.type.count * vector.type.element.width // 32
            vector = builder.bitcast(vector, ir.VectorType(ir.IntType(32), count))
            return shuffle(
                builder, [(part * LANES + lane) % count for lane in range(LANES)], vector
            )

        parts = [
            call(builder, "llvm.x86.avx512.vpdpbusd.512", _WORDS, *(words(v, part) for v in args))
            for part in range(sums.lanes // LANES)
        ]
        return joined(builder, parts)

    return sums(sums, unsigned, signed), emit
