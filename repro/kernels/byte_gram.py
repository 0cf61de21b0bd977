"""Inner products of pooled features as 8-bit integers, where the processor multiplies those.

Each count's value becomes a level of one byte. Histograms stay exact. Other values are rounded up
or down at random, without bias (stochastic rounding), so the errors of many features average out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.byte_products import ROWS, TILE, Sums, multiply_dense, multiply_sparse
from repro.kernels.byte_rows import (
    DENSE_BINS,
    FRACTION,
    LEVELS,
    MAX_AREA,
    Rounding,
    fill_dense,
    fill_large,
    fill_sparse,
)
from repro.kernels.cells import cells_of
from repro.kernels.checks import Size
from repro.kernels.simd import LANES, whole_vectors, zeros
from repro.kernels.simd_bytes import HAS_BYTE_PRODUCTS, HAS_VNNI, MAX_FACTOR
from repro.kernels.vector import BYTE_LANES

# Bins at once. Either kind of table then has 256 kB at most, and stays in the level-2 cache.
DENSE_LENGTH, SPARSE_LENGTH = 4096, 2048
MAX_BINS = 256
MAX_BLOCK_VARIANCE = 32 * (FRACTION // 2) ** 2  # that one block adds to a lane of `totals`


@dataclass(frozen=True)
class Levels:
    """Counts' values as multiples of a step."""

    tables: np.ndarray  # (2, counts) bytes: each count's level, rounded down, and its fraction
    exact: bool  # whether the levels are the values themselves
    full: int  # the level of a count of 256: 255 in a plain histogram, and otherwise 0
    max_blocks: int  # whose products can be added in 32 bits
    short_blocks: int  # and in 16 bits, if every level is below 128; else 0

    @classmethod
    def of(cls, values: np.ndarray, area: int, bins: int) -> "Levels | None":
        """None if this processor, or features like these, cannot be multiplied as bytes."""
        values = checks.count_values(values, area).astype(float)
        # Two counts of one block never pass its area, so their products fit in 16 bits as well.
        are_counts = np.array_equal(values, np.arange(area + 1))
        fits = area < MAX_AREA or (area == MAX_AREA and (are_counts or values[-1] == 0))
        fits = fits and bins <= MAX_BINS and values.min() >= 0 and 0 < values.max() < np.inf
        if not (HAS_BYTE_PRODUCTS and fits):
            return None
        whole = are_counts or (values.max() <= MAX_FACTOR and (values % 1 == 0).all())
        step = 1 if whole else values.max() / MAX_FACTOR
        if not (whole or HAS_VNNI):  # so that a block's products stay within 16 bits
            step = max(step, 1.03 * np.sqrt(_largest_square(values) / 2**16))
        tables = np.zeros((2, MAX_AREA), np.uint8)
        fixed_point = (values[:MAX_AREA] / step * FRACTION).round()
        tables[:, : len(fixed_point)] = np.divmod(fixed_point, FRACTION)
        highest = np.ceil(values / step - 1e-9)
        largest = _largest_square(highest)
        short = int((2**16 - 1) // largest) if highest.max() < 128 else 0
        maximum = int((2**31 - 1) // max(largest, MAX_BLOCK_VARIANCE, 255 * area))
        full = 255 if are_counts and area == MAX_AREA else 0
        return cls(tables, bool(whole and not full), full, maximum, short)

    def sums(self, bins: int) -> Sums:
        """For a dense product of blocks of this length."""
        if (self.tables[0] + (self.tables[1] > 0)).max() < 128:
            return Sums(False, max(1, self.short_blocks * bins // 4))
        return Sums(True, bins // 4)  # without VNNI only plain counts get here

    @property
    def is_random(self) -> bool:
        return bool(self.tables[1].any())


def _largest_square(levels: np.ndarray) -> float:
    """Of a block's length, from the levels of counts 0, 1, …: each pixel adds level² / count."""
    return (len(levels) - 1) * float(np.max(levels[1:] ** 2 / np.arange(1, len(levels))))


def byte_gram(
    codes: np.ndarray,
    n_train: int,
    first_row: int,
    corners: np.ndarray,
    size: Size,
    bins: int,
    values: np.ndarray,
    rng: np.random.Generator | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With Q the levels of codes (maps, n, h, w): Q[first_row:]·Q[:n_train]ᵀ, every image's ‖Q‖²
    less the variance of its rounding, and a bound on the squared length of its bias.

    Training images are rounded independently of the others. Products above the diagonal may be
    wrong.
    """
    codes, corners, size, bins = checks.blocks(codes, corners, size, bins)
    n, levels = codes.shape[1], Levels.of(values, prod(size), bins)
    n_train = checks.integer("n_train", n_train, 1, n)
    first_row = checks.integer("first_row", first_row, 0, n)
    if levels is None or len(codes) * len(corners) > levels.max_blocks:
        raise ValueError("these features cannot be multiplied as bytes")
    out = zeros(np.int32, n - first_row + ROWS, whole_vectors(n_train, TILE))
    totals = zeros(np.int32, n, 3, LANES)
    is_dense = bins <= DENSE_BINS and codes.shape[3] >= 4
    is_sparse, span = prod(size) < LEVELS and not is_dense, (n_train, first_row, out)
    roundings = _roundings(levels, n_train, rng or np.random.default_rng(0))
    each = DENSE_BINS if is_dense else whole_vectors(bins, BYTE_LANES)
    if is_sparse:
        for rows, table in _sparse_rows(codes, corners, size, each, roundings, totals):
            multiply_sparse(rows, table, *span)
    else:
        for dense, length in _dense_rows(codes, corners, size, each, roundings, totals):
            multiply_dense(dense, length, n, *span, levels.sums(each))
    # Sums may wrap around in 32 bits on the way; what they end at fits.
    sums, squares = totals[:, :2].sum(axis=2, dtype=np.int32).T
    products, n_blocks = out[: n - first_row, :n_train], len(codes) * len(corners)
    if is_sparse or levels.sums(each).is_offset:
        products += 128 * sums[first_row:, None]
    bias = np.full(n, (not levels.exact) * n_blocks * min(bins, prod(size)) / (2 * FRACTION) ** 2)
    if levels.full:  # a count of 256 is one short
        bias = (n_blocks * MAX_AREA - sums).astype(float)
    return products, (squares + 128 * sums) - totals[:, 2].sum(axis=1) / FRACTION**2, bias


def _roundings(levels: Levels, n_train: int, rng: np.random.Generator) -> Iterator[Rounding]:
    """Each with new thresholds."""
    while True:
        words = rng.bit_generator.random_raw((2, (DENSE_LENGTH + BYTE_LANES) // 8))
        yield Rounding(levels.tables, words.view(np.uint8) & (FRACTION - 1), n_train, levels.full)


def byte_gram_bytes(n: int, n_rows: int, n_train: int) -> int:
    """The products, and a few blocks' histograms of each image."""
    return 4 * n_rows * whole_vectors(n_train, TILE) + n * DENSE_LENGTH


def _dense_rows(
    codes: Any, corners: Any, size: Size, bins: int, roundings: Iterator[Rounding], totals: Any
) -> Iterator[tuple[np.ndarray, int]]:
    """The levels of a few blocks at a time, and how many there are for each image."""
    (_, n, _, w), batch_size = codes.shape, DENSE_LENGTH // bins
    length = min(len(corners), batch_size) * bins
    rows = zeros(np.uint8, n + BYTE_LANES, whole_vectors(length, BYTE_LANES) + BYTE_LANES)
    for first in range(0, len(corners), batch_size):
        some = corners[first : first + batch_size]
        if bins == DENSE_BINS:
            fill, room = fill_dense, zeros(np.uint8, w * bins)
            blocks: Any = some, size
        else:
            fill, blocks = fill_large, cells_of(some, size, w)
            room = zeros(np.uint8, len(blocks[0]) + 1, bins)
        for one_map in codes:
            fill(one_map, *blocks, next(roundings), room, rows, totals)
            yield rows, len(some) * bins


def _sparse_rows(
    codes: Any, corners: Any, size: Size, bins: int, roundings: Iterator[Rounding], totals: Any
) -> Iterator[tuple[Any, np.ndarray]]:
    """The used bins of a few blocks at a time, and room for a table of all their bins."""
    n, batch_size = codes.shape[1], SPARSE_LENGTH // bins
    room = n * whole_vectors(batch_size * min(bins, prod(size)), 4) + BYTE_LANES
    rows = np.empty(room, np.uint8), np.empty(room, np.uint16), np.zeros(n + 1, np.int64)
    counts, table = zeros(np.uint8, batch_size, bins), zeros(np.uint8, batch_size * bins, TILE)
    for one_map in codes:
        for first in range(0, len(corners), batch_size):
            some = corners[first : first + batch_size]
            fill_sparse(one_map, some, size, next(roundings), counts, rows, totals)
            yield rows, table[: len(some) * bins]
