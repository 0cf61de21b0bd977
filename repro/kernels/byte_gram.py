"""Inner products of pooled features as 8-bit integers, where the processor multiplies those.

Each count's value is rounded to a level of one byte. Histograms stay exact. For other poolings
the length of each image's rounding error is measured too, which bounds every distance.

The instruction multiplies unsigned bytes by signed ones, so training images' levels are stored less
128, and 128 times a row's sum is added back at the end.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.byte_rows import DENSE_BINS, LEVELS, fill_dense, fill_sparse
from repro.kernels.checks import Size
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.simd import (
    LANES,
    item,
    prefetch,
    splat,
    splat_rows,
    store,
    whole_vectors,
    zeros,
)
from repro.kernels.simd_bytes import (
    HAS_BYTE_PRODUCTS,
    LARGEST_FACTOR,
    REGISTER_BITS,
    add_to,
    dot_fours,
    interleave,
    load_lanes,
)
from repro.kernels.vector import BYTE_LANES

WIDTH = REGISTER_BITS // 8  # bytes in a register
TILE = 2 * WIDTH  # training images in a sparse product's table, whose sums fill 8 registers
SUM_VECTORS = WIDTH // LANES  # of int32, for one register of training images
ROWS = 6  # images in a dense product's tile, whose sums fill 24 registers
# Either table then has 256 kB at most, and stays in the level-2 cache.
DENSE_BLOCKS, SPARSE_BINS = 256, 2048
MOST_BINS = 256
ERROR_UNITS = 128  # in one level
OFFSET = np.uint8(128)


@dataclass(frozen=True)
class Levels:
    """Counts' values as whole multiples of a `step`."""

    step: float
    tables: np.ndarray  # (2, LEVELS) bytes: each count's level, and its error, rounded up
    most_blocks: int  # whose products can be added in 32 bits

    @classmethod
    def of(cls, values: np.ndarray, area: int, bins: int) -> "Levels | None":
        """None if this processor, or features like these, cannot be multiplied as bytes."""
        values = checks.count_values(values, area).astype(float)
        small = bins <= MOST_BINS and len(values) <= LEVELS
        if not (HAS_BYTE_PRODUCTS and small and values.min() >= 0 and 0 < values.max() < np.inf):
            return None
        whole = values.max() <= LARGEST_FACTOR and np.array_equal(values, values.round())
        step = 1.0 if whole else _best_step(tuple(values), bins)
        levels = (values / step).round()
        tables = np.zeros((2, LEVELS), np.uint8)
        tables[:, : len(values)] = levels, np.ceil(ERROR_UNITS * abs(values / step - levels))
        # Each of a block's pixels adds level² / count to its squared length.
        largest = area * (tables[:, 1:].astype(float) ** 2 / np.arange(1, LEVELS)).max()
        return cls(step, tables, int((2**31 - 1) // max(largest, 255 * area)))

    @property
    def exact(self) -> bool:
        """Whether the levels are the values themselves."""
        return self.step == 1 and not self.tables[1].any()


@lru_cache
def _best_step(table: tuple[float, ...], bins: int) -> float:
    """The step that rounds small counts best: they are common, the more so in many bins."""
    values = np.array(table)
    steps = values.max() / np.linspace(LARGEST_FACTOR, LARGEST_FACTOR // 2 + 1, 4096)
    errors = values[1:] - (values[1:] / steps[:, None]).round() * steps[:, None]
    frequency = np.arange(1.0, len(values)) ** (-1 if bins <= DENSE_BINS else -2)
    return float(steps[np.argmin(errors**2 @ frequency)])


def byte_gram(
    codes: np.ndarray,
    n_train: int,
    first_row: int,
    corners: np.ndarray,
    size: Size,
    bins: int,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With Q the levels of codes (maps, n, h, w): Q[first_row:]·Q[:n_train]ᵀ, every image's ‖Q‖²,
    and a bound on the square of its error. All are in units of the squared `Levels.step`.

    Products above the diagonal may be wrong.
    """
    codes, corners, size, bins = checks.blocks(codes, corners, size, bins)
    n, levels = codes.shape[1], Levels.of(values, prod(size), bins)
    n_train = checks.integer("n_train", n_train, 1, n)
    first_row = checks.integer("first_row", first_row, 0, n)
    if levels is None or len(codes) * len(corners) > levels.most_blocks:
        raise ValueError("these features cannot be multiplied as bytes")
    out = zeros(np.int32, n - first_row + ROWS, whole_vectors(n_train, TILE))
    totals = zeros(np.int32, n, 3, LANES)
    multiply = _dense if bins <= DENSE_BINS and codes.shape[3] >= 4 else _sparse
    multiply(codes, n_train, first_row, corners, size, bins, levels.tables, out, totals)
    # Sums may wrap around in 32 bits on the way; what they end at fits.
    sums, squares, errors = totals.sum(axis=2, dtype=np.int32).T
    products = out[: n - first_row, :n_train]
    products += 128 * sums[first_row:, None]
    return products, (squares + 128 * sums).astype(float), errors / ERROR_UNITS**2


def byte_gram_bytes(n: int, n_rows: int, n_train: int) -> int:
    """The products, and a few blocks' histograms of each image."""
    return 4 * n_rows * whole_vectors(n_train, TILE) + n * DENSE_BLOCKS * DENSE_BINS


def _dense(
    codes: Any,
    n_train: int,
    first_row: int,
    corners: Any,
    size: Size,
    bins: int,
    tables: Any,
    out: Any,
    totals: Any,
) -> None:
    _, n, _, w = codes.shape
    length = min(len(corners), DENSE_BLOCKS) * DENSE_BINS
    rows = zeros(np.uint8, n + BYTE_LANES, whole_vectors(length, BYTE_LANES) + BYTE_LANES)
    strip, table = zeros(np.uint8, w * DENSE_BINS), zeros(np.uint32, length // 4, BYTE_LANES)
    for one_map in codes:
        for first in range(0, len(corners), DENSE_BLOCKS):
            some = corners[first : first + DENSE_BLOCKS]
            fill_dense(one_map, some, size, tables, strip, rows, totals)
            used = table[: len(some) * DENSE_BINS // 4]
            views = rows, rows.view(np.uint32), used, used.view(np.uint8)
            _multiply_dense(*views, n, n_train, first_row, out)


def _sparse(
    codes: Any,
    n_train: int,
    first_row: int,
    corners: Any,
    size: Size,
    bins: int,
    tables: Any,
    out: Any,
    totals: Any,
) -> None:
    n, bins = codes.shape[1], whole_vectors(bins, BYTE_LANES)
    at_once = SPARSE_BINS // bins
    room = n * whole_vectors(at_once * min(bins, prod(size)), 4) + BYTE_LANES
    rows = np.empty(room, np.uint8), np.empty(room, np.uint16), np.zeros(n + 1, np.int64)
    counts, table = zeros(np.uint8, at_once, bins), zeros(np.uint8, at_once * bins, TILE)
    for one_map in codes:
        for first in range(0, len(corners), at_once):
            some = corners[first : first + at_once]
            fill_sparse(one_map, some, size, tables, counts, rows, totals)
            _multiply_sparse(rows, table[: len(some) * bins], n_train, first_row, out)


@inline
def _interleaved_rows(table: Any, a: int, b: int, c: int, d: int) -> Any:
    return interleave(
        load_lanes(table, a, WIDTH),
        load_lanes(table, b, WIDTH),
        load_lanes(table, c, WIDTH),
        load_lanes(table, d, WIDTH),
    )


@kernel
def _multiply_dense(
    rows: Any,
    row_words: Any,
    table_words: Any,
    table: Any,
    n: int,
    n_train: int,
    first_row: int,
    out: Any,
) -> None:
    """The table holds 64 training images side by side, four levels of each at a time."""
    step, width = rows.shape[1], out.shape[1]
    for column in range(0, n_train, BYTE_LANES):
        for x in range(len(table)):
            for j in range(BYTE_LANES):
                table_words[x, j] = item(row_words, (column + j) * (step // 4) + x) ^ 0x80808080
        for i in range(first_row if first_row > column else column, n, ROWS):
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
def _multiply_sparse(rows: Any, table: Any, n_train: int, first_row: int, out: Any) -> None:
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
                level = item(levels, entry)
                if level != 0:  # padding names bin 0, which may be in use
                    table[item(slots, entry), np.uint64(place)] = level ^ OFFSET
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
                a, b, c, d = a + WIDTH, b + WIDTH, c + WIDTH, d + WIDTH
                right = dot_fours(right, four, _interleaved_rows(table, a, b, c, d))
            add_to(out, at, left)
            add_to(out, at + WIDTH, right)
