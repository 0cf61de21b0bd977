"""What attention's kernels use where tokens have few zeros, as a pyramid's or a large block's have.

A sparse product loads a weight for each multiply-add; a dense one shares each load among six. Both
add their terms in the same order, and a zero adds nothing, so they give the same bits.
"""

from typing import Any

import numpy as np

from repro.kernels.compiler import inline, keep_small
from repro.kernels.simd import LANES, fma, item, load, splat, store, whole_vectors, zeros

ROWS = 6  # whose sums fill 12 of AVX2's 16 registers


def token_room(n_tokens: int, length: int) -> np.ndarray:
    """A row for each expanded token. Rows a power of two apart would share their cache sets."""
    return zeros(np.float32, n_tokens, whole_vectors(length) + LANES)


@inline
def expand(entries: Any, sample: int, token: int, length: int, room: Any, row: int) -> None:
    """Write one token, with its zeros, to a row of `room`."""
    keep_small()
    data, indices, starts = entries
    for x in range(0, length, LANES):
        store(room, row * room.shape[1] + x, splat(np.float32(0)))
    for entry in range(starts[sample, token], starts[sample, token + 1]):
        room[np.uint64(row), np.uint64(item(indices, entry) - token * length)] = item(data, entry)


@inline
def add_product(left: Any, right: Any, out: Any, rows: int, depth: int, width: int) -> None:
    """out += left · right, of shapes (rows, depth) and (depth, width), in flat arrays.

    `left` is (array, step between rows, step between columns), so it may be transposed. `right` and
    `out` are (array, first index, step between rows), and their `width` is whole vectors.
    """
    keep_small()
    (A, down, across), (B, first, step), (C, corner, pitch) = left, right, out
    tiled = rows - rows % ROWS
    for x in range(0, width, LANES):
        for row in range(0, tiled, ROWS):
            at = corner + row * pitch + x
            a, b, c = load(C, at), load(C, at + pitch), load(C, at + 2 * pitch)
            d, e, f = load(C, at + 3 * pitch), load(C, at + 4 * pitch), load(C, at + 5 * pitch)
            for k in range(depth):
                weights, top = load(B, first + k * step + x), row * down + k * across
                a = fma(splat(item(A, top)), weights, a)
                b = fma(splat(item(A, top + down)), weights, b)
                c = fma(splat(item(A, top + 2 * down)), weights, c)
                d = fma(splat(item(A, top + 3 * down)), weights, d)
                e = fma(splat(item(A, top + 4 * down)), weights, e)
                f = fma(splat(item(A, top + 5 * down)), weights, f)
            sums = a, b, c, d, e, f
            for r in range(ROWS):
                store(C, at + r * pitch, sums[r])
        for row in range(tiled, rows):
            a = load(C, corner + row * pitch + x)
            for k in range(depth):
                a = fma(splat(item(A, row * down + k * across)), load(B, first + k * step + x), a)
            store(C, corner + row * pitch + x, a)
