"""Operations on vectors of bytes. They compile only where `HAS_BYTE_PRODUCTS`: on x86 with AVX2.

From Ice Lake and Zen 4 on, most are one instruction. Older processors take a few.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from repro.kernels.compiler import has_features
from repro.kernels.vector import BYTE_LANES, LANES, Vector, address, call, joined, shuffle

HAS_BYTE_PRODUCTS = has_features("avx2")
HAS_VNNI = has_features("avx512bw", "avx512vnni")
HAS_VBMI = has_features("avx512bw", "avx512vbmi", "avx512vbmi2")
REGISTER_BITS = 512 if has_features("avx512bw") else 256
# Of the unsigned bytes in `dot_fours`. Without VNNI, two products must fit in 16 bits.
MAX_FACTOR = 255 if HAS_VNNI else 127
# The instructions that multiply bytes, and int16, and add neighbouring products.
_OF_BYTES, _OF_PAIRS = (
    ("pmaddubs.w", "pmaddw.d") if REGISTER_BITS == 512 else ("pmadd.ub.sw", "pmadd.wd")
)

_BYTES, _WORDS = ir.VectorType(ir.IntType(8), BYTE_LANES), ir.VectorType(ir.IntType(32), LANES)


def _by_register(builder: Any, instruction: str, bits: int, *vectors: Any) -> Any:
    """An x86 instruction on vectors of 512 bits, whose result has lanes of `bits`."""
    name = f"avx512.{instruction}.512" if REGISTER_BITS == 512 else f"avx2.{instruction}"
    result = ir.VectorType(ir.IntType(bits), REGISTER_BITS // bits)
    count = vectors[0].type.count
    lanes = count * REGISTER_BITS // 512
    parts = (
        [shuffle(builder, range(first, first + lanes), vector) for vector in vectors]
        for first in range(0, count, lanes)
    )
    return joined(builder, [call(builder, f"llvm.x86.{name}", result, *part) for part in parts])


@intrinsic
def add_to(_: Any, array: Any, index: Any, sums: Any) -> Any:
    """Add integer lanes to an array of their type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target = address(context, builder, signature, args, args[2].type)
        builder.store(builder.add(builder.load(target, align=1), args[2]), target, align=1)

    return types.none(array, index, sums), emit


@intrinsic
def is_below(_: Any, a: Any, b: Any) -> Any:
    """1 in the lanes where a < b, else 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.icmp_unsigned("<", *args), _BYTES)

    return a(a, a), emit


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
        indices, low, high = args
        if HAS_VBMI:
            return call(builder, "llvm.x86.avx512.vpermi2var.qi.512", _BYTES, low, indices, high)
        found = _BYTES(None)
        for first in range(0, 2 * BYTE_LANES, 16):  # each sixteen entries replace those before
            entries = shuffle(builder, [first + lane % 16 for lane in range(BYTE_LANES)], low, high)
            reached = builder.icmp_signed(">", indices, _BYTES([first - 1] * BYTE_LANES))
            picked = _by_register(builder, "pshuf.b", 8, entries, indices)
            found = builder.select(reached, picked, found)
        return found

    return indices(indices, low, high), emit


@intrinsic
def look_up_few(_: Any, indices: Any, entries: Any) -> Any:
    """For each lane, one of the first 16 entries; 0 for an index beyond those."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        entries = shuffle(builder, [lane % 16 for lane in range(BYTE_LANES)], args[1])
        raised = call(builder, "llvm.uadd.sat.v64i8", _BYTES, args[0], _BYTES([112] * BYTE_LANES))
        return _by_register(builder, "pshuf.b", 8, entries, raised)

    return indices(indices, entries), emit


@intrinsic
def nonzero_lanes(_: Any, vector: Any) -> Any:
    """The lanes that are not zero, moved to the front; where they were (uint16); and how many.

    Only where `HAS_VBMI`.
    """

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
    """Each lane of four registers, side by side.

    Lane 16a + 4b + c goes to place b · lanes / 4 + 4a + c.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def unpack(first: Any, second: Any, size: int) -> list[Any]:
            """As x86 does it quickly: runs of `size` bytes in turn, within each 16 bytes."""
            lanes = [
                [
                    source + base + half + run + byte
                    for base in range(0, a.lanes, 16)
                    for run in range(0, 8, size)
                    for source in (0, a.lanes)
                    for byte in range(size)
                ]
                for half in (0, 8)
            ]
            return [shuffle(builder, half, first, second) for half in lanes]

        pairs = zip(unpack(args[0], args[1], 1), unpack(args[2], args[3], 1), strict=True)
        return joined(builder, [quarter for ab, cd in pairs for quarter in unpack(ab, cd, 2)])

    return Vector(a.dtype, 4 * a.lanes)(a, b, c, d), emit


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

        def add_products(total: Any, *factors: Any) -> Any:
            if HAS_VNNI:
                return call(builder, "llvm.x86.avx512.vpdpbusd.512", _WORDS, total, *factors)
            pairs = _by_register(
                builder, _OF_BYTES, 16, *(builder.bitcast(f, _BYTES) for f in factors)
            )
            ones = pairs.type([1] * pairs.type.count)
            return builder.add(total, _by_register(builder, _OF_PAIRS, 32, pairs, ones))

        parts = range(sums.lanes // LANES)
        return joined(builder, [add_products(*(words(v, part) for v in args)) for part in parts])

    return sums(sums, unsigned, signed), emit


@intrinsic
def dot_twos(_: Any, sums: Any, four: Any, signed: Any) -> Any:
    """Half of `dot_fours`: int16 lanes that each take two of the four products."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = builder.bitcast(args[1], ir.VectorType(ir.IntType(32), 1))
        unsigned = builder.bitcast(shuffle(builder, [0] * LANES, word), _BYTES)
        return builder.add(args[0], _by_register(builder, _OF_BYTES, 16, unsigned, args[2]))

    return sums(sums, four, signed), emit


@intrinsic
def add_pairs(_: Any, sums: Any) -> Any:
    """The other half: int32 lanes, each the sum of two of int16."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _by_register(builder, _OF_PAIRS, 32, args[0], args[0].type([1] * sums.lanes))

    return Vector(types.int32)(sums), emit
