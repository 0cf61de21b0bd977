"""Products of rows of bytes, for `byte_gram`. These kernels check nothing.

The instruction multiplies unsigned bytes by signed ones. So training images' levels are stored less
128, unless all are below that.
"""

from typing import Any, NamedTuple

import numpy as np

from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.simd import (
    LANES,
    item,
    load,
    load_lanes,
    prefetch,
    splat,
    splat_rows,
    store,
    zeros,
)
from repro.kernels.simd_bytes import (
    REGISTER_BITS,
    add_pairs,
    add_to,
    dot_fours,
    dot_twos,
    interleave,
)
from repro.kernels.vector import BYTE_LANES

WIDTH = REGISTER_BITS // 8  # bytes in a register
TILE = 2 * WIDTH  # training images in a sparse product's table, whose sums fill 8 registers
SUM_VECTORS = WIDTH // LANES  # of int32, for one register of training images
ROWS = 6  # images in a dense product's tile
OFFSET = np.uint8(128)


class Sums(NamedTuple):
    """How a dense product adds up."""

    is_offset: bool  # whether the training images' levels are stored less 128
    run: int  # steps of four levels whose products can be added in 16 bits


@inline
def _interleaved_rows(table: Any, a: int, b: int, c: int, d: int) -> Any:
    return interleave(
        load_lanes(table, a, WIDTH),
        load_lanes(table, b, WIDTH),
        load_lanes(table, c, WIDTH),
        load_lanes(table, d, WIDTH),
    )


@kernel
def multiply_sparse(rows: Any, table: Any, n_train: int, first_row: int, out: Any) -> None:
    """The table holds a row for each bin, and a column for each of `TILE` training images."""
    keep_small()
    (levels, slots, starts), width = rows, out.shape[1]
    for column in range(0, n_train, TILE):
        for x in range(0, table.size, BYTE_LANES):
            store(table, x, splat(OFFSET))
        for j in range(TILE if column + TILE < n_train else n_train - column):
            # This undoes `interleave`.
            quarter, rest = j % WIDTH // (WIDTH // 4), j % (WIDTH // 4)
            place = j - j % WIDTH + 16 * (rest // 4) + 4 * quarter + rest % 4
            for entry in range(item(starts, column + j), item(starts, column + j + 1)):
                table[item(slots, entry), np.uint64(place)] += item(levels, entry)
        for i in range(first_row if first_row > column else column, len(starts) - 1):
            at = (i - first_row) * width + column
            for x in range(0, TILE, LANES):
                prefetch(out, at + x)
            left = right = splat_rows(np.int32(0), SUM_VECTORS)
            for entry in range(item(starts, i), item(starts, i + 1), 4):
                a, b = item(slots, entry) * TILE, item(slots, entry + 1) * TILE
                c, d = item(slots, entry + 2) * TILE, item(slots, entry + 3) * TILE
                four = load_lanes(levels, entry, 4)
                left = dot_fours(left, four, _interleaved_rows(table, a, b, c, d))
                if column + WIDTH < n_train:
                    a, b, c, d = a + WIDTH, b + WIDTH, c + WIDTH, d + WIDTH
                    right = dot_fours(right, four, _interleaved_rows(table, a, b, c, d))
            add_to(out, at, left)
            add_to(out, at + WIDTH, right)


def multiply_dense(
    rows: np.ndarray, length: int, n: int, n_train: int, first_row: int, out: np.ndarray, sums: Sums
) -> None:
    """Of the first `length` levels of each row. `rows` has `BYTE_LANES` more than the n in use."""
    table = zeros(np.uint32, length // 4, BYTE_LANES)
    flip = np.uint32(0x80808080 if sums.is_offset else 0)
    for column in range(0, n_train, BYTE_LANES):
        _transpose(rows.view(np.uint32), column, flip, table)
        span = max(first_row, column), n, first_row, column
        if REGISTER_BITS == 512:
            _multiply_wide(rows, table.view(np.uint8), span, out)
        else:
            lanes = min(BYTE_LANES, n_train - column)
            _multiply_narrow(rows, table.view(np.uint8), span, lanes, *sums, out)


@kernel
def _transpose(row_words: Any, first: int, flip: Any, table: Any) -> None:
    """The table holds 64 training images side by side, four levels of each at a time."""
    for left in range(0, BYTE_LANES, LANES):
        for x in range(len(table)):
            for j in range(left, left + LANES):
                table[x, np.uint64(j)] = (
                    item(row_words, (first + j) * row_words.shape[1] + x) ^ flip
                )


@kernel
def _multiply_wide(rows: Any, table: Any, span: Any, out: Any) -> None:
    """The sums fill 24 of AVX-512's registers."""
    step, width, (start, stop, first_row, column) = rows.shape[1], out.shape[1], span
    for i in range(start, stop, ROWS):
        a = b = c = d = e = f = splat_rows(np.int32(0), 4)
        for x in range(len(table)):
            train, at = load_lanes(table, x * 256, 256), i * step + 4 * x
            a = dot_fours(a, load_lanes(rows, at, 4), train)
            b = dot_fours(b, load_lanes(rows, at + step, 4), train)
            c = dot_fours(c, load_lanes(rows, at + 2 * step, 4), train)
            d = dot_fours(d, load_lanes(rows, at + 3 * step, 4), train)
            e = dot_fours(e, load_lanes(rows, at + 4 * step, 4), train)
            f = dot_fours(f, load_lanes(rows, at + 5 * step, 4), train)
        sums = a, b, c, d, e, f
        for row in range(ROWS):
            add_to(out, (i + row - first_row) * width + column, sums[row])


@kernel
def _multiply_narrow(
    rows: Any, table: Any, span: Any, lanes: int, is_offset: bool, run: int, out: Any
) -> None:
    """The sums fill 12 of AVX2's registers. Widening them costs as much as multiplying, so they
    stay in 16 bits for a `run` of steps. Sums that cannot be negative start from the lowest."""
    keep_small()
    step, width, (start, stop, first_row, column) = rows.shape[1], out.shape[1], span
    lowest = splat(np.int16(0 if is_offset else -(2**15)))
    lift = splat(np.int32(0 if is_offset else 2**16))
    for i in range(start, stop, ROWS):
        for left in range(0, lanes, LANES):
            for first in range(0, len(table), run):
                a = b = c = d = e = f = lowest
                for x in range(first, min(first + run, len(table))):
                    train, at = load(table, 256 * x + 4 * left), i * step + 4 * x
                    a = dot_twos(a, load_lanes(rows, at, 4), train)
                    b = dot_twos(b, load_lanes(rows, at + step, 4), train)
                    c = dot_twos(c, load_lanes(rows, at + 2 * step, 4), train)
                    d = dot_twos(d, load_lanes(rows, at + 3 * step, 4), train)
                    e = dot_twos(e, load_lanes(rows, at + 4 * step, 4), train)
                    f = dot_twos(f, load_lanes(rows, at + 5 * step, 4), train)
                to = (i - first_row) * width + column + left
                add_to(out, to, add_pairs(a) + lift)
                add_to(out, to + width, add_pairs(b) + lift)
                add_to(out, to + 2 * width, add_pairs(c) + lift)
                add_to(out, to + 3 * width, add_pairs(d) + lift)
                add_to(out, to + 4 * width, add_pairs(e) + lift)
                add_to(out, to + 5 * width, add_pairs(f) + lift)
