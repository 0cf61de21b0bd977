"""Inner products of pooled features, straight from the codes of one map.

A few blocks at a time, each image's sparse histograms multiply a dense table of some training
images' histograms, small enough to stay near the level-1 cache.
"""

from math import prod
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.byte_gram import byte_gram_bytes
from repro.kernels.byte_rows import LEVELS
from repro.kernels.checks import Size
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.dense_pooling import pool_dense
from repro.kernels.pooling import (
    AHEAD,
    FEW_BINS,
    Rows,
    counting_room,
    empty_rows,
    fill_rows,
)
from repro.kernels.simd import accumulate, fma, item, load, prefetch, splat, whole_vectors, zeros

TABLE_ROW_BYTES = 256  # four vectors
BINS_AT_ONCE = 128
LARGEST_COUNT = 2**16 - 1
FULL_BLOCKS = 0.5  # pixels a bin, from which so many bins are in use that GEMM wins
DENSE_FEATURES = 2048  # multiplied at once


def map_gram(
    codes: np.ndarray,
    n_train: int,
    first_row: int,
    corners: np.ndarray,
    size: Size,
    bins: int,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """With F the features of codes (n, h, w): F[first_row:]·F[:n_train]ᵀ, and ‖F[:n_train]‖².

    Products above the diagonal may be left out.
    """
    checks.require(np.ndim(codes) == 3, f"codes have shape {np.shape(codes)}, not (n, h, w)")
    codes, corners, size, bins = checks.blocks(np.asarray(codes)[:, None], corners, size, bins)
    values, n = checks.count_values(values, prod(size)), len(codes)
    n_train = checks.integer("n_train", n_train, 1, n)
    first_row = checks.integer("first_row", first_row, 0, n)
    blocks_at_once = max(1, BINS_AT_ONCE // bins)
    if prod(size) ** 2 <= LARGEST_COUNT and np.array_equal(values, np.arange(len(values))):
        # Plain counts multiply exactly in 16 bits, twice as many at once.
        values = values.astype(np.uint16)
        blocks_at_once = min(blocks_at_once, LARGEST_COUNT // prod(size) ** 2)
    elif bins <= FEW_BINS:
        features = pool_dense(codes, corners, size, bins, values)
        train = features[:n_train]
        return features[first_row:] @ train.T, np.einsum("ij,ij->i", train, train, dtype=float)
    elif prod(size) >= max(LEVELS, FULL_BLOCKS * bins):
        return _full_blocks_gram(codes, n_train, first_row, corners, size, bins, values)
    tile = TABLE_ROW_BYTES // values.itemsize
    out = zeros(np.float32, n - first_row, whole_vectors(n_train, tile))
    table, squares = zeros(values.dtype, blocks_at_once * bins * tile), np.zeros(n_train)
    rows, room = empty_rows(n, blocks_at_once, size, bins, values.dtype), counting_room(bins)
    for first in range(0, len(corners), blocks_at_once):
        fill_rows(codes, corners[first : first + blocks_at_once], size, bins, values, room, rows)
        _add_products(rows, table, out, squares)
    return out[:, :n_train], squares


def _full_blocks_gram(
    codes: Any, n_train: int, first_row: int, corners: Any, size: Size, bins: int, values: Any
) -> tuple[np.ndarray, np.ndarray]:
    n, at_once = len(codes), max(1, DENSE_FEATURES // bins)
    out, squares = np.zeros((n - first_row, n_train), np.float32), np.zeros(n_train)
    for first in range(0, len(corners), at_once):
        some = corners[first : first + at_once]
        features = pool_dense(codes, some, size, bins, values)
        train, first_test = features[:n_train], max(first_row, n_train)
        # Apart, since BLAS multiplies a matrix by its own transpose in half the time.
        out[: first_test - first_row] += train[first_row:] @ train.T
        out[first_test - first_row :] += features[first_test:] @ train.T
        squares += np.einsum("ij,ij->i", train, train, dtype=float)
    return out, squares


def map_gram_bytes(n: int, n_rows: int, n_train: int, blocks: int, bins: int) -> int:
    """What one thread holds in `map_gram` or `byte_gram`, for (n_rows, n_train) products."""
    features = 4 * n * blocks * bins if bins <= FEW_BINS else 4 * n * DENSE_FEATURES
    return byte_gram_bytes(n, n_rows, n_train) + features


@kernel
def _add_products(rows: Rows, table: Any, out: Any, squares: Any) -> None:
    """`table` is zeros, and is left so."""
    keep_small()
    weights, slots, starts = rows
    n_train, tile = len(squares), TABLE_ROW_BYTES // table.itemsize
    for start in range(0, n_train, tile):
        stop = start + tile if start + tile < n_train else n_train
        for i in range(start, stop):
            square = 0.0
            for entry in range(starts[i], starts[i + 1]):
                weight = item(weights, entry)
                table[np.uint64(item(slots, entry) * tile + i - start)] = weight
                square += np.float64(weight) * np.float64(weight)
            squares[i] += square
        _multiply(rows, table, start, out)
        for i in range(start, stop):
            for entry in range(starts[i], starts[i + 1]):
                table[np.uint64(item(slots, entry) * tile + i - start)] = 0


@inline
def _multiply(rows: Rows, table: Any, column: int, out: Any) -> None:
    """Add the rows times the table to `out`, whose rows are the last ones, from this column."""
    keep_small()
    weights, slots, starts = rows
    n, tile = len(starts) - 1, TABLE_ROW_BYTES // table.itemsize
    lanes, first_row, width = tile // 4, n - len(out), out.shape[1]
    for i in range(first_row if first_row > column else column, n):
        at = (i - first_row) * width + column
        for x in range(0, tile, 16):
            prefetch(out, at + AHEAD * width + x)
        a = b = c = d = splat(table.dtype.type(0))
        for entry in range(item(starts, i), item(starts, i + 1)):
            slot, weight = item(slots, entry) * tile, splat(item(weights, entry))
            a = fma(weight, load(table, slot), a)
            b = fma(weight, load(table, slot + lanes), b)
            c = fma(weight, load(table, slot + 2 * lanes), c)
            d = fma(weight, load(table, slot + 3 * lanes), d)
        accumulate(out, at, a)
        accumulate(out, at + lanes, b)
        accumulate(out, at + 2 * lanes, c)
        accumulate(out, at + 3 * lanes, d)
